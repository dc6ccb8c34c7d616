import { ThreadfoldError } from "../core/errors.js";
import { objectOf } from "../core/json.js";
import { pace } from "../core/pace.js";
import { quoted } from "../core/text.js";
import { scrubStore } from "../stores/purge.js";
import { checkFormatVersion, type Store, type StoreListing } from "../stores/store.js";
import { storeKey, textOfKey } from "../stores/store-key.js";
import { decodeStored } from "./encoding.js";
import { migrateThread, type OldThread, parseOldThread, withoutPath } from "./migrate/index.js";
import { HEAD, type Head, THREAD_FORMAT } from "./records.js";

/** Few enough that one call of the store stays well within its deadline. */
const EXPIRED_AT_ONCE = 100;

/** How often to try a migration. A try is wasted if a process of an earlier release writes to the thread meanwhile. */
const MAX_MIGRATIONS = 20;

export const notFound = (id: string): ThreadfoldError =>
  new ThreadfoldError(
    "not_found",
    `There is no thread ${quoted(id)}. It may have expired or been deleted. Check the id, or start a new thread.`,
  );

export const damagedHead = (id: string, cause?: unknown): ThreadfoldError =>
  new ThreadfoldError(
    "store_damaged",
    `The head of the thread ${quoted(id)} is damaged. Restore it from a backup, or delete the thread.`,
    { cause },
  );

export const isExpired = ({ expiresAt }: Head): boolean => expiresAt !== undefined && expiresAt <= Date.now();

/** Each store's running sweep. The key is the store's method, because each thread has its own wrapper of the store. */
const sweeps = new WeakMap<Store["deleteExpired"], Promise<void>>();

async function sweepExpired(store: Store): Promise<void> {
  const pause = pace();
  for (const now = Date.now(); await store.deleteExpired(now, EXPIRED_AT_ONCE); ) await pause();
  await scrubStore(store);
}

/** Concurrent callers share one sweep, so that together they do not hog the event loop. */
export async function deleteExpired(store: Store): Promise<void> {
  const key = store.deleteExpired;
  // A sweep that is already running misses threads that have expired since it began.
  await sweeps.get(key);
  const sweep = sweeps.get(key) ?? sweepExpired(store).finally(() => sweeps.delete(key));
  sweeps.set(key, sweep);
  await sweep;
}

/** Ignores failure, so that a full or read-only store can still be read. The next sweep tries again. */
export const tryDeleteExpired = (store: Store): Promise<void> => deleteExpired(store).catch(() => {});

/** `old` is present for a thread that has not been migrated. */
function parseAnyHead(text: string, id: string): { head: Head; old?: OldThread } {
  try {
    const value = decodeStored(text);
    const old = parseOldThread(value, text);
    if (old) return { head: withoutPath(old), old };
    checkFormatVersion(objectOf(value).formatVersion, `The thread ${quoted(id)}`, THREAD_FORMAT);
    return { head: HEAD.parse(value) };
  } catch (cause) {
    if (cause instanceof ThreadfoldError) throw cause;
    throw damagedHead(id, cause);
  }
}

/** A head from a list, or why it cannot be read. It migrates nothing, so it is good only for what a listing shows. */
export function readListing({ thread, head }: Omit<StoreListing, "order">): {
  head: Head | undefined;
  error?: ThreadfoldError;
} {
  try {
    return { head: parseAnyHead(head, textOfKey(thread)).head };
  } catch (error) {
    if (error instanceof ThreadfoldError) return { head: undefined, error };
    throw error;
  }
}

/** Returns `undefined` for a thread that is missing or has expired. One of an earlier format is migrated first. */
export async function readHead(store: Store, id: string): Promise<Head | undefined> {
  for (let migrations = 0; ; migrations++) {
    const text = await store.readHead(storeKey(id));
    if (text === undefined) return undefined;
    const { head, old } = parseAnyHead(text, id);
    if (isExpired(head)) return tryDeleteExpired(store).then(() => undefined);
    if (!old) return head;
    if (migrations === MAX_MIGRATIONS)
      throw new ThreadfoldError(
        "conflict",
        `An earlier threadfold keeps writing to the thread ${quoted(id)}, so it cannot be migrated. Stop that process, and try again.`,
      );
    await migrateThread(store, old);
  }
}
