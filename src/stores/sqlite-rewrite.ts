import { once } from "node:events";
import { existsSync } from "node:fs";
import { Worker } from "node:worker_threads";
import type { Database } from "./sqlite-file.js";

/** A smaller file is rewritten in less time than a thread takes to start. */
const MIN_WORKER_BYTES = 4 * 2 ** 20;

/** It is a text, so that no bundler has to find it. The checkpoint copies the whole file, and must wait for no reader. */
const PROGRAM = `
  const { DatabaseSync } = process.getBuiltinModule("node:sqlite");
  const database = new DatabaseSync(process.getBuiltinModule("node:worker_threads").workerData);
  try {
    database.exec("PRAGMA busy_timeout = 1000; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON");
    database.exec("VACUUM; PRAGMA wal_checkpoint(PASSIVE)");
  } finally {
    database.close();
  }`;

/** Two copies of SQLite in one process would undo each other's locks, so the worker must have the same as `database`. */
function isBuiltIn(database: Database): boolean {
  const { DatabaseSync } = Object(process.getBuiltinModule("node:sqlite"));
  return DatabaseSync !== undefined && database instanceof DatabaseSync;
}

/** Returns whether it worked. A runtime may have no threads, or not allow them. */
async function rewriteInWorker(file: string): Promise<boolean> {
  try {
    // Node would warn again that its SQLite is experimental.
    const worker = new Worker(PROGRAM, { eval: true, workerData: file, execArgv: ["--no-warnings"] });
    return (await once(worker, "exit"))[0] === 0;
  } catch {
    return false;
  }
}

/** Runs `VACUUM` on a database of `bytes`, off the event loop where it can. It throws if the file is busy. */
export async function rewriteFile(database: Database, bytes: number): Promise<void> {
  const file = String(database.prepare("SELECT file FROM pragma_database_list WHERE name = 'main'").get()?.file);
  const mayUseWorker = bytes >= MIN_WORKER_BYTES && isBuiltIn(database) && existsSync(file);
  if (!mayUseWorker || !(await rewriteInWorker(file))) database.exec("VACUUM");
}
