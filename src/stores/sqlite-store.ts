import { stringOf } from "../core/json.js";
import { type NativeStore, SQLITE } from "./native.js";
import { PURGE, type PurgeableStore, SCRUB } from "./purge.js";
import { openDatabase, purgeFiles, retryWhileBusy, transaction } from "./sqlite-file.js";
import { dropIndexIfBroken } from "./sqlite-index-tables.js";
import { Scrubber } from "./sqlite-scrubber.js";

const LIST = "SELECT id, list_order, head FROM threads WHERE (list_order, id) < (?, ?)";
const IN_ORDER = "ORDER BY list_order DESC, id DESC LIMIT ?";

const STATEMENTS = {
  head: "SELECT head FROM threads WHERE id = ?",
  record: "SELECT text FROM records WHERE thread = ? AND name = ?",
  create: `INSERT INTO threads (revision, list_order, expires_at, head, id, project) VALUES (?, ?, ?, ?, ?, ?)
    ON CONFLICT DO NOTHING`,
  update: "UPDATE threads SET revision = ?, list_order = ?, expires_at = ?, head = ? WHERE id = ? AND revision = ?",
  putRecord: "INSERT INTO records VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET text = excluded.text",
  listAll: `${LIST} ${IN_ORDER}`,
  listProject: `${LIST} AND project = ? ${IN_ORDER}`,
  delete: "DELETE FROM threads WHERE id = ?",
  anyExpired: "SELECT 1 FROM threads WHERE expires_at <= ?",
  deleteExpired: "DELETE FROM threads WHERE id = (SELECT id FROM threads WHERE expires_at <= ? LIMIT 1)",
  value: "SELECT text FROM project_values WHERE project = ? AND key = ?",
  putValue: "INSERT INTO project_values VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET text = excluded.text",
  deleteValue: "DELETE FROM project_values WHERE project = ? AND key = ?",
  values: "SELECT key, text FROM project_values WHERE project = ?",
};

/** SQLite works on the event loop, so a sweep stops after this long, however few threads it has removed. */
const SWEEP_MS = 10;

/** A damaged column may have any type. It becomes an empty string, which its reader reports as damage. */
const textOf = (value: unknown): string | undefined => (value === undefined ? undefined : (stringOf(value) ?? ""));

export async function openSqliteStore(path: string, create: boolean): Promise<PurgeableStore & NativeStore> {
  const database = await openDatabase(path, create);
  const scrubber = new Scrubber(database);
  const prepared = new Map<string, ReturnType<typeof database.prepare>>();
  const sql = (name: keyof typeof STATEMENTS) => {
    const statement = prepared.get(name) ?? database.prepare(STATEMENTS[name]);
    prepared.set(name, statement);
    return statement;
  };
  const run = <T>(work: () => T | Promise<T>): Promise<T> => retryWhileBusy(path, work);
  const remove = (name: "delete" | "deleteValue", ...values: (string | number)[]): number => {
    const { changes } = dropIndexIfBroken(database, () => sql(name).run(...values));
    if (changes > 0) scrubber.noteDeletion();
    return Number(changes);
  };

  /** Returns whether there may be more. */
  function removeExpired(now: number, limit: number): boolean {
    const stopAt = performance.now() + SWEEP_MS;
    for (let count = 0; count < limit && (count === 0 || performance.now() < stopAt); count++) {
      if (sql("deleteExpired").run(now).changes === 0) return false;
      scrubber.noteDeletion();
    }
    return true;
  }

  return {
    readHead: (thread) => run(() => textOf(sql("head").get(thread)?.head)),
    readRecords: (thread, names) => run(() => names.map((name) => textOf(sql("record").get(thread, name)?.text))),
    write: (thread, { expected, revision, head, records, project, order, expiresAt = null }) =>
      run(() =>
        transaction(database, () => {
          const statement = sql(expected === undefined ? "create" : "update");
          if (statement.run(revision, order, expiresAt, head, thread, expected ?? project).changes === 0) return false;
          for (const [name, text] of records) sql("putRecord").run(thread, name, text);
          return true;
        }),
      ),
    list: ({ project, after, limit }) =>
      run(() => {
        const mark = [after?.order ?? Number.MAX_SAFE_INTEGER, after?.thread ?? ""];
        const rows =
          project === undefined ? sql("listAll").all(...mark, limit) : sql("listProject").all(...mark, project, limit);
        return rows.map((row) => ({ thread: String(row.id), order: Number(row.list_order), head: String(row.head) }));
      }),
    delete: (thread) => run(() => remove("delete", thread) > 0),
    deleteExpired: (now, limit) =>
      run(
        () =>
          sql("anyExpired").get(now) !== undefined &&
          dropIndexIfBroken(database, () => transaction(database, () => removeExpired(now, limit))),
      ),
    readValue: (project, key) => run(() => textOf(sql("value").get(project, key)?.text)),
    writeValue: (project, key, text) =>
      run(() => {
        if (text === undefined) remove("deleteValue", project, key);
        else sql("putValue").run(project, key, text);
      }),
    listValues: (project) =>
      run(
        () =>
          new Map(
            sql("values")
              .all(project)
              .map(({ key, text }) => [String(key), String(text)]),
          ),
      ),
    [SQLITE]: (work) => run(() => work(database)),
    [PURGE]: () => purgeFiles(database, path),
    [SCRUB]: () => scrubber.scrub(),
    async close() {
      await scrubber.stop();
      try {
        await run(() => scrubber.finish());
        // The optional package holds the file open until its statements are collected, so it would leave this undone.
        database.exec("PRAGMA wal_checkpoint(TRUNCATE)");
      } finally {
        database.close();
      }
    },
  };
}
