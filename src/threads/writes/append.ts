import { ThreadfoldError } from "../../core/errors.js";
import { isList } from "../../core/json.js";
import type { Message } from "../../core/message.js";
import { plural, quoted } from "../../core/text.js";
import { type Time, toMilliseconds } from "../../core/time.js";
import { codecFor } from "../../formats/codecs.js";
import { readMessage } from "../../formats/request.js";
import { addMessages } from "../../log/add-messages.js";
import { Branch } from "../../log/branch.js";
import { isMissingFromCopy } from "../../log/copy.js";
import type { Draft } from "../../log/draft.js";
import { copyField } from "../../log/fields.js";
import { type Batch, readBatch } from "../../log/incoming.js";
import { lastReply } from "../../log/last-reply.js";
import { hashPaths, hashText, pathName } from "../../log/path-hash.js";
import { changeAt, changeForRequest, rewindTo } from "../../log/places.js";
import { type Head, newestSeq } from "../../log/records.js";
import { storeKey } from "../../stores/store-key.js";
import type { AppendOptions } from "../options.js";
import type { Session } from "../sessions.js";
import { addUsage, checkUsage } from "./usage.js";

export interface Appended {
  /** Of the last message that was appended. With none, of the current branch's last message. */
  readonly seq: number;
  /** It rises with each message, and with each rewind or restore that adds none. */
  readonly version: number;
}

/** An option that is one value for all of `count` messages, or an array with one for each. */
function perMessage<T, U>(given: T | readonly T[], name: string, count: number, take: (one: T) => U): U[] {
  if (!isList(given)) return Array<U>(count).fill(take(given));
  if (given.length === count) return given.map(take);
  throw new ThreadfoldError(
    "invalid_config",
    `${name} has ${plural(given.length, "item")} for ${plural(count, "message")}. Give one for all of them, or one for each.`,
  );
}

/** Takes what `append` was given, at the moment of the call. */
export function readAppended(input: unknown, { format, at, pinned, metadata, usage }: AppendOptions): Batch {
  const batch = readBatch(input, format);
  const { length } = batch.messages;
  const times = perMessage(at, "at", length, (time: Time | undefined) =>
    time === undefined ? undefined : toMilliseconds(time),
  );
  const notes = perMessage(
    metadata,
    "metadata",
    length,
    (one: object | undefined) => one && copyField(one, "metadata"),
  );
  const messages = batch.messages.map((message, index) => ({
    ...message,
    pinned: pinned || undefined,
    at: times[index],
    metadata: notes[index],
  }));
  return { ...batch, messages, usage: usage ? checkUsage(usage) : batch.usage && copyField(batch.usage, "usage") };
}

/** The last message of the request that gave the newest reply. `before` is the branch that `batch` is about to follow. */
async function findRequestEnd(before: Branch, { messages }: Batch): Promise<number> {
  const lastSeq = newestSeq(before.head);
  async function* newestFirst(): AsyncGenerator<Message> {
    for (const [at, { message, format, path }] of [...messages.entries()].reverse())
      yield readMessage(codecFor(format), message, lastSeq + at + 1, path);
    yield* before.messagesBack();
  }
  // The user may speak after the reply, in the same batch.
  async function* fromReply(): AsyncGenerator<Message> {
    let isFound = false;
    for await (const message of newestFirst()) {
      isFound ||= message.role === "assistant" || message.seq <= lastSeq;
      if (isFound) yield message;
    }
  }
  return (await lastReply(fromReply())).seqBefore;
}

/** Adds a batch, with its usage, after the draft's tip. */
async function addBatch(session: Session, draft: Draft, batch: Batch): Promise<Appended> {
  const before = new Branch(session.log, draft.head);
  addMessages(draft, batch.messages, await session.log.erasures(draft.head));
  if (batch.usage) await addUsage(session, draft, batch.usage, await findRequestEnd(before, batch));
  return { seq: draft.tip, version: draft.head.version };
}

function checkVersion({ id, version }: Head, ifVersion: number | undefined): void {
  if (ifVersion === undefined || ifVersion === version) return;
  throw new ThreadfoldError(
    "conflict",
    `The thread ${quoted(id)} is at version ${version}, not ${ifVersion}, so nothing was changed. Read what is new, and try again.`,
  );
}

/**
 * A key's record holds the seq that its append returned, and the version too where that was another number. Its name is
 * a hash, because no erasure can change a name.
 */
const keyName = ({ salt }: Head, key: string): string => `key-hash/${hashText(salt, storeKey(key))}`;

/** What the append with `key` returned, if its messages are still on `branch`. */
async function findKey(branch: Branch, key: string): Promise<Appended | undefined> {
  // A migration cannot list the keys of format 1, so they keep their plain names.
  const [hashed, plain] = await branch.log.texts([keyName(branch.head, key), `key/${storeKey(key)}`]);
  const text = hashed ?? plain;
  if (text === undefined) return undefined;
  const [, seq, version = seq] = /^(\d+)(?: (\d+))?$/.exec(text) ?? [];
  if (seq === undefined)
    throw new ThreadfoldError(
      "store_damaged",
      `The key ${quoted(key)} of the thread ${quoted(branch.log.id)} is damaged. Its messages were stored: do not append them again.`,
    );
  return (await branch.has(Number(seq))) ? { seq: Number(seq), version: Number(version) } : undefined;
}

/** Appends to the current branch, or with `requestSeq` to that of the request which ended there. */
export function append(
  session: Session,
  batch: Batch,
  { key, ifVersion }: AppendOptions,
  requestSeq?: number,
): Promise<Appended> {
  const { log } = session;
  return log.commit((draft) =>
    changeForRequest(log, draft, requestSeq ?? draft.tip, async () => {
      const earlier = key === undefined ? undefined : await findKey(new Branch(log, draft.head), key);
      if (earlier) return earlier;
      checkVersion(draft.head, ifVersion);
      const { seq, version } = await addBatch(session, draft, batch);
      if (key !== undefined && batch.messages.length > 0)
        draft.records.set(keyName(draft.head, key), seq === version ? `${seq}` : `${seq} ${version}`);
      return { seq, version };
    }),
  );
}

/** Stores the reply to the request that ended at `seq`, right after it. A later request may have brought it already. */
export async function appendReply(session: Session, batch: Batch, seq: number): Promise<void> {
  const { log } = session;
  await log.commit((draft) =>
    changeAt(log, draft, seq, async () => {
      const end = hashPaths({ salt: draft.head.salt }, draft.place.path, batch.messages).at(-1);
      const [stored] = end && !draft.place.branch ? await log.texts([pathName(end.hash)]) : [];
      if (!stored) await addBatch(session, draft, batch);
      else if (batch.usage) await addUsage(session, draft, batch.usage, seq);
    }),
  );
}

export function rewind(session: Session, seq: number, batch: Batch, ifVersion: number | undefined): Promise<Appended> {
  const { log } = session;
  return log.commit(async (draft) => {
    const { head } = draft;
    checkVersion(head, ifVersion);
    if (seq > newestSeq(head))
      throw new ThreadfoldError(
        "not_found",
        `The thread has no message #${seq}. Rewind to ${newestSeq(head)} or earlier.`,
      );
    const current = new Branch(log, head);
    const isGap = seq > 0 && (await isMissingFromCopy(current, seq));
    await rewindTo(log, draft, isGap ? ((await current.runs({ through: seq })).at(-1)?.[1] ?? 0) : seq);
    return addBatch(session, draft, batch);
  });
}
