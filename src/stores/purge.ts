import type { Store } from "./store.js";

/** A symbol keeps the method out of the public contract, and is still copied by a spread. */
export const PURGE = Symbol("purge");

/** A store whose files may keep text that has been overwritten. */
export interface PurgeableStore extends Store {
  [PURGE]?(): Promise<void>;
}

/**
 * Removes every overwritten or deleted text from a SQLite store's files. It does nothing to any other store.
 * @throws {ThreadfoldError} `store_unavailable`, if another connection keeps the files busy.
 */
export async function purgeStore(store: PurgeableStore): Promise<void> {
  await store[PURGE]?.();
}
