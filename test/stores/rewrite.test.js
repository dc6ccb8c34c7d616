import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, it, onTestFinished, vi } from "vitest";
import { loadSqlite } from "../../src/stores/sqlite-file.ts";
import { folder } from "../support/command.js";
import { contentsOf, opened, user } from "../support/threads.js";

const builtIn = process.getBuiltinModule("node:sqlite");

it.skipIf(builtIn !== (await loadSqlite()))("rewrites a large file off the event loop, beside a writer", async () => {
  const path = join(folder(), "chat.db");
  const memory = await opened(`sqlite:${path}`);
  const filler = "- ".repeat(2 ** 20);
  for (const id of ["kept", "doomed"])
    await (await memory.createThread({ id })).append([1, 2, 3].map(() => user(`${id} words ${filler}`)));
  const [notes, size] = [await memory.createThread(), statSync(path).size];
  const exec = vi.spyOn(builtIn.DatabaseSync.prototype, "exec");
  onTestFinished(() => exec.mockRestore());

  let isOver = false;
  const deleting = memory.delete({ thread: "doomed" }).finally(() => {
    isOver = true;
  });
  const sent = [];
  while (!isOver) {
    await notes.append(user(`note ${sent.length}`));
    sent.push(`note ${sent.length}`);
    await new Promise((resolve) => setTimeout(resolve, 20));
  }
  await deleting;

  expect(exec.mock.calls.flat()).not.toContain("VACUUM");
  expect(statSync(path).size).toBeLessThan(size * 0.7);
  for (const file of [path, `${path}-wal`]) expect(readFileSync(file).includes("doomed words")).toBe(false);
  expect(await contentsOf(notes)).toEqual(sent);
});
