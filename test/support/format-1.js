// The threads of the format-1 fixtures as raw writes, so that a test can put them into any store.
import { readFileSync } from "node:fs";
import { expect, onTestFinished } from "vitest";
import { listSnapshots } from "../../src/snapshots/index.ts";
import { openStore } from "../../src/stores/open-store.ts";
import { openDatabase } from "../../src/stores/sqlite-file.ts";
import { file } from "./command.js";

const fixture = (name) => readFileSync(new URL(`../fixtures/${name}`, import.meta.url));

export const readJsonFixture = (name) => JSON.parse(fixture(name));

/**
 * Commit 635f6f5 wrote `threads`, and returned `expected` for them. "trip" has edits, a side call and a restore, and no
 * rewind record names its messages 8 to 14. "copy" was imported from its snapshot "booked", so it has gaps.
 */
export const BRANCHES = readJsonFixture("format-1-branches.json");

const { paths, messages: live } = BRANCHES.expected.trip;

/** The branches of "trip". Its first path was carried on, and its current one is the start of its last. */
export const TRIP_PATHS = [...paths.slice(1, -1), live.map(({ seq }) => seq), paths.at(-1)];

export async function readSqliteFixture(name) {
  const database = await openDatabase(file("copy.db", fixture(name)));
  const select = (sql, ...values) => database.prepare(sql).all(...values);
  const threads = select("SELECT * FROM threads").map(({ id, project, revision, list_order, head }) => {
    const records = select("SELECT name, text FROM records WHERE thread = ?", id).map(({ name, text }) => [name, text]);
    return [id, { project, revision, order: list_order, head, records: Object.fromEntries(records) }];
  });
  database.close();
  return Object.fromEntries(threads);
}

/** Returns the store, open until the test ends. */
export async function putThreads(source, threads = BRANCHES.threads) {
  const store = await openStore(source);
  onTestFinished(() => store.close());
  for (const [key, { records, ...write }] of Object.entries(threads))
    await store.write(key, { ...write, records: new Map(Object.entries(records)) });
  return store;
}

/** The thread `id` of `BRANCHES` with one record changed. `change` returns its text, or `undefined` to lose it. */
export function withRecord(id, name, change, thread = BRANCHES.threads[id]) {
  const key = `${JSON.parse(thread.head).life}/${name}`;
  const { [key]: before, ...others } = thread.records;
  const text = change(before);
  return { ...thread, records: text === undefined ? others : { ...others, [key]: text } };
}

/** Enough for a message to be stored ahead of the write that migrates its thread. */
export const LARGE_TEXT = "cliffs and coves ".repeat(500_000);

/** "trip", with `LARGE_TEXT` in its abandoned message 9. */
export const largeTrip = () =>
  withRecord("trip", "message/9", (text) => text.replace("Yes, at ten.", () => LARGE_TEXT));

export const storedFormat = async (store, key) => JSON.parse(await store.readHead(key)).formatVersion;

export const asJson = (value) => JSON.parse(JSON.stringify(value));

/** The seqs of each branch, in the order of their tips. It rewinds the thread to each in turn. */
export async function walkBranches(thread) {
  const paths = [];
  for (const { tip } of (await thread.branches()).sort((a, b) => a.tip - b.tip)) {
    await thread.rewind(tip);
    paths.push((await thread.messages()).map(({ seq }) => seq));
  }
  return paths;
}

/** Checks a thread of `BRANCHES` against what the release returned. */
export async function expectWhole(thread, { exceptSeq } = {}) {
  const { info, messages, request, texts, snapshots } = BRANCHES.expected[thread.id];
  expect(asJson(await thread.info())).toEqual(info);
  expect(asJson(await thread.messages())).toEqual(messages);
  expect(JSON.stringify((await thread.context()).request)).toBe(JSON.stringify(request));
  expect(asJson(await listSnapshots(thread))).toEqual(snapshots);
  for (const [at, text] of texts.entries()) {
    if (at + 1 === exceptSeq) continue;
    const recalled = await thread.recall(`#${at + 1}`).catch(({ code }) => ({ text: code }));
    expect(recalled.text).toEqual(text);
  }
}
