// Ways to ask a stored index, to look at what it really holds, and to damage it.
import { expect, onTestFinished } from "vitest";
import { SearchIndex } from "../../src/indexes/search-index.ts";
import { Branch } from "../../src/log/branch.ts";
import { listAllRuns } from "../../src/log/copy.ts";
import { readHead } from "../../src/log/heads.ts";
import { Log } from "../../src/log/log.ts";
import { withText } from "../../src/log/read-text.ts";
import { toMessage } from "../../src/log/reading.ts";
import { indexTerms } from "../../src/search/index-terms.ts";
import { MemoryIndex } from "../../src/search/memory-index.ts";
import { indexMessage } from "../../src/search/postings.ts";
import { POSTGRES, SQLITE } from "../../src/stores/native.ts";
import { openStore } from "../../src/stores/open-store.ts";
import { reply, user } from "../support/threads.js";

/** Each has a word of every message, words of every second, third and seventh, and one of its own. */
export const lines = (count, first = 1) =>
  Array.from({ length: count }, (_, at) => {
    const number = first + at;
    return (number % 2 ? user : reply)(`river pair${number % 2} trio${number % 3} week${number % 7} own${number}x`);
  });

export const termsOf = (text) => [...indexTerms(text)];
export const TERMS = termsOf("river pair0 trio1 week3 own1x own70x own199x absent");

export async function openedStore(source) {
  const store = await openStore(source);
  onTestFinished(() => store.close());
  return store;
}

/** What an index of the whole log, in memory, would answer. */
export async function findInLog(store, id, query) {
  const head = await readHead(store, id);
  const [log, index] = [new Log(store, head), new MemoryIndex()];
  const runs = await listAllRuns(new Branch(log, head));
  const seqs = runs.flatMap(([from, to]) => Array.from({ length: to - from + 1 }, (_, at) => from + at));
  for (const record of await withText(log, await log.read("message", seqs)))
    index.add(indexMessage(toMessage(record, log)));
  return index.find(query);
}

/** The thread `id` as a new process finds it. `read` has the names of the records that it has read. */
export async function newProcess(store, id = "t") {
  const [read, failures] = [[], []];
  const watched = {
    ...store,
    readRecords(thread, names) {
      read.push(...names);
      return store.readRecords(thread, names);
    },
  };
  const index = new SearchIndex(watched, (_, error) => failures.push(error));
  const log = new Log(watched, await readHead(store, id));
  const complete = (query) => ({ terms: TERMS, through: 2 ** 45, limit: Infinity, purpose: "search", ...query });
  const find = async (query) => index.find(log, await log.head(), complete(query));
  return {
    index,
    log,
    read,
    failures,
    find,
    countMessagesRead: () => read.filter((name) => /\/message\/\d+$/.test(name)).length,
    expectRight: async (query) => expect(await find(query)).toEqual(await findInLog(store, id, complete(query))),
  };
}

/** A new process is answered rightly, and from the stored index alone. */
export async function expectStored(store, id = "t", maxTail = 0) {
  const process = await newProcess(store, id);
  await process.expectRight();
  expect(process.countMessagesRead()).toBeLessThanOrEqual(maxTail);
  expect(process.failures).toEqual([]);
}

export async function overwrite(store, records) {
  const log = new Log(store, await readHead(store, "t"));
  await log.commit((draft) => {
    for (const [name, text] of Object.entries(records)) draft.records.set(name, text);
  });
}

/** Changes FTS5's own tables, as a bad disk might. Newer drivers have to be told that this is meant. */
export const corruptFts5 = (store, sql) =>
  store[SQLITE]((database) => {
    database.enableDefensive?.(false);
    database.exec(sql);
    database.enableDefensive?.(true);
  });

function sqlite(store) {
  const exec = (sql) => store[SQLITE]((database) => database.exec(sql));
  const select = (sql) => store[SQLITE]((database) => database.prepare(sql).all());
  return {
    async rows() {
      if ((await select("SELECT 1 FROM sqlite_schema WHERE name = 'search_threads'")).length === 0) return [];
      return [
        ...(await select("SELECT * FROM search_threads")),
        ...(await select("SELECT id FROM search_terms_docsize")),
      ];
    },
    damages: {
      "all of it is dropped": () => exec("DROP TABLE search_threads; DROP TABLE search_terms"),
      "its terms are dropped": () => exec("DROP TABLE search_terms"),
      "its contents are lost": () => exec("DELETE FROM search_threads"),
      "some of it is lost": () => exec("DELETE FROM search_terms WHERE rowid = (SELECT min(rowid) FROM search_terms)"),
      "some of it is garbled": () =>
        corruptFts5(store, "UPDATE search_terms_data SET block = x'ffffffffffff' WHERE id > 10"),
      "it is of another version": () => exec("UPDATE search_threads SET stamp = stamp || '0', key = hex(zeroblob(16))"),
    },
  };
}

function postgres(store) {
  const sql = (text) => store[POSTGRES](text.replaceAll("search_", "threadfold.search_"));
  return {
    async rows() {
      if (!(await sql("SELECT to_regclass('search_threads') AS found"))[0].found) return [];
      return [...(await sql("SELECT * FROM search_threads")), ...(await sql("SELECT * FROM search_postings"))];
    },
    damages: {
      "all of it is dropped": () => sql("DROP TABLE search_postings, search_threads"),
      "its terms are dropped": () => sql("DROP TABLE search_postings"),
      "its contents are lost": () => sql("DELETE FROM search_threads"),
      "some of it is lost": () =>
        sql("DELETE FROM search_postings WHERE ctid = (SELECT min(ctid) FROM search_postings)"),
      "some of it is garbled": () => sql("UPDATE search_threads SET key = 'garbled'"),
      "it is of another version": () => sql("UPDATE search_threads SET stamp = stamp || '0', key = repeat('0', 32)"),
    },
  };
}

function segments(store, life) {
  const names = ["index", ...Array.from({ length: 300 }, (_, at) => `index/${at}`)];
  const read = async () => {
    const texts = await store.readRecords(
      "t",
      names.map((name) => `${life}/${name}`),
    );
    return names.map((name, at) => [name, texts[at]]).filter(([, text]) => text);
  };
  const change = (pattern, rewrite) => async () => {
    const picked = (await read()).filter(([name]) => pattern.test(name));
    await overwrite(store, Object.fromEntries(picked.map(([name, text]) => [name, rewrite(text)])));
  };
  return {
    rows: read,
    damages: {
      "all of it is dropped": change(/^/, () => ""),
      "its terms are dropped": change(/\//, () => ""),
      "its contents are lost": change(/^index$/, () => "{"),
      "some of it is lost": change(/\//, (text) => text.slice(0, 100)),
      "some of it is garbled": change(/\//, (text) => text.replaceAll("!", "!$")),
      "it is of another version": change(/^index$/, (text) => text.replace(/\/(\d+)"/, '/$1.5"')),
    },
  };
}

export const DAMAGES = Object.keys(segments().damages);

/** The index of the thread "t". `rows` returns all that is stored of it. */
export async function backEndOf(store) {
  if (store[SQLITE]) return sqlite(store);
  return store[POSTGRES] ? postgres(store) : segments(store, (await readHead(store, "t")).life);
}
