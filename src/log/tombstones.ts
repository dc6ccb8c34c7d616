// A framework stores a turn by its thread's id when the reply ends. If the thread was deleted meanwhile, that would
// recreate it with its whole history. So a deletion leaves a tombstone for as long as a turn could take.

import * as z from "zod";
import { ignoreDamage, ignoreNotFound } from "../core/errors.js";
import { isText, textOf } from "../core/message.js";
import { pace } from "../core/pace.js";
import type { Store } from "../stores/store.js";
import { Branch } from "./branch.js";
import { readHead } from "./heads.js";
import { InternalValues } from "./internal-values.js";
import { Log } from "./log.js";
import { hashText } from "./path-hash.js";
import type { Head } from "./records.js";

const KEPT_MS = 24 * 3_600_000;

/** `salt` and `chatOpening` are the deleted head's. `firstWords` is a hash of the user's first message. */
const TOMBSTONE = z.object({
  until: z.number(),
  salt: z.string(),
  firstWords: z.string(),
  chatOpening: z.string().optional(),
});
export type Tombstone = z.infer<typeof TOMBSTONE>;

const tombstonesIn = (store: Store) => new InternalValues(store, "deleted", TOMBSTONE);
const keyFor = (id: string): string => hashText("", id);

/** A prompt and a greeting may come before the user's first message, but not more than this. */
const OPENING_MESSAGES = 8;

/** The text of the user's first message. */
export async function readFirstWords(branch: Branch): Promise<string | undefined> {
  const first = (await branch.records(OPENING_MESSAGES))
    .map((one) => branch.toMessage(one))
    .find(({ role }) => role === "user");
  return first && textOf(first.parts.filter(isText));
}

export const opensLike = ({ salt, firstWords }: Tombstone, words: string): boolean =>
  hashText(salt, words) === firstWords;

/** Only the adapters that store in the `ai-sdk` format make threads by themselves. */
export async function addTombstone(store: Store, { id, settings }: Head): Promise<void> {
  if (settings.format !== "ai-sdk") return;
  // A thread that is damaged, or that another process has just deleted, needs none.
  const head = await readHead(store, id).catch(ignoreDamage);
  const words =
    head &&
    (await readFirstWords(new Branch(new Log(store, head), head))
      .catch(ignoreDamage)
      .catch(ignoreNotFound));
  if (!head || words === undefined) return;
  const { salt, chatOpening } = head;
  await tombstonesIn(store).set(keyFor(id), {
    until: Date.now() + KEPT_MS,
    salt,
    firstWords: hashText(salt, words),
    chatOpening,
  });
}

export async function findTombstone(store: Store, id: string): Promise<Tombstone | undefined> {
  const found = await tombstonesIn(store).get(keyFor(id));
  return found && found.until > Date.now() ? found : undefined;
}

export async function removeOldTombstones(store: Store): Promise<void> {
  const tombstones = tombstonesIn(store);
  const pause = pace();
  for (const { key, value } of await tombstones.list())
    if (value.until <= Date.now()) await tombstones.set(key, undefined).then(pause);
}
