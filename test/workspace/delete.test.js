import { readdirSync, readFileSync, renameSync, statSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, it, vi } from "vitest";
import { openMemoryStore } from "../../src/stores/memory-store.ts";
import { folderWorkspace } from "../../src/workspace/folder-workspace.ts";
import { folder } from "../support/command.js";
import { failure } from "../support/fitting.js";
import { opened, reply, user } from "../support/threads.js";

afterEach(() => vi.useRealTimers());
const later = (seconds) => vi.setSystemTime(Date.now() + seconds * 1000);

function setting() {
  const [root, store] = [join(folder(), "notes"), { ...openMemoryStore(), close: async () => {} }];
  const files = () => readdirSync(join(root, "daily")).map((name) => join(root, "daily", name));
  return {
    root,
    store,
    files,
    read: () =>
      files()
        .map((path) => readFileSync(path, "utf8"))
        .join(),
  };
}

/** A thread whose first turn is in the daily log. */
async function archived(memory, id, options, words = `I am ${id}.`) {
  const thread = await memory.createThread({ id, budget: 8000, ...options });
  await thread.append([user(words), reply("Hello."), user("Bye.")]);
  await thread.compact({ strategy: "archive", keepRecent: 1 });
  return thread;
}

it("makes the log for its owner alone", async () => {
  const { root, store, files } = setting();
  await archived(await opened(store, { workspace: root }), "erika");
  expect([root, ...files()].map((path) => statSync(path).mode & 0o777)).toEqual([0o700, 0o600]);
});

it.each([{ thread: "erika" }, { project: "p" }])(
  "deletes %j from the log, in a process with no workspace too",
  async (target) => {
    const { root, store, read } = setting();
    const memory = await opened(store, { workspace: root });
    await archived(memory, "erika", { project: "p" });
    await archived(memory, "frank");
    expect(await (await opened(store)).delete(target)).toEqual({ threads: 1, dailyLog: "erased" });
    expect(read()).not.toContain("erika");
    expect(read()).toContain("I am frank.");
    expect([...(await store.listValues("@logged")).keys()]).toEqual(["frank"]);
  },
);

it("erases from the log in a process with no workspace", async () => {
  const { root, store, read } = setting();
  await archived(await opened(store, { workspace: root }), "t", {}, "It is hunter2.");
  expect((await (await (await opened(store)).getThread("t")).erase({ text: "hunter2" })).dailyLog).toBe("erased");
  expect(read()).not.toContain("hunter2");
});

it.each([
  ["asked for", (memory) => memory.getThread("erika")],
  ["listed", (memory) => memory.listThreads()],
  ["gone from a store that is opened again", async (_, store) => (await store.delete("erika")) && opened(store)],
])("removes an expired thread when it is %s", async (_, touch) => {
  const { root, store, read } = setting();
  const memory = await opened(store, { workspace: root, ttlSeconds: 100 });
  const [, renewed, kept] = [
    await archived(memory, "erika"),
    await archived(memory, "frank"),
    await archived(memory, "gus"),
  ];
  await kept.update({ ttlSeconds: 1000 });
  await (await archived(memory, "hana", { ttlSeconds: 1000 })).update({ ttlSeconds: 50 });
  later(60);
  await renewed.append(reply("Bye."));
  later(60);
  await touch(memory, store);
  expect(read().match(/I am \w+/g)).toEqual(["I am frank", "I am gus"]);
});

it("keeps the entries of a new thread with an expired one's id, and of one that the store has lost", async () => {
  const { root, store, read } = setting();
  const memory = await opened(store, { workspace: root });
  await archived(memory, "t", { ttlSeconds: 10 }, "I am first.");
  await archived(memory, "lost");
  await store.delete("lost");
  later(20);
  await archived(memory, "t", {}, "I am second.");
  await opened(store, { workspace: root });
  await opened("memory:", { workspace: root });
  expect(read().match(/I am \w+/g)).toEqual(["I am lost", "I am second"]);
});

it("takes back an entry that is written while its thread is deleted", async () => {
  const { root, store, read } = setting();
  const real = folderWorkspace(root);
  const append = async (path, text) => (await memory.delete({ thread: "erika" })) && real.append(path, text);
  const memory = await opened(store, { workspace: { ...real, append } });
  expect((await failure(archived(memory, "erika"))).code).toBe("not_found");
  expect(read()).not.toContain("erika");
});

it("deletes from a store that is too full to take any more", async () => {
  const { root, store, read } = setting();
  const memory = await opened(store, { workspace: root });
  await archived(memory, "erika", { format: "ai-sdk" });
  const { writeValue } = store;
  store.writeValue = (project, key, text) =>
    text === undefined ? writeValue(project, key) : Promise.reject(new Error("OOM"));
  expect(await memory.delete({ thread: "erika" })).toEqual({ threads: 1, dailyLog: "erased" });
  expect(read()).not.toContain("erika");
});

it("leaves a log that it cannot see to a process that can", async () => {
  const { root, store, read } = setting();
  await archived(await opened(store, { workspace: root }), "erika");
  renameSync(root, `${root}-elsewhere`);
  expect(await (await opened(store)).delete({ thread: "erika" })).toEqual({ threads: 1, dailyLog: "unreachable" });
  renameSync(`${root}-elsewhere`, root);
  await opened(store);
  expect(read()).not.toContain("erika");
});

it("says that a workspace which only appends still has the text", async () => {
  const events = [];
  const memory = await opened("memory:", { workspace: { append() {} }, onEvent: (event) => events.push(event) });
  await archived(memory, "erika");
  await archived(memory, "frank", { ttlSeconds: 10 });
  expect(await memory.delete({ thread: "erika" })).toEqual({ threads: 1, dailyLog: "unreachable" });
  later(20);
  await memory.listThreads();
  expect(events.filter(({ type }) => type === "failure")).toMatchObject([
    { thread: "frank", error: { code: "archive_failed" } },
  ]);
});
