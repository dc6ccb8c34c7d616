import { Socket } from "node:net";
import { setTimeout } from "node:timers/promises";
import type { Pool } from "pg";
import { loadPostgres } from "./drivers.js";
import { type NativeStore, POSTGRES } from "./native.js";
import { checkFormatVersion, DEADLINE_MS, FORMAT_VERSION, noStore, type Opening } from "./store.js";

/** Any number that is ours alone. Two processes that start at once take turns on it. */
const SETUP_LOCK = 0x54666c64;

const FIND_STORE = "SELECT FROM pg_tables WHERE schemaname = 'threadfold' AND tablename = 'format'";

/** Texts are `text`, because `jsonb` refuses an escaped NUL and reorders keys. The "C" collation sorts ids by their bytes. */
const SCHEMA = `
  SELECT pg_advisory_xact_lock(${SETUP_LOCK});
  DO $$ BEGIN
    IF EXISTS (${FIND_STORE}) THEN RETURN; END IF;
    IF NOT EXISTS (SELECT FROM pg_namespace WHERE nspname = 'threadfold') THEN CREATE SCHEMA threadfold; END IF;
    CREATE TABLE threadfold.threads (
      id text COLLATE "C" PRIMARY KEY, project text COLLATE "C" NOT NULL, revision text NOT NULL,
      list_order bigint NOT NULL, expires_at bigint, head text NOT NULL
    );
    CREATE INDEX ON threadfold.threads (list_order, id);
    CREATE INDEX ON threadfold.threads (project, list_order, id);
    CREATE INDEX ON threadfold.threads (expires_at) WHERE expires_at IS NOT NULL;
    CREATE TABLE threadfold.records (
      thread text COLLATE "C" REFERENCES threadfold.threads ON DELETE CASCADE, name text COLLATE "C", text text NOT NULL,
      PRIMARY KEY (thread, name)
    );
    CREATE TABLE threadfold.project_values (
      project text COLLATE "C", key text COLLATE "C", text text NOT NULL, PRIMARY KEY (project, key)
    );
    CREATE TABLE threadfold.format AS SELECT ${FORMAT_VERSION} AS version;
  END $$`;

/** One statement, so one transaction: the records are written only if the head was. */
const writing = (head: string): string => `
  WITH thread AS (${head} RETURNING id), records AS (
    INSERT INTO threadfold.records SELECT id, name, text FROM thread, unnest($7::text[], $8::text[]) AS added (name, text)
    ON CONFLICT (thread, name) DO UPDATE SET text = excluded.text
  ) SELECT id FROM thread`;

const CREATE = writing(`INSERT INTO threadfold.threads (id, revision, list_order, expires_at, head, project)
  VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING`);
const UPDATE = writing(`UPDATE threadfold.threads SET revision = $2, list_order = $3, expires_at = $4, head = $5
  WHERE id = $1 AND revision = $6`);

/** How long the server has to say goodbye. */
const CLOSE_MS = 1000;

async function connect(url: string, { shown, create }: Opening): Promise<{ pool: Pool; close(): Promise<void> }> {
  const { default: pg } = await loadPostgres();
  // The pool waits for ever on a server that has gone silent, so its sockets are ours to destroy.
  const sockets = new Set<Socket>();
  const stream = (): Socket => {
    const socket: Socket = new Socket().once("close", () => sockets.delete(socket));
    sockets.add(socket);
    return socket;
  };
  const pool = new pg.Pool({ connectionString: url, connectionTimeoutMillis: DEADLINE_MS, keepAlive: true, stream });
  // The pool drops an idle connection that breaks, and the next query opens another.
  pool.on("error", () => {});
  const close = async (): Promise<void> => {
    await Promise.race([pool.end(), setTimeout(CLOSE_MS, undefined, { ref: false })]);
    for (const socket of sockets) socket.destroy();
  };
  try {
    if (create) await pool.query(SCHEMA);
    else if ((await pool.query(FIND_STORE)).rowCount === 0) throw noStore(shown);
    checkFormatVersion(
      (await pool.query("SELECT version FROM threadfold.format")).rows[0]?.version,
      "The Postgres store",
    );
    return { pool, close };
  } catch (error) {
    await close();
    throw error;
  }
}

export async function openPostgresStore(url: string, opening: Opening): Promise<NativeStore> {
  const { pool, close } = await connect(url, opening);
  const query = async (sql: string, ...values: unknown[]) =>
    (await pool.query<Record<string, string>>(sql, values)).rows;
  const byName = (rows: Record<string, string>[]) => new Map(rows.map(({ name = "", text = "" }) => [name, text]));

  return {
    readHead: async (thread) => (await query("SELECT head FROM threadfold.threads WHERE id = $1", thread))[0]?.head,
    async readRecords(thread, names) {
      const sql = "SELECT name, text FROM threadfold.records WHERE thread = $1 AND name = ANY($2)";
      const texts = byName(await query(sql, thread, names));
      return names.map((name) => texts.get(name));
    },
    async write(thread, { expected, revision, head, records, project, order, expiresAt }) {
      const values = [
        thread,
        revision,
        order,
        expiresAt,
        head,
        expected ?? project,
        [...records.keys()],
        [...records.values()],
      ];
      return (await query(expected === undefined ? CREATE : UPDATE, ...values)).length > 0;
    },
    async list({ project, after, limit }) {
      const sql = `SELECT id, list_order, head FROM threadfold.threads
        WHERE (list_order, id) < ($1, $2) AND ($3::text IS NULL OR project = $3) ORDER BY list_order DESC, id DESC LIMIT $4`;
      const rows = await query(sql, after?.order ?? Number.MAX_SAFE_INTEGER, after?.thread ?? "", project, limit);
      return rows.map(({ id = "", list_order, head = "" }) => ({ thread: id, order: Number(list_order), head }));
    },
    delete: async (thread) =>
      (await query("DELETE FROM threadfold.threads WHERE id = $1 RETURNING id", thread)).length > 0,
    async deleteExpired(now, limit) {
      const sql = `DELETE FROM threadfold.threads WHERE id IN (
        SELECT id FROM threadfold.threads WHERE expires_at <= $1 LIMIT $2 FOR UPDATE SKIP LOCKED) RETURNING id`;
      return (await query(sql, now, limit)).length === limit;
    },
    readValue: async (project, key) =>
      (await query("SELECT text FROM threadfold.project_values WHERE project = $1 AND key = $2", project, key))[0]
        ?.text,
    async writeValue(project, key, text) {
      const put = `INSERT INTO threadfold.project_values VALUES ($1, $2, $3)
        ON CONFLICT (project, key) DO UPDATE SET text = excluded.text`;
      if (text === undefined)
        await query("DELETE FROM threadfold.project_values WHERE project = $1 AND key = $2", project, key);
      else await query(put, project, key, text);
    },
    listValues: async (project) =>
      byName(await query("SELECT key AS name, text FROM threadfold.project_values WHERE project = $1", project)),
    [POSTGRES]: (sql, values = []) => query(sql, ...values),
    close,
  };
}
