import { describe, expect, it, onTestFinished, vi } from "vitest";
import { exportSnapshot, importSnapshot, restoreSnapshot } from "../../src/snapshots/index.ts";
import { openMemoryStore } from "../../src/stores/memory-store.ts";
import { describeStores } from "../support/each-store.js";
import {
  asJson,
  BRANCHES,
  expectWhole,
  LARGE_TEXT,
  largeTrip,
  putThreads,
  readJsonFixture,
  readSqliteFixture,
  storedFormat,
  TRIP_PATHS,
  walkBranches,
  withRecord,
} from "../support/format-1.js";
import { STORES } from "../support/stores.js";
import { chatter } from "../support/texts.js";
import { chat, opened, seqsOf, user } from "../support/threads.js";

const { trip, copy } = BRANCHES.expected;
const LIVE = trip.messages.map(({ seq }) => seq);

describeStores(STORES, (current) => {
  it("opens threads of format 1 whole, with the true parents of their abandoned messages", async () => {
    await putThreads(current.source);
    const memory = await opened(current.source);
    const [original, imported] = [await memory.getThread("trip"), await memory.getThread("copy")];
    await expectWhole(original);
    await expectWhole(imported);
    expect(await walkBranches(original)).toEqual(TRIP_PATHS);
    expect(await walkBranches(imported)).toEqual(copy.paths);
  });

  it.each([
    ["format-1", "agent: 1"],
    ["format-1-layers", "work"],
  ])("builds the same request from the fixture %s", async (name, id) => {
    await putThreads(current.source, await readSqliteFixture(`${name}.db`));
    const { request } = await (await (await opened(current.source)).getThread(id)).context();
    expect(JSON.stringify(request)).toBe(JSON.stringify(readJsonFixture(`${name}.json`).request));
  });
});

/** A memory that holds `threads`. `beforeWrite` runs before each of its writes, with the store underneath. */
async function openOld(threads, beforeWrite = () => {}) {
  const store = await putThreads(openMemoryStore(), threads);
  const writes = [];
  const write = async (key, change) => {
    await beforeWrite(store, writes.push(change));
    return store.write(key, change);
  };
  return { store, writes, memory: await opened({ ...store, write, close: async () => {} }) };
}

const getOld = async (id, thread = BRANCHES.threads[id]) => (await openOld({ [id]: thread })).memory.getThread(id);

describe("a thread of format 1", () => {
  it("is listed without being migrated, and keeps its place in the list afterwards", async () => {
    const { memory, writes } = await openOld();
    const listed = await memory.listThreads();
    expect(asJson(listed.threads)).toEqual([copy, trip].map(({ info: { pendingCalls, ...listing } }) => listing));
    expect(writes).toEqual([]);
    await memory.getThread("trip");
    expect(await memory.listThreads()).toEqual(listed);
  });

  it("is migrated by one write, however many calls find it at once", async () => {
    const { memory, writes } = await openOld();
    await Promise.all([1, 2, 3].map(() => memory.getThread("trip")));
    expect(writes).toHaveLength(1);
  });

  it("knows its keys, and every history that it has held", async () => {
    const thread = await getOld("trip");
    expect(await thread.append(user("Again."), { key: "ticket" })).toEqual({ seq: 2, version: 2 });
    const history = trip.messages.map(({ message }) => message);
    await thread.fit({ model: "gpt-5", messages: history });
    expect(await thread.info()).toMatchObject({ version: trip.info.version });
    await thread.fit({ model: "gpt-5", messages: [...history.slice(0, 5), user("By bus?")] });
    expect(await seqsOf(thread)).toEqual([1, 2, 3, 4, 5, 8]);
  });

  it("restores its snapshots and exports them", async () => {
    const { memory } = await openOld();
    const thread = await memory.getThread("trip");
    await restoreSnapshot(thread, "train");
    expect(await seqsOf(thread)).toEqual(trip.paths[0]);
    const imported = await importSnapshot(memory, await exportSnapshot(thread, "booked"));
    expect((await imported.context()).request).toEqual(trip.request);
  });

  it("keeps no hash without a salt, by which an erased message could be guessed", async () => {
    const { memory, store } = await openOld();
    await memory.getThread("trip");
    const texts = await store.readRecords("trip", Object.keys(BRANCHES.threads.trip.records));
    expect([await store.readHead("trip"), ...texts].join()).not.toContain('"chain"');
  });
});

describe("a damaged record of format 1", () => {
  const damage = (id, name) =>
    getOld(
      id,
      withRecord(id, name, () => "{oops"),
    );

  it.each([1, 2, 3, 4, 5, 6])("costs nothing if it is the rewind %i", async (number) => {
    const thread = await damage("trip", `rewind/${number}`);
    await expectWhole(thread);
    expect(await walkBranches(thread)).toEqual(TRIP_PATHS);
  });

  it.each(["rewind/1", "rewind/2", "snapshot/1"])("costs an imported thread no message if it is %s", async (name) => {
    const thread = await damage("copy", name);
    await expect(thread.recall("#9")).rejects.toMatchObject({ code: "not_found" });
    expect(await walkBranches(thread)).toEqual(copy.paths);
  });

  it("costs only itself if it is a message, even one at which branches part", async () => {
    const thread = await damage("trip", "message/5");
    await expect(thread.recall("#5")).rejects.toMatchObject({ code: "store_damaged" });
    expect((await thread.recall("#8")).text).toBe("By bus?");
    const counts = (await thread.branches()).sort((a, b) => a.tip - b.tip).map(({ messageCount }) => messageCount);
    expect(counts).toEqual(TRIP_PATHS.map(({ length }) => length));
  });

  it("does not stop later compactions if it is a message that was folded", async () => {
    const thread = await damage("trip", "message/4");
    expect((await thread.context()).request).toEqual(trip.request);
    await thread.append(chat(chatter(4)));
    await thread.compact({ strategy: "truncate", keepRecent: 1 });
    expect(JSON.stringify((await thread.context()).request)).toContain("TR-2210");
  });

  it("costs only itself if it is a snapshot", async () => {
    const thread = await damage("trip", "snapshot/1");
    await expect(restoreSnapshot(thread, "train")).rejects.toMatchObject({ code: "store_damaged" });
    await restoreSnapshot(thread, "booked");
    expect(await seqsOf(thread)).toEqual(LIVE);
  });

  it("is an error, and never a shorter history, if the order of the messages is lost", async () => {
    const lost = withRecord(
      "trip",
      "message/17",
      () => undefined,
      withRecord("trip", "rewind/6", () => undefined),
    );
    const { memory, writes } = await openOld({ trip: lost });
    await expect(memory.getThread("trip")).rejects.toMatchObject({ code: "store_damaged" });
    expect(writes).toEqual([]);
  });
});

describe("a migration that is disturbed", () => {
  /** Writes as a process of the release does when it changes the thread's metadata. */
  async function retitle(store, title) {
    const head = JSON.parse(await store.readHead("trip"));
    const changed = JSON.stringify({ ...head, revision: title, settings: { ...head.settings, metadata: { title } } });
    const write = { expected: head.revision, revision: title, head: changed, records: new Map() };
    await store.write("trip", { ...BRANCHES.threads.trip, ...write });
  }

  it("keeps what an earlier release writes meanwhile", async () => {
    const { memory } = await openOld(undefined, (store, count) => count === 1 && retitle(store, "Later"));
    expect((await (await memory.getThread("trip")).info()).metadata).toEqual({ title: "Later" });
  });

  it("gives up if an earlier release never stops writing", async () => {
    const { memory } = await openOld(undefined, (store, count) => retitle(store, `Title ${count}`));
    await expect(memory.getThread("trip")).rejects.toMatchObject({ code: "conflict" });
  });

  it("does not bring back a thread that is deleted meanwhile", async () => {
    const { memory, store } = await openOld(undefined, (store) => store.delete("trip"));
    expect(await memory.getThread("trip")).toBeUndefined();
    expect(await store.readHead("trip")).toBeUndefined();
  });

  it("does not return a thread that expires meanwhile", async () => {
    onTestFinished(() => vi.useRealTimers());
    const [thread, expiresAt] = [BRANCHES.threads.trip, Date.now() + 60_000];
    const head = JSON.stringify({ ...JSON.parse(thread.head), expiresAt });
    const { memory } = await openOld({ trip: { ...thread, head, expiresAt } }, () => vi.setSystemTime(expiresAt));
    expect(await memory.getThread("trip")).toBeUndefined();
  });

  it("says why a store that is full cannot be read, and works once it has room", async () => {
    const { memory, store } = await openOld(undefined, (_, count) => count === 1 && Promise.reject(new Error("full")));
    await expect(memory.getThread("trip")).rejects.toMatchObject({
      code: "store_unavailable",
      message: expect.stringMatching(/earlier threadfold.*writable.*\(full\)/),
    });
    expect(await storedFormat(store, "trip")).toBe(1);
    await expectWhole(await memory.getThread("trip"));
  });

  it("stores large values ahead, but not once another process has migrated the thread and erased them", async () => {
    const { memory, store, writes } = await openOld({ trip: largeTrip() }, async (store, count) => {
      if (count === 1) await (await (await opened({ ...store, close: async () => {} })).getThread("trip")).erase("#9");
    });
    await memory.getThread("trip");
    const [[name, text]] = writes[0].records;
    expect([writes.length, writes[0].head, text.includes(LARGE_TEXT)]).toEqual([1, BRANCHES.threads.trip.head, true]);
    expect(await store.readRecords("trip", [name])).toEqual([""]);
  });
});
