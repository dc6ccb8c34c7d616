// What only one database, or real processes, can show.
import { execFile } from "node:child_process";
import { copyFileSync, readFileSync } from "node:fs";
import { dirname } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { expect, it, onTestFinished } from "vitest";
import { makeHasher } from "../../src/indexes/term-keys.ts";
import { SQLITE } from "../../src/stores/native.ts";
import { openDatabase } from "../../src/stores/sqlite-file.ts";
import { describeStores } from "../support/each-store.js";
import { filesIn } from "../support/erasing.js";
import { STORES } from "../support/stores.js";
import { opened } from "../support/threads.js";
import { backEndOf, corruptFts5, expectStored, lines, newProcess, openedStore, termsOf } from "./back-ends.js";

const only = (name) => STORES.filter((store) => store.name === name);

async function start(source, count = 200) {
  const events = [];
  const memory = await opened(source, { onEvent: (event) => events.push(event) });
  const thread = await memory.createThread({ id: "t" });
  await thread.append(lines(count));
  await thread.idle();
  return { memory, thread, events, store: await openedStore(source) };
}

describeStores(
  STORES.filter(({ isShared }) => isShared),
  (current) => {
    it("has each message once after processes have appended at the same time", async () => {
      const writer = fileURLToPath(new URL("../support/writer.js", import.meta.url));
      const write = (name) => promisify(execFile)(process.execPath, [writer, current.source, name, "60"]);
      await Promise.all([write("ann"), write("bob")]);
      const store = await openedStore(current.source);
      await expectStored(store, "shared", 63);
      await (await newProcess(store, "shared")).expectRight({ terms: termsOf("ann_0 bob_31 ann_59 look") });
    });
  },
);

describeStores(only("SQLite"), (current) => {
  const path = () => current.source.slice("sqlite:".length);
  const readKey = (store) => store[SQLITE]((database) => database.prepare("SELECT key FROM search_threads").get().key);

  it("leaves neither an erased thread's terms nor their key in the files", async () => {
    const { memory, thread, store } = await start(current.source);
    const key = await readKey(store);
    const other = await memory.createThread();
    await other.append(lines(200));
    await other.idle();
    // FTS5 leaves out the start that a token shares with the one before it.
    const ends = termsOf("river own70x week3").map((term) =>
      Buffer.from(makeHasher(key)([term]).map((byte) => byte | 0x80)).toString("latin1", 3, 7),
    );
    const findTraces = () => [key, ...ends].filter((trace) => filesIn(dirname(path())).includes(trace));
    expect(findTraces()).toEqual([key, ...ends]);
    await thread.erase("#70");
    expect(findTraces()).toEqual([]);
    await expectStored(store, other.id);
  });

  it("leaves no key to a deleted thread's terms in the files", async () => {
    const { memory, store } = await start(current.source);
    const key = await readKey(store);
    await memory.delete({ thread: "t" });
    expect(filesIn(dirname(path()))).not.toContain(key);
  });

  it("loses the index with its thread to a program that knows nothing of it", async () => {
    const { store } = await start(current.source);
    const database = await openDatabase(path());
    database.exec("DELETE FROM threads");
    database.close();
    expect(await (await backEndOf(store)).rows()).toEqual([]);
  });

  it("is made in a file of format 1, which keeps its version", async () => {
    copyFileSync(new URL("../fixtures/format-1.db", import.meta.url), path());
    const { memory, store } = await start(current.source);
    await expectStored(store);
    await memory.close();
    const USER_VERSION_OFFSET = 60;
    expect(readFileSync(path()).readInt32BE(USER_VERSION_OFFSET)).toBe(1);
  });

  it.each([
    ["DELETE FROM search_terms_data", 0],
    ["UPDATE search_terms_data SET block = x'ffffffffffff' WHERE id = 10", 0],
    ["DROP TABLE search_terms_docsize", 0],
    // FTS5 can then neither open nor drop the table, so it cannot be made again.
    ["DROP TABLE search_terms_config", 1],
  ])("searches, erases and deletes after %s", async (sql, failureCount) => {
    await corruptFts5((await start(current.source, 1000)).store, sql);
    const process = await newProcess(await openedStore(current.source));
    await process.expectRight();
    expect(process.failures).toHaveLength(failureCount);
    const memory = await opened(current.source);
    expect(await (await memory.getThread("t")).erase("#70")).toMatchObject({ messageCount: 1 });
    expect(await memory.delete({ thread: "t" })).toEqual({ threads: 1 });
  });

  it("answers from a file that cannot be written", async () => {
    const { store } = await start(current.source);
    await store[SQLITE]((database) => database.exec("DELETE FROM search_threads; PRAGMA query_only = ON"));
    const process = await newProcess(store);
    await process.expectRight();
    expect(process.failures).toMatchObject([{ message: expect.stringContaining("readonly") }]);
  });
});

describeStores(only("Postgres"), (current) => {
  it("finds terms through GIN, in a table that is small and has not been analysed", async () => {
    const { store } = await start(current.source);
    await expectStored(store);
    const { default: pg } = await import("pg");
    const client = new pg.Client(current.source);
    await client.connect();
    onTestFinished(() => client.end());
    const results = await client.query(`BEGIN; SELECT threadfold.search_find('{1,2,3}', 100, 10);
      SELECT pg_stat_get_xact_numscans('threadfold.search_postings'::regclass)::int AS scans,
        pg_stat_get_xact_numscans('threadfold.search_postings_by_term'::regclass)::int AS lookups; COMMIT`);
    expect(results[2].rows).toEqual([{ scans: 0, lookups: 3 }]);
  });

  it("searches and erases for a role that cannot create tables, and says so once", async () => {
    await openedStore(current.source);
    await current.server.sql(`CREATE ROLE clerk LOGIN; GRANT USAGE ON SCHEMA threadfold TO clerk;
      GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA threadfold TO clerk`);
    const { thread, events } = await start(current.source.replace("tester", "clerk"));
    await thread.append(lines(200, 201));
    await thread.idle();
    expect((await thread.search("own370x"))[0].seq).toBe(370);
    expect(events).toMatchObject([{ type: "failure", error: { message: expect.stringMatching(/permission denied/) } }]);
    expect(await thread.erase("#370")).toMatchObject({ messageCount: 1 });
  });
});
