import { type Database, truncateWal } from "./sqlite-file.js";
import { rewriteFile } from "./sqlite-rewrite.js";

/** How soon to look again while another connection is in the way, or a rewrite is not due yet. */
const RETRY_MS = 250;

/**
 * How often to truncate the WAL anyway. Another process may have deleted something and exited before it could do so.
 */
const IDLE_MS = 60_000;

/** A rewrite holds up every writer, for about a second at this size. They give up after four. */
const MAX_REWRITE_BYTES = 128 * 2 ** 20;

/** After a first `BURST_MS`, rewrites may use 1/`PAUSE_FACTOR` of the time. */
const PAUSE_FACTOR = 100;
const BURST_MS = 500;

function tryTruncateWal(database: Database): void {
  try {
    truncateWal(database);
  } catch {
    // The file is busy, and this is tried again.
  }
}

/**
 * Clears what deleted rows leave in SQLite's files. `secure_delete` overwrites the rows themselves, but the write-ahead
 * log has their old pages until it is emptied, and a few have stray copies until the file is rewritten (see `purgeFiles`).
 */
export class Scrubber {
  readonly #database: Database;
  #isWalDirty = false;
  #isFileDirty = false;
  /** Counts deletions, because one that happens during a rewrite needs another rewrite. */
  #deletions = 0;
  #isStopped = false;
  #running = Promise.resolve();
  #nextRewriteAt = Number.NEGATIVE_INFINITY;
  #retry: NodeJS.Timeout | undefined;
  readonly #idle = setInterval(() => tryTruncateWal(this.#database), IDLE_MS).unref();

  constructor(database: Database) {
    this.#database = database;
  }

  noteDeletion(): void {
    this.#isWalDirty = this.#isFileDirty = true;
    this.#deletions++;
  }

  /** Does what can be done without waiting for another connection. The rest follows in the background. */
  scrub(): Promise<void> {
    this.#running = this.#running.then(async () => {
      if (this.#isStopped) return;
      clearTimeout(this.#retry);
      // If the file is busy or the disk is full, the deletion stands, and this is tried again.
      await this.#clear(performance.now() >= this.#nextRewriteAt).catch(() => {});
      if (this.#isWalDirty || this.#isFileDirty) this.#retry = setTimeout(() => this.scrub(), RETRY_MS).unref();
    });
    return this.#running;
  }

  /** Ends the work in the background. */
  async stop(): Promise<void> {
    this.#isStopped = true;
    clearInterval(this.#idle);
    await this.#running;
    clearTimeout(this.#retry);
  }

  /** Does all that is left, once it has been stopped. It throws if the file is busy. */
  finish(): Promise<void> {
    return this.#clear(true);
  }

  async #clear(mayRewrite: boolean): Promise<void> {
    // This goes first, because a rewrite beside a reader would only put the whole file in the log.
    if (this.#isWalDirty) truncateWal(this.#database);
    this.#isWalDirty = false;
    if (!this.#isFileDirty || !mayRewrite) return;
    const [bytes, deletions] = [this.#usedBytes(), this.#deletions];
    if (bytes <= MAX_REWRITE_BYTES) await this.#rewrite(bytes);
    this.#isFileDirty = this.#deletions > deletions;
    this.#isWalDirty = true;
    await this.#clear(false);
  }

  async #rewrite(bytes: number): Promise<void> {
    const start = performance.now();
    try {
      await rewriteFile(this.#database, bytes);
    } finally {
      const pause = (performance.now() - start) * PAUSE_FACTOR;
      this.#nextRewriteAt = Math.max(this.#nextRewriteAt, start - BURST_MS * PAUSE_FACTOR) + pause;
    }
  }

  #usedBytes(): number {
    const sql = `SELECT (page_count - freelist_count) * page_size AS bytes
      FROM pragma_page_count, pragma_freelist_count, pragma_page_size`;
    return Number(this.#database.prepare(sql).get()?.bytes);
  }
}
