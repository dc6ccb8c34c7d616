import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { setTimeout } from "node:timers/promises";
import { ThreadfoldError } from "../core/errors.js";
import { objectOf } from "../core/json.js";
import { loadSqliteAddon } from "./drivers.js";
import { checkFormatVersion, DEADLINE_MS, LAYOUT_VERSION, storeNotFound } from "./store.js";

type Value = string | number | Uint8Array | null;
type Row = Readonly<Record<string, unknown>>;

/** What is used of `node:sqlite`. Node 20 lacks that module, and the optional package has the same API. */
export interface Database {
  exec(sql: string): void;
  prepare(sql: string): Statement;
  close(): void;
}

export interface Statement {
  get(...values: Value[]): Row | undefined;
  all(...values: Value[]): Row[];
  run(...values: Value[]): { readonly changes: number | bigint };
}

interface Driver {
  readonly DatabaseSync: new (path: string, options?: { readOnly: boolean }) => Database;
}

/** "Tfld". It tells a threadfold store from another program's database. */
const APPLICATION_ID = 0x54666c64;

const SCHEMA = `
  CREATE TABLE threads (
    id TEXT PRIMARY KEY, project TEXT NOT NULL, revision TEXT NOT NULL, list_order INTEGER NOT NULL,
    expires_at INTEGER, head TEXT NOT NULL
  );
  CREATE INDEX threads_in_order ON threads (list_order, id);
  CREATE INDEX threads_by_project ON threads (project, list_order, id);
  CREATE INDEX threads_by_expiry ON threads (expires_at) WHERE expires_at IS NOT NULL;
  CREATE TABLE records (
    thread TEXT NOT NULL REFERENCES threads ON DELETE CASCADE, name TEXT NOT NULL, text TEXT NOT NULL,
    PRIMARY KEY (thread, name)
  );
  CREATE TABLE project_values (project TEXT NOT NULL, key TEXT NOT NULL, text TEXT NOT NULL, PRIMARY KEY (project, key));
  PRAGMA application_id = ${APPLICATION_ID};
  PRAGMA user_version = ${LAYOUT_VERSION};`;

/** https://www.sqlite.org/rescode.html */
const CODES = { error: 1, busy: 5, corrupt: 11, full: 13, notADatabase: 26 };
const codeOf = (error: unknown): number => Number(objectOf(error).errcode) % 256;

/** Whether a statement failed because a table is missing or corrupt, and not because the file is busy or full. */
export const isBrokenTable = (error: unknown): boolean => [CODES.error, CODES.corrupt].includes(codeOf(error));

/** With no room for the index of its write-ahead log, SQLite says only "disk I/O error", and gives this code. */
const IOERR_SHMSIZE = 4874;

function isFull(error: unknown): boolean {
  // `node:sqlite` puts the extended code in `errcode`, and the optional package gives it apart.
  const { errcode, sqliteExtendedCode = errcode } = objectOf(error);
  return codeOf(error) === CODES.full || sqliteExtendedCode === IOERR_SHMSIZE;
}

/**
 * Runs `work`, trying again while another process holds the lock. SQLite's own wait would block the event loop, and
 * it backs off so far that one writer among several can starve.
 */
export async function retryWhileBusy<T>(path: string, work: () => T | Promise<T>): Promise<T> {
  for (const giveUpAt = performance.now() + DEADLINE_MS * 0.8; ; await setTimeout(1 + Math.random() * 4)) {
    try {
      return await work();
    } catch (cause) {
      if (codeOf(cause) === CODES.corrupt)
        throw new ThreadfoldError("store_damaged", `${path} is damaged. Restore it from a backup.`, { cause });
      if (isFull(cause))
        throw new ThreadfoldError(
          "store_unavailable",
          `The disk that holds ${path} is full. Free some space on it, and try again.`,
          { cause },
        );
      if (codeOf(cause) === CODES.notADatabase) throw notAStore(path, cause);
      if (codeOf(cause) !== CODES.busy || performance.now() > giveUpAt) throw cause;
    }
  }
}

/** Use `"DEFERRED"` for a transaction that only reads, so that it blocks no writer. */
export function transaction<T>(database: Database, work: () => T, mode: "IMMEDIATE" | "DEFERRED" = "IMMEDIATE"): T {
  database.exec(`BEGIN ${mode}`);
  try {
    const result = work();
    database.exec("COMMIT");
    return result;
  } catch (error) {
    try {
      database.exec("ROLLBACK");
    } catch {
      // After some errors, such as a full disk, SQLite has rolled back already.
    }
    throw error;
  }
}

/** A checkpoint reports in its result that a reader or a writer held it up, where other statements throw. */
export function truncateWal(database: Database): void {
  if (database.prepare("PRAGMA wal_checkpoint(TRUNCATE)").get()?.busy)
    throw Object.assign(new Error("database is locked"), { errcode: CODES.busy });
}

/**
 * Leaves nothing but the current rows in the file and its write-ahead log. `secure_delete` is not enough: when SQLite
 * rebalances a b-tree, it leaves copies of moved rows in the unused middle of a page, and only `VACUUM` clears those.
 */
export async function purgeFiles(database: Database, path: string): Promise<void> {
  try {
    await retryWhileBusy(path, () => database.exec("VACUUM"));
    await retryWhileBusy(path, () => truncateWal(database));
  } catch (cause) {
    if (codeOf(cause) !== CODES.busy) throw cause;
    throw new ThreadfoldError(
      "store_unavailable",
      `Another connection is keeping ${path} busy, so its files may still hold the erased text. Run the erasure again when that has finished.`,
      { cause },
    );
  }
}

const notAStore = (path: string, cause?: unknown): ThreadfoldError =>
  new ThreadfoldError("invalid_config", `${path} is not a threadfold store. Name one that is, or a new file.`, {
    cause,
  });

/** Whether the file is set up already. It throws before anything is written to one that is not ours to change. */
function isSetUp(database: Database, path: string): boolean {
  const { application_id, user_version, tables } = objectOf(
    database
      .prepare(
        "SELECT *, (SELECT count(*) FROM sqlite_schema) AS tables FROM pragma_application_id, pragma_user_version",
      )
      .get(),
  );
  if (application_id === 0 && tables === 0) return false;
  if (application_id !== APPLICATION_ID) throw notAStore(path);
  checkFormatVersion(user_version, `The store ${path}`);
  return true;
}

function hasFts5({ DatabaseSync }: Driver): boolean {
  const database = new DatabaseSync(":memory:");
  try {
    return database.prepare("SELECT 1 FROM pragma_module_list WHERE name = 'fts5'").get() !== undefined;
  } finally {
    database.close();
  }
}

export async function loadSqlite(): Promise<Driver> {
  const builtIn: Driver | undefined = Object(process.getBuiltinModule("node:sqlite"));
  if (!builtIn?.DatabaseSync) return loadSqliteAddon();
  // Before Node 22.16 it has no FTS5. It can still keep threads, so it is better than no driver.
  return hasFts5(builtIn) ? builtIn : loadSqliteAddon().catch(() => builtIn);
}

/**
 * Creates the file so that only its owner can read it. SQLite's default lets everyone read it, and its WAL copies this
 * mode.
 */
function createFile(path: string): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  writeFileSync(path, "", { flag: "a", mode: 0o600 });
}

/** Opens the file. With `create`, it makes the file and its folder if they are not there. */
export async function openDatabase(path: string, create = true): Promise<Database> {
  const { DatabaseSync } = await loadSqlite();
  if (path !== ":memory:" && !existsSync(path)) {
    if (!create) throw storeNotFound(path);
    createFile(path);
  }
  const database = new DatabaseSync(path);
  try {
    await retryWhileBusy(path, () => {
      const isNew = !isSetUp(database, path);
      if (isNew && !create) throw storeNotFound(path);
      // Without `secure_delete`, the text of a deleted thread would stay in the file's free pages.
      database.exec(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON",
      );
      if (isNew) transaction(database, () => isSetUp(database, path) || database.exec(SCHEMA));
    });
    return database;
  } catch (error) {
    database.close();
    throw error;
  }
}
