import { ThreadfoldError } from "../../core/errors.js";
import { isList, listOf, objectOf } from "../../core/json.js";
import type { Message } from "../../core/message.js";
import { plural, quoted } from "../../core/text.js";
import { type Time, toMilliseconds } from "../../core/time.js";
import { sameValue } from "../../core/values.js";
import { codecFor } from "../../formats/codecs.js";
import { readMessage } from "../../formats/request.js";
import { addMessages } from "../../log/add-messages.js";
import { Branch } from "../../log/branch.js";
import { copyField } from "../../log/check-fields.js";
import type { Draft } from "../../log/draft.js";
import { type Batch, readBatch } from "../../log/incoming.js";
import { lastReply } from "../../log/last-reply.js";
import { hashPaths, hashText, pathName } from "../../log/path-hash.js";
import { rewindTo, savePlace } from "../../log/places.js";
import { type Head, newestSeq, type SavedPlace } from "../../log/records.js";
import { changeAfterRequest, changeAtRequest, type RequestId } from "../../log/setups.js";
import { storeKey } from "../../stores/store-key.js";
import type { AppendOptions } from "../options.js";
import type { Session } from "../sessions.js";
import { withLastStamp, withStamp } from "./stamp-reply.js";
import { addUsage, checkUsage } from "./usage.js";

export interface Appended {
  /** The seq of the last message that was appended, or of the branch's last message if none was. */
  readonly seq: number;
  /**
   * The thread's version, for `ifVersion`. It rises with each message, and with each rewind or restore that adds no
   * message.
   */
  readonly version: number;
}

/** An option that is one value for all of `count` messages, or an array with one for each. */
function perMessage<T, U>(given: T | readonly T[], name: string, count: number, take: (one: T) => U): U[] {
  if (!isList(given)) return Array<U>(count).fill(take(given));
  if (given.length === count) return given.map(take);
  throw new ThreadfoldError(
    "invalid_config",
    `${name} has ${plural(given.length, "item")} for ${plural(count, "message")}. Pass a single value for all of the messages, or an array with one item for each.`,
  );
}

/** Names the usual mistakes with an SDK's reply, which would otherwise be reported as a message with no role. */
function checkIsFinished(item: unknown): void {
  if (typeof item !== "object" || item === null) return;
  const { delta, message } = objectOf(listOf(objectOf(item).choices)[0]);
  if (Symbol.asyncIterator in item || (delta && !message))
    throw new ThreadfoldError(
      "invalid_input",
      "A thread stores whole messages, not a stream or its chunks. Append the finished reply, such as the result of stream.finalChatCompletion() or stream.finalMessage().",
    );
  if ("then" in item && typeof item.then === "function")
    throw new ThreadfoldError("invalid_input", "The message is a promise. Await it, and append its result.");
}

/** Copies and checks the arguments of `append` at the moment of the call, because the caller may change them later. */
export function readAppended(input: unknown, { format, at, pinned, metadata, usage }: AppendOptions): Batch {
  for (const item of isList(input) ? input : [input]) checkIsFinished(item);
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

/**
 * The last message of the request that gave the newest reply. `before` is the branch that `batch` is about to follow.
 */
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
export async function addBatch(session: Session, draft: Draft, batch: Batch, request?: RequestId): Promise<Appended> {
  const before = new Branch(session.log, draft.head);
  const stamped = request
    ? withStamp(batch.messages, request.stamp)
    : await withLastStamp(session, before, batch.messages);
  addMessages(draft, stamped, await session.log.erasures(draft.head));
  if (batch.usage) await addUsage(session, draft, batch.usage, await findRequestEnd(before, batch));
  return { seq: draft.tip, version: draft.head.version };
}

export function checkVersion({ id, version }: Head, ifVersion: number | undefined): void {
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

/**
 * If this reply is already stored after its request, returns its last seq. That happens when a later request's history
 * included it, or it was appended before.
 */
async function findStoredReply(
  { log }: Session,
  { head, tip, place }: Draft,
  { seq }: RequestId,
  { messages }: Batch,
): Promise<number | undefined> {
  if ((seq === tip && place.branch) || seq === 0) return undefined;
  const { hash } = await log.readOne("message", seq);
  const end = hashPaths({ salt: head.salt }, { hash, count: 1, promptLength: 0 }, messages).at(-1);
  const [stored] = end ? await log.texts([pathName(end.hash)]) : [];
  return stored ? Number(stored) : undefined;
}

/** Adds the usage of `request` to its reply, which is at the draft's tip. */
async function addUsageToStoredReply(
  session: Session,
  draft: Draft,
  { seq }: RequestId,
  { usage }: Batch,
): Promise<Appended> {
  if (usage) await addUsage(session, draft, usage, seq);
  return { seq: draft.tip, version: draft.head.version };
}

/** Appends to the current branch, or to that of the `request` which `batch` answers. */
export function append(
  session: Session,
  batch: Batch,
  { key, ifVersion }: AppendOptions,
  request?: RequestId,
): Promise<Appended> {
  const { log } = session;
  // A message that is already stored cannot be given a pin, metadata or a time.
  const isBare = batch.messages.every(({ pinned, metadata, at }) => !pinned && !metadata && at === undefined);
  return log.commit(async (draft) => {
    // On the current branch, an append always adds.
    const storedSeq =
      request && isBare && request.seq !== draft.tip
        ? await findStoredReply(session, draft, request, batch)
        : undefined;
    const change = async ({ updates }: SavedPlace): Promise<Appended> => {
      const earlier = key === undefined ? undefined : await findKey(new Branch(log, draft.head), key);
      if (earlier) return earlier;
      checkVersion(draft.head, ifVersion);
      // Another reply to the same history then goes beside this one, and not after it.
      if (request && !storedSeq) savePlace(draft, { updates, lastSeq: newestSeq(draft.head) + batch.messages.length });
      const { seq, version } = await (request && storedSeq
        ? addUsageToStoredReply(session, draft, request, batch)
        : addBatch(session, draft, batch, request));
      if (key !== undefined && batch.messages.length > 0)
        draft.records.set(keyName(draft.head, key), seq === version ? `${seq}` : `${seq} ${version}`);
      return { seq, version };
    };
    return storedSeq
      ? changeAtRequest(log, draft, { ...request, seq: storedSeq }, change)
      : changeAfterRequest(log, draft, request, change);
  });
}

/** Stores the reply to `request` right after it, whatever has been appended since. */
export async function appendReply(session: Session, batch: Batch, request: RequestId): Promise<void> {
  const { log } = session;
  await log.commit(async (draft) => {
    let storedSeq = await findStoredReply(session, draft, request, batch);
    if (storedSeq && request.seq === draft.tip) {
      // It was regenerated, and the current branch must end with it. A copy with other metadata is not the same
      // message.
      const { metadata } = await log.readOne("message", storedSeq);
      if (sameValue(metadata, batch.messages.at(-1)?.metadata)) await rewindTo(log, draft, storedSeq);
      else storedSeq = undefined;
    }
    await changeAtRequest(log, draft, { ...request, seq: storedSeq ?? request.seq }, () =>
      storedSeq ? addUsageToStoredReply(session, draft, request, batch) : addBatch(session, draft, batch, request),
    );
  });
}
