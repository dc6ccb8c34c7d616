import { appendFileSync, chmodSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { logSummary, logTurns } from "../../src/workspace/daily-log.ts";
import { eraseFromLog } from "../../src/workspace/erase-from-log.ts";
import { folderWorkspace } from "../../src/workspace/folder-workspace.ts";
import { file, folder } from "../support/command.js";
import { failure } from "../support/fitting.js";

const never = () => false;
const always = () => true;
const turn = (number, handle, user, agent = "Noted.") => ({ number, handle, user, agent, tools: ["read"] });

/** Everything goes to one file, so that midnight does not split a test's log. */
function log() {
  const root = folder();
  const real = folderWorkspace(root);
  const path = join(root, "daily/2026-01-01.md");
  const workspace = { ...real, append: (_, text) => real.append("daily/2026-01-01.md", text) };
  return { root, path, workspace, read: () => readFileSync(path, "utf8") };
}

it("empties the turns and summaries of erased messages, and keeps their headings and all else", async () => {
  const { workspace, read } = log();
  await logTurns(workspace, "other", "#1-4", [turn(1, "#3-4", "Mine é")]);
  const others = read();
  await logTurns(workspace, "t", "#1-6", [
    turn(1, "#1-2", "One"),
    turn(2, "#3-4", "Twö\n## x"),
    turn(3, "#5", "Three"),
  ]);
  await logSummary(workspace, "t", "#1-4", "All about two.");
  await logSummary(workspace, "t", "#5-6", "All about three.");
  expect(await eraseFromLog(workspace, "t", { isErased: (from, to) => from <= 3 && to >= 3 })).toBe(true);
  expect(read().startsWith(others)).toBe(true);
  expect(read()).toMatch(/> One\n.*### Turn 2 \(#3-4\)\n\n> \[erased\] *\n\n### Turn 3 .*> Three/s);
  expect(read()).toMatch(/messages #1-4\n\n> \[erased\] *\n\n## Context.*All about three/s);
  expect(read()).not.toMatch(/Twö|about two/);
});

it.each([
  ["hunter2-hunter2", "[erased]       "],
  ["4821", "****"],
  ["User", "****"],
  ["**", "##"],
  ["pässwörd😀".normalize("NFD"), "[erased]"],
  ["line one  \r\n\r\n> line two", "[erased]"],
  ["bell\u0007ring", "[erased]"],
  ["door 7, password=Zq7xZq7x and more", "[erased]"],
])("replaces %j in that thread alone, once", async (text, marker) => {
  const { workspace, read } = log();
  await logTurns(workspace, "other", "#1-2", [turn(1, "#1-2", text)]);
  const others = read();
  await logTurns(workspace, "t", "#1-2", [turn(1, "#1-2", `é ${text.normalize()} then ${text} end`)]);
  await eraseFromLog(workspace, "t", { text, isErased: never });
  const once = read();
  expect(once.startsWith(others)).toBe(true);
  const [, line] = /\*\*User:\*\*\n(.*)\n\n\*\*Agent/.exec(once.slice(others.length));
  expect(line.replace(/ +/g, " ")).toBe(`> é ${marker.trim()} then ${marker.trim()} end`);
  await eraseFromLog(workspace, "t", { text, isErased: never });
  expect(read()).toBe(once);
});

it.each([
  [`${"x".repeat(400)}a`, `${"x".repeat(400)}b`],
  [`sk-${"a".repeat(30)}`, `sk-${"b".repeat(30)}`],
  ["a'b", "a`b"],
  ["é\n\ud800", "é\n\ud801"],
])("tells apart two threads whose ids look the same in the log (%#)", async (id, lookalike) => {
  const { workspace, read } = log();
  await logSummary(workspace, id, "#1-2", "Said by the first.");
  await logSummary(workspace, lookalike, "#1-2", "Said by the second.");
  await eraseFromLog(workspace, id, { isErased: always });
  expect(read().match(/Said.*/g)).toEqual(["Said by the second."]);
});

it("finds an earlier release's entries, and one that was cut off inside a character", async () => {
  const { root, path, workspace, read } = log();
  const entry = `\n## Context Summary (10:00 UTC)\n\nThread \`${"x".repeat(300)}…\`, messages #1-2\n\n> é my sécret é`;
  mkdirSync(join(root, "daily"));
  writeFileSync(path, Buffer.concat([Buffer.from(entry).subarray(0, -1), Buffer.from(`${entry}\n`)]));
  await eraseFromLog(workspace, "x".repeat(400), { text: "my sécret", isErased: never });
  expect(read().match(/^>.*/gm)).toEqual(["> é [erased]   \ufffd", "> é [erased]   é"]);
});

it("keeps the file's mode, and an entry that is appended between its read and its write", async () => {
  const { root, path, workspace, read } = log();
  await logSummary(workspace, "t", "#1-2", "A long secret.");
  chmodSync(path, 0o640);
  const isErased = () => {
    appendFileSync(path, "\n## Late entry\n");
    return true;
  };
  await eraseFromLog(workspace, "t", { isErased });
  expect(read()).toMatch(/> \[erased\] *\n\n## Late entry\n$/);
  expect(statSync(path).mode & 0o777).toBe(0o640);
  expect(readdirSync(join(root, "daily"))).toHaveLength(1);
});

it("finishes an erasure that stopped half-way", async () => {
  const { workspace, read } = log();
  await logTurns(workspace, "t", "#1-4", [turn(1, "#1-2", "my secret"), turn(2, "#3-4", "my secret, my secret")]);
  const erasure = { text: "my secret", isErased: (from) => from === 1 };
  const overwrite = (name, findEdits) => workspace.overwrite(name, (content) => findEdits(content).slice(0, 2));
  await eraseFromLog({ overwrite }, "t", erasure);
  expect(read().match(/secret/g)).toHaveLength(1);
  await eraseFromLog(workspace, "t", erasure);
  expect(read()).not.toContain("secret");
});

it("accepts a missing folder, reports a workspace that only appends, and throws on a broken one", async () => {
  const erase = (workspace) => eraseFromLog(workspace, "t", { isErased: always });
  expect(await erase(folderWorkspace(join(folder(), "missing")))).toBe(true);
  expect(await erase({ append() {} })).toBe(false);
  expect(await failure(erase(folderWorkspace(file("notes", ""))))).toMatchObject({ code: "archive_failed" });
});
