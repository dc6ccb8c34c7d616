import { ThreadfoldError } from "../core/errors.js";
import { objectOf } from "../core/json.js";
import { quoted } from "../core/text.js";
import { checkFormatVersion, type Store } from "../stores/store.js";
import { storeKey } from "../stores/store-key.js";
import { decode } from "./encoding.js";
import { migrateThread, parseOldHead, withoutPath } from "./migrate.js";
import { HEAD, type Head, THREAD_FORMAT } from "./records.js";

/** Few enough that one call of the store stays well within its deadline. */
const EXPIRED_AT_ONCE = 100;

export const notFound = (id: string): ThreadfoldError =>
  new ThreadfoldError(
    "not_found",
    `There is no thread ${quoted(id)}. It may have expired or been deleted. Check the id, or start a new thread.`,
  );

export const isExpired = ({ expiresAt }: Head): boolean => expiresAt !== undefined && expiresAt <= Date.now();

export async function deleteExpired(store: Store): Promise<void> {
  for (const now = Date.now(); await store.deleteExpired(now, EXPIRED_AT_ONCE); );
}

/** A sweep that fails is made up for by the next, and a store that is full or read-only can still be read. */
export const tryDeleteExpired = (store: Store): Promise<void> => deleteExpired(store).catch(() => {});

/** `format1` is present for a thread that has not been migrated. */
function parseAnyHead(text: string, id: string): { head: Head; format1?: ReturnType<typeof parseOldHead> } {
  try {
    const value = decode(text);
    const { formatVersion } = objectOf(value);
    if (formatVersion === 1) {
      const format1 = parseOldHead(value);
      return { head: withoutPath(format1), format1 };
    }
    checkFormatVersion(formatVersion, `The thread ${quoted(id)}`, THREAD_FORMAT);
    return { head: HEAD.parse(value) };
  } catch (cause) {
    if (cause instanceof ThreadfoldError) throw cause;
    const message = `The head of the thread ${quoted(id)} is damaged. Restore it from a backup, or delete the thread.`;
    throw new ThreadfoldError("store_damaged", message, { cause });
  }
}

/** A head from a list. It migrates nothing, so it is good only for what a listing shows. */
export const parseListedHead = (text: string, id: string): Head => parseAnyHead(text, id).head;

/** Returns `undefined` for a thread that is missing or has expired. One of an earlier format is migrated first. */
export async function readHead(store: Store, id: string): Promise<Head | undefined> {
  for (;;) {
    const text = await store.readHead(storeKey(id));
    if (text === undefined) return undefined;
    const { head, format1 } = parseAnyHead(text, id);
    if (isExpired(head)) return tryDeleteExpired(store).then(() => undefined);
    const current = format1 ? await migrateThread(store, format1) : head;
    if (current) return current;
  }
}
