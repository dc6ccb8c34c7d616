import type { Log } from "../log/log.js";
import type { Head } from "../log/records.js";
import type { Term } from "../search/index-terms.js";
import { POSTINGS_PER_SEQ, type Posting, type PostingsQuery } from "../search/postings.js";
import type { NativeStore, SQLITE } from "../stores/native.js";
import { type Database, isBrokenTable, type Statement, transaction } from "../stores/sqlite-file.js";
import {
  dropIndexTables,
  hasIndexTables,
  isRowOfThread,
  POSTING_BITS,
  resetIndexTables,
} from "../stores/sqlite-index-tables.js";
import { storeKey } from "../stores/store-key.js";
import { type Batch, emptyIndex, type IndexBackend, makeStamp, type StoredIndex } from "./stored-index.js";
import { BLOCK_BYTES, isKey, makeHasher, makeKey, type TermHasher } from "./term-keys.js";

const STATEMENTS = {
  state: `SELECT *, row_count = (SELECT count(*) FROM search_terms_docsize WHERE ${isRowOfThread("id", "number")}) AS whole
    FROM search_threads WHERE thread = ?`,
  exists: "SELECT 1 FROM search_threads WHERE number = ? AND key = ?",
  // Numbers are bound as floats, and FTS5 seeks only to integers. The bitwise operators convert them.
  find: `SELECT json_group_array(rowid & ${2 ** POSTING_BITS - 1}) AS postings FROM (
    SELECT rowid FROM search_terms
    WHERE search_terms MATCH CAST(?1 AS TEXT) AND rowid BETWEEN ?2 << ${POSTING_BITS} AND ?2 << ${POSTING_BITS} | ?3
    ORDER BY rowid DESC LIMIT ?4)`,
  remove: "DELETE FROM search_threads WHERE thread = ? AND key || '/' || through = ?",
  create: `INSERT INTO search_threads (thread, stamp, key, through, row_count)
    SELECT id, ?, ?, 0, 0 FROM threads WHERE id = ? AND head ->> 'life' = ? AND head ->> 'epoch' = ?
    ON CONFLICT DO NOTHING RETURNING number`,
  advance:
    "UPDATE search_threads SET through = ?, row_count = row_count + ? WHERE number = ? AND key = ? AND through = ?",
  insert: `INSERT INTO search_terms (rowid, terms) VALUES (? << ${POSTING_BITS} | ?, CAST(? AS TEXT))`,
  erase: "DELETE FROM search_threads WHERE thread = ? AND stamp != ?",
};

interface State {
  readonly number: number;
  readonly key: string;
  readonly hash: TermHasher;
  readonly through: number;
}

/** Seven bytes with seven bits of hash in each, which makes a collision far rarer than one of the terms themselves. */
const TOKEN_BYTES = 8;
const SPACE = 0x20;

/** Each term as a token and a space. To FTS5, every byte with its top bit set is a letter, and none is an operator. */
function writeTokens(hash: TermHasher, terms: readonly Term[]): Uint8Array {
  const [hashes, tokens] = [hash(terms), Buffer.allocUnsafe(terms.length * TOKEN_BYTES).fill(SPACE)];
  for (let at = 0; at < terms.length; at++)
    for (let byte = 0; byte < TOKEN_BYTES - 1; byte++)
      tokens[at * TOKEN_BYTES + byte] = (hashes[at * BLOCK_BYTES + byte] ?? 0) | 0x80;
  return tokens;
}

/** An index in one FTS5 table, with a row for each message. */
export class SqliteIndex implements IndexBackend {
  readonly #run: NonNullable<NativeStore[typeof SQLITE]>;
  readonly #prepared = new Map<keyof typeof STATEMENTS, Statement>();
  /** Whether the tables have proved corrupt. The next write replaces them. */
  #isCorrupt = false;

  constructor(run: NonNullable<NativeStore[typeof SQLITE]>) {
    this.#run = run;
  }

  async open(_log: Log, head: Head, failed?: string): Promise<StoredIndex> {
    const row = await this.#unlessBroken((database) =>
      hasIndexTables(database) ? this.#sql(database, "state").get(storeKey(head.id)) : undefined,
    );
    const revision = row ? `${row.key}/${row.through}` : "";
    if (row?.stamp === makeStamp(head) && row.whole && isKey(row.key) && revision !== failed && !this.#isCorrupt)
      return this.#at({
        number: Number(row.number),
        key: row.key,
        hash: makeHasher(row.key),
        through: Number(row.through),
      });
    return emptyIndex(revision, (batch) => this.#replace(head, revision, batch));
  }

  async erase(_log: Log, head: Head): Promise<void> {
    await this.#run((database) => {
      try {
        if (!hasIndexTables(database))
          return transaction(database, () => hasIndexTables(database) || dropIndexTables(database));
        this.#sql(database, "erase").run(storeKey(head.id), makeStamp(head));
        // Even if that deleted nothing, because an earlier run may have been killed here.
        return database.exec("INSERT INTO search_terms (search_terms) VALUES ('optimize')");
      } catch (error) {
        if (!isBrokenTable(error)) throw error;
        return dropIndexTables(database);
      }
    });
  }

  #at(state: State): StoredIndex {
    return {
      through: state.through,
      revision: `${state.key}/${state.through}`,
      find: (query) =>
        this.#unlessBroken((database) => transaction(database, () => this.#find(database, state, query), "DEFERRED")),
      add: (batch) => this.#unlessBroken((database) => transaction(database, () => this.#add(database, state, batch))),
    };
  }

  #find(
    database: Database,
    { number, key, hash }: State,
    { terms, through, limit }: PostingsQuery,
  ): Posting[][] | undefined {
    if (!this.#sql(database, "exists").get(number, key)) return undefined;
    const [find, tokens] = [this.#sql(database, "find"), writeTokens(hash, terms)];
    const last = (through + 1) * POSTINGS_PER_SEQ - 1;
    return terms.map((_, at) => {
      const token = tokens.subarray(at * TOKEN_BYTES, (at + 1) * TOKEN_BYTES);
      const postings: Posting[] = JSON.parse(String(find.get(token, number, last, Math.min(limit, through))?.postings));
      return postings.reverse();
    });
  }

  #add(database: Database, state: State, { messages, through }: Batch): StoredIndex | undefined {
    const { number, key, hash } = state;
    if (!this.#sql(database, "advance").run(through, messages.length, number, key, state.through).changes)
      return undefined;
    const insert = this.#sql(database, "insert");
    for (const { posting, terms } of messages) insert.run(number, posting, writeTokens(hash, terms));
    return this.#at({ ...state, through });
  }

  #replace(head: Head, revision: string, batch: Batch): Promise<StoredIndex | undefined> {
    const [thread, key] = [storeKey(head.id), makeKey()];
    const replace = (database: Database): StoredIndex | undefined => {
      this.#sql(database, "remove").run(thread, revision);
      const row = this.#sql(database, "create").get(makeStamp(head), key, thread, head.life, head.epoch);
      return row && this.#add(database, { number: Number(row.number), key, hash: makeHasher(key), through: 0 }, batch);
    };
    return this.#run((database) => {
      if (this.#isCorrupt || !hasIndexTables(database))
        transaction(database, () => (this.#isCorrupt || !hasIndexTables(database)) && resetIndexTables(database));
      this.#isCorrupt = false;
    }).then(() => this.#unlessBroken((database) => transaction(database, () => replace(database))));
  }

  /** Returns `undefined` if the tables are missing or corrupt. */
  #unlessBroken<T>(work: (database: Database) => T): Promise<T | undefined> {
    return this.#run((database) => {
      try {
        return work(database);
      } catch (error) {
        if (!isBrokenTable(error)) throw error;
        this.#isCorrupt = hasIndexTables(database);
        return undefined;
      }
    });
  }

  #sql(database: Database, name: keyof typeof STATEMENTS): Statement {
    const statement = this.#prepared.get(name) ?? database.prepare(STATEMENTS[name]);
    this.#prepared.set(name, statement);
    return statement;
  }
}
