// A copy of the threads' vectors that Postgres can search, so that no process has to read them all.
import * as z from "zod";
import { countSeqs, type Head, type Run } from "../log/records.js";
import { type NativeStore, POSTGRES } from "../stores/native.js";
import { storeKey } from "../stores/store-key.js";
import { BackOff } from "./back-off.js";
import type { NearestMessages } from "./nearest.js";
import type { Vector } from "./vector.js";
import type { StoredModel } from "./vector-records.js";

/** An arbitrary advisory lock id. It makes two processes that start at once create the table one at a time. */
const SETUP_LOCK = 0x54665663;

const FIRST_PAUSE_MS = 10_000;

/** The extension may be in a schema that is not on the search path, as it is on Supabase. */
const EXTENSION_SCHEMA = "SELECT extnamespace::regnamespace::text FROM pg_extension WHERE extname = 'vector'";
const HAS_TABLE = "EXISTS (SELECT FROM pg_tables WHERE schemaname = 'threadfold' AND tablename = 'vectors')";

/** A search is of one thread and needs its mean cosine, so it reads by the key, and an approximate index would not help. */
const SET_UP = `DO $$ BEGIN
  IF NOT EXISTS (SELECT FROM pg_available_extensions WHERE name = 'vector') THEN RETURN; END IF;
  PERFORM pg_advisory_xact_lock(${SETUP_LOCK});
  IF ${HAS_TABLE} THEN RETURN; END IF;
  IF NOT EXISTS (${EXTENSION_SCHEMA}) THEN CREATE EXTENSION vector; END IF;
  EXECUTE format('CREATE TABLE threadfold.vectors (
    thread text COLLATE "C" REFERENCES threadfold.threads ON DELETE CASCADE, seq bigint, model text NOT NULL,
    embedding %s.vector, PRIMARY KEY (thread, seq))', (${EXTENSION_SCHEMA}));
EXCEPTION WHEN insufficient_privilege OR invalid_schema_name THEN RETURN;
END $$`;

/** The lock holds back an erasure until the rows are there for it to remove. After one, the revision has changed. */
const insert = (schema: string): string => `
  WITH thread AS (SELECT id FROM threadfold.threads WHERE id = $1 AND revision = $2 FOR SHARE)
  INSERT INTO threadfold.vectors SELECT id, seq, $3, embedding::${schema}.vector
  FROM thread, unnest($4::bigint[], $5::text[]) AS added (seq, embedding)
  ON CONFLICT (thread, seq) DO UPDATE SET model = excluded.model, embedding = excluded.embedding`;

const search = (schema: string): string => `
  WITH compared AS MATERIALIZED (
    SELECT seq, 1 - ${schema}.cosine_distance(embedding, $3::${schema}.vector) AS cosine
    FROM unnest($4::bigint[], $5::bigint[]) AS run (first, last), LATERAL (
      SELECT seq, embedding FROM threadfold.vectors
      WHERE thread = $1 AND seq BETWEEN first AND last AND model = $2 OFFSET 0) AS found
  ) SELECT count(*)::int AS rows, count(cosine)::int AS count, coalesce(sum(cosine), 0) AS total, (
    SELECT coalesce(json_agg(best), '[]') FROM (
      SELECT * FROM compared WHERE cosine IS NOT NULL ORDER BY cosine DESC, seq DESC LIMIT $6) AS best
  ) AS best FROM compared`;

const FOUND = z.object({
  rows: z.int(),
  count: z.int(),
  total: z.number(),
  best: z.array(z.object({ seq: z.int(), cosine: z.number() })),
});

const toLiteral = (vector: Vector): string => `[${vector.join()}]`;

/** On any other store, or a Postgres without the extension, it has nothing and does nothing. */
export class Pgvector {
  readonly #query: NativeStore[typeof POSTGRES];
  readonly #pause = new BackOff(FIRST_PAUSE_MS);
  #setUp: Promise<unknown> | undefined;
  #schema: Promise<string | undefined> | undefined;

  constructor(store: NativeStore) {
    this.#query = store[POSTGRES];
  }

  /** Makes the table if it can, and returns whether it is there. */
  async prepare(): Promise<boolean> {
    if (!this.#query || this.#pause.remainingMs > 0) return false;
    this.#setUp ??= this.#query(SET_UP).then(() => {
      this.#schema = undefined;
    });
    await this.#setUp.catch((error) => this.#fail(error));
    return this.isUsable();
  }

  /** Stores nothing unless the thread is still at `head`. A message with no vector has a row too, so that rows can be counted. */
  async add(head: Head, model: StoredModel, vectors: ReadonlyMap<number, Vector | undefined>): Promise<boolean> {
    const literals = [...vectors.values()].map((vector) => (vector ? toLiteral(vector) : null));
    const values = [storeKey(head.id), head.revision, model.id, [...vectors.keys()], literals];
    if (!(await this.#withTable(async (schema) => this.#query?.(insert(schema), values)))) return false;
    this.#pause.reset();
    return true;
  }

  /** Gives `nearest` the messages in `runs`. It gives nothing, and returns false, unless it has all of them. */
  async compare(thread: string, model: StoredModel, runs: readonly Run[], nearest: NearestMessages): Promise<boolean> {
    const [firsts, lasts] = [runs.map(([from]) => from), runs.map(([, to]) => to)];
    const values = [storeKey(thread), model.id, toLiteral(nearest.query.vector), firsts, lasts, nearest.limit];
    const found = await this.#withTable(async (schema) =>
      FOUND.parse((await this.#query?.(search(schema), values))?.[0]),
    );
    if (found?.rows !== countSeqs(runs)) return false;
    nearest.addMany(found.best, found.total, found.count);
    return true;
  }

  /** Whether this process can use the table now. */
  async isUsable(): Promise<boolean> {
    return (await this.#withTable(async () => true)) ?? false;
  }

  /** It looks for the table each time, because another process may just have made it. */
  async remove(thread: string, seqs: readonly number[]): Promise<void> {
    if (!this.#query || seqs.length === 0 || (await this.#query(`SELECT WHERE ${HAS_TABLE}`)).length === 0) return;
    await this.#query("DELETE FROM threadfold.vectors WHERE thread = $1 AND seq = ANY($2)", [storeKey(thread), seqs]);
  }

  async #withTable<T>(work: (schema: string) => Promise<T>): Promise<T | undefined> {
    if (!this.#query || this.#pause.remainingMs > 0) return undefined;
    this.#schema ??= this.#query(`${EXTENSION_SCHEMA} AND ${HAS_TABLE}`).then(
      ([row]) => z.string().safeParse(row?.extnamespace).data,
    );
    try {
      const schema = await this.#schema;
      return schema === undefined ? undefined : await work(schema);
    } catch (error) {
      return this.#fail(error);
    }
  }

  /**
   * During the back-off, searches use the thread's records. The table may have been dropped, so it is set up again
   * afterwards.
   */
  #fail(error: unknown): never {
    this.#setUp = this.#schema = undefined;
    this.#pause.fail();
    throw error;
  }
}
