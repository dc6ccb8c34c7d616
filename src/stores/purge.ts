import type { Store } from "./store.js";

/** Symbols keep these methods out of the public contract, and are still copied by a spread. */
export const PURGE = Symbol("purge");
export const SCRUB = Symbol("scrub");

/** A store whose files may keep text that has been overwritten. */
export interface PurgeableStore extends Store {
  [PURGE]?(): Promise<void>;
  [SCRUB]?(): Promise<void>;
}

/**
 * Removes every overwritten or deleted text from a SQLite store's files. It does nothing to any other store.
 * @throws {ThreadfoldError} `store_unavailable`, if another connection keeps the files busy.
 */
export async function purgeStore(store: PurgeableStore): Promise<void> {
  await store[PURGE]?.();
}

/**
 * Removes what deletions have left in a SQLite store's files. It never waits for a lock: blocked work is retried in the
 * background.
 */
export async function scrubStore(store: PurgeableStore): Promise<void> {
  await store[SCRUB]?.();
}
