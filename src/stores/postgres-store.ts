import { stringOf } from "../core/json.js";
import { sum } from "../core/sum.js";
import { loadPostgres } from "./drivers.js";
import { type NativeStore, POSTGRES } from "./native.js";
import { findPostgresRisks } from "./postgres-durability.js";
import { BrokenConnection, PostgresPool, type Rows } from "./postgres-pool.js";
import { runStatement } from "./postgres-query.js";
import { checkFormatVersion, LAYOUT_VERSION, type OpenOptions, storeNotFound } from "./store.js";
import { deadlineFor } from "./timeouts.js";

/** An arbitrary advisory lock id. It makes two processes that start at once create the tables one at a time. */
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
    CREATE TABLE threadfold.format AS SELECT ${LAYOUT_VERSION} AS version;
  END $$`;

/** One statement, so one transaction: the records are written only if the head was. */
const buildWrite = (head: string): string => `
  WITH thread AS (${head} RETURNING id), records AS (
    INSERT INTO threadfold.records SELECT id, name, text FROM thread, unnest($7::text[], $8::text[]) AS added (name, text)
    ON CONFLICT (thread, name) DO UPDATE SET text = excluded.text
  ) SELECT id FROM thread`;

const CREATE = buildWrite(`INSERT INTO threadfold.threads (id, revision, list_order, expires_at, head, project)
  VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING`);
const UPDATE = buildWrite(`UPDATE threadfold.threads SET revision = $2, list_order = $3, expires_at = $4, head = $5
  WHERE id = $1 AND revision = $6`);

const HAS_REVISION = "SELECT FROM threadfold.threads WHERE id = $1 AND revision = $2";

export async function openPostgresStore(url: string, { shown, create, warn }: OpenOptions): Promise<NativeStore> {
  const pool = new PostgresPool((await loadPostgres()).default, url);
  const query = (sql: string, ...values: unknown[]) => runStatement(pool, { sql, values });
  try {
    if (create) await query(SCHEMA);
    else if ((await query(FIND_STORE)).length === 0) throw storeNotFound(shown);
    checkFormatVersion((await query("SELECT version FROM threadfold.format"))[0]?.version, "The Postgres store");
  } catch (error) {
    await pool.close();
    throw error;
  }

  for (const risk of await findPostgresRisks(query)) warn(risk);

  const byName = (rows: Rows) => new Map(rows.map(({ name, text }) => [String(name), String(text)]));

  return {
    readHead: async (thread) =>
      stringOf((await query("SELECT head FROM threadfold.threads WHERE id = $1", thread))[0]?.head),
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
      const ms = deadlineFor(sum(records.values(), (text) => text.length));
      const statement = { sql: expected === undefined ? CREATE : UPDATE, values, ms, mustNotRepeat: true };
      const attempt = async () => (await runStatement(pool, statement)).length > 0;
      try {
        return await attempt();
      } catch (error) {
        if (!(error instanceof BrokenConnection)) throw error;
        if ((await attempt()) || (await query(HAS_REVISION, thread, revision)).length > 0) return true;
        // Another writer has changed the thread, perhaps after our write applied. Returning false could store it twice.
        throw error;
      }
    },
    async list({ project, after, limit }) {
      const sql = `SELECT id, list_order, head FROM threadfold.threads
        WHERE (list_order, id) < ($1, $2) AND ($3::text IS NULL OR project = $3) ORDER BY list_order DESC, id DESC LIMIT $4`;
      const rows = await query(sql, after?.order ?? Number.MAX_SAFE_INTEGER, after?.thread ?? "", project, limit);
      return rows.map((row) => ({ thread: String(row.id), order: Number(row.list_order), head: String(row.head) }));
    },
    async delete(thread) {
      // A retry could delete a new thread with the same id.
      const sql = "DELETE FROM threadfold.threads WHERE id = $1 RETURNING id";
      return (await runStatement(pool, { sql, values: [thread], mustNotRepeat: true })).length > 0;
    },
    async deleteExpired(now, limit) {
      const sql = `DELETE FROM threadfold.threads WHERE id IN (
        SELECT id FROM threadfold.threads WHERE expires_at <= $1 LIMIT $2 FOR UPDATE SKIP LOCKED) RETURNING id`;
      return (await query(sql, now, limit)).length === limit;
    },
    async readValue(project, key) {
      const sql = "SELECT text FROM threadfold.project_values WHERE project = $1 AND key = $2";
      return stringOf((await query(sql, project, key))[0]?.text);
    },
    async writeValue(project, key, text) {
      const put = `INSERT INTO threadfold.project_values VALUES ($1, $2, $3)
        ON CONFLICT (project, key) DO UPDATE SET text = excluded.text`;
      if (text === undefined)
        await query("DELETE FROM threadfold.project_values WHERE project = $1 AND key = $2", project, key);
      else await query(put, project, key, text);
    },
    listValues: async (project) =>
      byName(await query("SELECT key AS name, text FROM threadfold.project_values WHERE project = $1", project)),
    [POSTGRES]: (sql, values, ms) => runStatement(pool, { sql, values, ms }),
    close: () => pool.close(),
  };
}
