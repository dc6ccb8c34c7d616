// The tables of the search index. They are made when a thread first needs them, and may be dropped at any time.
import { type Database, isBrokenTable } from "./sqlite-file.js";

/** A row of `search_terms` is one message. Its rowid is its thread's number, followed by this many bits of posting. */
export const POSTING_BITS = 31;

/** The SQL for whether `column` is the rowid of a message of the thread whose number is `number`. */
export const isRowOfThread = (column: string, number: string): string =>
  `${column} BETWEEN ${number} << ${POSTING_BITS} AND ((${number} + 1) << ${POSTING_BITS}) - 1`;

/** With the trigger, a release that knows nothing of the index still deletes it with its thread. */
const SCHEMA = `
  CREATE TABLE search_threads (
    number INTEGER PRIMARY KEY AUTOINCREMENT, thread TEXT NOT NULL UNIQUE REFERENCES threads ON DELETE CASCADE,
    stamp TEXT NOT NULL, key TEXT NOT NULL, through INTEGER NOT NULL, row_count INTEGER NOT NULL
  );
  CREATE VIRTUAL TABLE search_terms USING fts5(
    terms, content = '', contentless_delete = 1, detail = none, tokenize = ascii
  );
  CREATE TRIGGER search_deletion AFTER DELETE ON search_threads BEGIN
    DELETE FROM search_terms WHERE ${isRowOfThread("rowid", "old.number")};
  END`;

const NAMES = ["search_threads", "search_terms", "search_deletion"];

export const hasIndexTables = (database: Database): boolean =>
  database.prepare("SELECT name FROM sqlite_schema WHERE name IN (?, ?, ?)").all(...NAMES).length === NAMES.length;

export function dropIndexTables(database: Database): void {
  database.exec("DROP TRIGGER IF EXISTS search_deletion; DROP TABLE IF EXISTS search_threads");
  try {
    database.exec("DROP TABLE IF EXISTS search_terms");
  } catch (error) {
    // FTS5 cannot drop a table that it cannot open. Its terms mean nothing without the keys, which have just gone.
    if (!isBrokenTable(error)) throw error;
  }
}

/** Replaces whatever there is of the tables with empty ones. */
export function resetIndexTables(database: Database): void {
  dropIndexTables(database);
  database.exec(SCHEMA);
}

/** Runs a deletion that reaches the index. A broken index is dropped, so that it cannot keep data from being deleted. */
export function dropIndexIfBroken<T>(database: Database, deletion: () => T): T {
  try {
    return deletion();
  } catch (error) {
    if (!isBrokenTable(error)) throw error;
    dropIndexTables(database);
    return deletion();
  }
}
