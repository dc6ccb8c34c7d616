import { randomUUID } from "node:crypto";
import { ThreadfoldError } from "../../core/errors.js";
import { objectOf } from "../../core/json.js";
import { quoted } from "../../core/text.js";
import { checkFormatVersion, type Store } from "../../stores/store.js";
import { storeKey } from "../../stores/store-key.js";
import type { Draft } from "./draft.js";
import { decode, encode } from "./encoding.js";
import { HEAD, type Head } from "./records.js";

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

export function parseHead(text: string, id: string): Head {
  try {
    const head = decode(text);
    checkFormatVersion(objectOf(head).formatVersion, `The thread ${quoted(id)}`);
    return HEAD.parse(head);
  } catch (cause) {
    if (cause instanceof ThreadfoldError) throw cause;
    const message = `The head of the thread ${quoted(id)} is damaged. Restore it from a backup, or delete the thread.`;
    throw new ThreadfoldError("store_damaged", message, { cause });
  }
}

/** `undefined` for a thread that is missing or has expired. */
export async function readHead(store: Store, id: string): Promise<Head | undefined> {
  const text = await store.readHead(storeKey(id));
  const head = text === undefined ? undefined : parseHead(text, id);
  if (!head || !isExpired(head)) return head;
  await tryDeleteExpired(store);
  return undefined;
}

/** Stores `draft` if the thread still has the revision `expected`, and gives the head that it then has. */
export async function writeDraft(store: Store, draft: Draft, expected: string | undefined): Promise<Head | undefined> {
  const head = { ...draft.head, revision: randomUUID() };
  const { id, life, revision, order, expiresAt } = head;
  const records = new Map([...draft.records].map(([name, text]) => [`${life}/${name}`, text]));
  const write = { expected, revision, head: encode(head), records, project: storeKey(head.project), order, expiresAt };
  return (await store.write(storeKey(id), write)) ? head : undefined;
}
