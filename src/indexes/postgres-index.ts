import * as z from "zod";
import type { Log } from "../log/log.js";
import type { Head } from "../log/records.js";
import type { Term } from "../search/index-terms.js";
import { POSTINGS_PER_SEQ, type Posting, type PostingsQuery } from "../search/postings.js";
import type { NativeStore, POSTGRES } from "../stores/native.js";
import { DEADLINE_MS } from "../stores/store.js";
import { storeKey } from "../stores/store-key.js";
import { isStoreTimeout } from "../stores/timeouts.js";
import { CREATE_TABLES, DROP_REMAINS, HAS_TABLES } from "./postgres-tables.js";
import { type Batch, emptyIndex, type IndexBackend, invert, makeStamp, type StoredIndex } from "./stored-index.js";
import { BLOCK_BYTES, isKey, makeHasher, makeKey } from "./term-keys.js";

const STATE = `SELECT stamp, key, through,
    row_count = (SELECT count(*) FROM threadfold.search_postings WHERE number = state.number) AS whole
  FROM threadfold.search_threads AS state WHERE thread = $1`;

const FIND = `SELECT threadfold.search_find($3, $4, $5) AS lists
  FROM threadfold.search_threads WHERE thread = $1 AND key = $2`;

const REMOVE = "DELETE FROM threadfold.search_threads WHERE thread = $1 AND key || '/' || through = $2";

/**
 * The row lock orders this against an erasure: either the erasure sees the new row, or the head no longer matches. It
 * adds no terms, so that the thread's writers do not wait. The head is searched as text, because the `json` type
 * rejects some escapes.
 */
const CREATE = `INSERT INTO threadfold.search_threads (thread, stamp, key, through, row_count)
  SELECT id, $2, $3, 0, 0 FROM threadfold.threads
  WHERE id = $1 AND strpos(head, $4) > 0 AND substring(head FROM '"epoch":([0-9]+)') = $5 FOR SHARE
  ON CONFLICT DO NOTHING RETURNING number`;

const ADD = `WITH state AS (
    UPDATE threadfold.search_threads SET through = $4, row_count = row_count + cardinality($5::text[])
    WHERE thread = $1 AND key = $2 AND through = $3 RETURNING number
  ), added AS (
    INSERT INTO threadfold.search_postings SELECT number, $3, terms::bigint[], ends::int[], postings::int[]
    FROM state, unnest($5::text[], $6::text[], $7::text[]) AS batch (terms, ends, postings)
  ) SELECT number FROM state`;

const ERASE = "DELETE FROM threadfold.search_threads WHERE thread = $1 AND stamp != $2";

const LISTS = z.array(z.custom<Posting[]>(Array.isArray));

/** Together they keep a row under the 2 kB at which Postgres would compress it or move it out of line. */
const ROW_TERMS = 56;
const ROW_POSTINGS = 256;

/** Deleting a long thread's index takes longer than a read may. */
const ERASE_DEADLINE_MS = 60_000;

const HASH_BYTES = 6;

interface State {
  readonly thread: string;
  readonly key: string;
  readonly through: number;
}

/** The terms of one thread share their first bits, so that they lie together in the GIN index. */
function toBigints(key: string, terms: readonly Term[]): bigint[] {
  const [hashes, prefix] = [makeHasher(key)(terms), BigInt(Buffer.from(key, "hex").readInt16BE()) << 48n];
  return terms.map((_, at) => prefix | BigInt(hashes.readUIntBE(at * BLOCK_BYTES, HASH_BYTES)));
}

/** The columns `terms`, `ends` and `postings` of a batch's rows. Each value is an array literal. */
function toColumns(key: string, { messages }: Batch): string[][] {
  const lists = invert(messages);
  const terms = toBigints(key, [...lists.keys()]);
  const rows: { terms: bigint[]; ends: number[]; postings: Posting[] }[] = [];
  for (const [at, list] of [...lists.values()].entries()) {
    let row = rows.at(-1);
    if (!row || row.terms.length === ROW_TERMS || row.postings.length + list.length > ROW_POSTINGS) {
      row = { terms: [], ends: [0], postings: [] };
      rows.push(row);
    }
    row.terms.push(terms[at] ?? 0n);
    row.ends.push(row.postings.push(...list));
  }
  return (["terms", "ends", "postings"] as const).map((column) => rows.map((row) => `{${row[column].join()}}`));
}

/** An index in a table with a GIN index on its terms. */
export class PostgresIndex implements IndexBackend {
  readonly #query: NonNullable<NativeStore[typeof POSTGRES]>;
  #hasTables = false;

  constructor(query: NonNullable<NativeStore[typeof POSTGRES]>) {
    this.#query = query;
  }

  async open(_log: Log, head: Head, failed?: string): Promise<StoredIndex> {
    const thread = storeKey(head.id);
    const row = await this.#queryTables(STATE, [thread]);
    const revision = row ? `${row.key}/${row.through}` : "";
    if (row?.stamp === makeStamp(head) && row.whole && isKey(row.key) && revision !== failed)
      return this.#at({ thread, key: row.key, through: Number(row.through) });
    return emptyIndex(revision, (batch) => this.#replace(head, revision, batch));
  }

  async erase(_log: Log, head: Head): Promise<void> {
    if (!(await this.#checkTables())) await this.#query(DROP_REMAINS);
    await this.#queryTables(ERASE, [storeKey(head.id), makeStamp(head)], ERASE_DEADLINE_MS);
  }

  #at(state: State): StoredIndex {
    return {
      through: state.through,
      revision: `${state.key}/${state.through}`,
      find: (query) => this.#find(state, query),
      add: (batch) => this.#add(state, batch),
    };
  }

  async #find({ thread, key }: State, { terms, through, limit }: PostingsQuery): Promise<Posting[][] | undefined> {
    const [wanted, last] = [`{${toBigints(key, terms).join()}}`, (through + 1) * POSTINGS_PER_SEQ - 1];
    const row = await this.#queryTables(FIND, [thread, key, wanted, last, Math.min(limit, through)]);
    return LISTS.safeParse(row?.lists).data?.map((list) => list.reverse());
  }

  async #add(state: State, batch: Batch): Promise<StoredIndex | undefined> {
    const columns = toColumns(state.key, batch);
    const values = [state.thread, state.key, state.through, batch.through, ...columns];
    // One message can have a million terms. Each row gets a few milliseconds more.
    const row = await this.#queryTables(ADD, values, DEADLINE_MS + 5 * (columns[0]?.length ?? 0));
    return row && this.#at({ ...state, through: batch.through });
  }

  async #replace(head: Head, revision: string, batch: Batch): Promise<StoredIndex | undefined> {
    const [thread, key] = [storeKey(head.id), makeKey()];
    if (!this.#hasTables) await this.#query(CREATE_TABLES);
    if (revision !== "") await this.#queryTables(REMOVE, [thread, revision], ERASE_DEADLINE_MS);
    const row = await this.#queryTables(CREATE, [thread, makeStamp(head), key, head.life, head.epoch]);
    return row && this.#add({ thread, key, through: 0 }, batch);
  }

  async #checkTables(): Promise<boolean> {
    const [row] = await this.#query(HAS_TABLES);
    this.#hasTables = row?.found === true;
    return this.#hasTables;
  }

  /** Returns the first row, or `undefined` if there is none or the tables are missing. */
  async #queryTables(sql: string, values: unknown[], ms?: number): Promise<Record<string, unknown> | undefined> {
    if (!this.#hasTables && !(await this.#checkTables())) return undefined;
    try {
      return (await this.#query(sql, values, ms))[0];
    } catch (error) {
      if (isStoreTimeout(error) || (await this.#checkTables())) throw error;
      return undefined;
    }
  }
}
