import { ThreadfoldError } from "../../core/errors.js";
import { isList } from "../../core/json.js";
import type { Message } from "../../core/message.js";
import { plural, quoted } from "../../core/text.js";
import { codecFor } from "../../formats/codecs.js";
import { readMessage } from "../../formats/request.js";
import { storeKey } from "../../stores/store-key.js";
import { copyField } from "../fields.js";
import { lastLiveSeq } from "../log/branch.js";
import type { Draft } from "../log/draft.js";
import { lastReply } from "../log/last-reply.js";
import { messagesBack } from "../log/reading.js";
import { type Head, versionOf } from "../log/records.js";
import { type AppendOptions, type Time, timeOf } from "../options.js";
import type { Session } from "../sessions.js";
import { addMessages, checkVersion } from "./add-messages.js";
import { type Batch, readBatch } from "./batch.js";
import { rewindTo } from "./rewind.js";
import { checkUsage, noteUsage } from "./usage.js";

export interface Appended {
  /** Of the last message that was appended. With none, of the thread's last live message. */
  readonly seq: number;
  /** How many messages the thread has ever taken. */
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
export function batchOf(input: unknown, { format, at, pinned, metadata, usage }: AppendOptions): Batch {
  const batch = readBatch(input, format);
  const { length } = batch.messages;
  const times = perMessage(at, "at", length, (time: Time | undefined) =>
    time === undefined ? undefined : timeOf(time),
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
  return { messages, usage: usage ? checkUsage(usage) : batch.usage && copyField(batch.usage, "usage") };
}

/** The last message of the request that gave the newest reply. `before` is the head from before `batch` and any rewind. */
async function requestEnd({ log }: Session, before: Head, { messages }: Batch, keep?: number): Promise<number> {
  async function* newestFirst(): AsyncGenerator<Message> {
    for (const [at, { message, format, path }] of [...messages.entries()].reverse())
      yield readMessage(codecFor(format), message, versionOf(before) + at + 1, path);
    yield* messagesBack(log, before, keep);
  }
  // The user may speak after the reply, in the same batch.
  async function* fromReply(): AsyncGenerator<Message> {
    let isFound = false;
    for await (const message of newestFirst()) {
      isFound ||= message.role === "assistant" || message.seq <= versionOf(before);
      if (isFound) yield message;
    }
  }
  return (await lastReply(fromReply())).seqBefore;
}

/** Adds a batch with its usage. With `keep`, it first rewinds to that seq. */
export async function addBatch(session: Session, draft: Draft, batch: Batch, keep?: number): Promise<void> {
  const before = draft.head;
  if (keep !== undefined) await rewindTo(session.log, draft, keep);
  addMessages(draft, batch.messages);
  if (batch.usage) await noteUsage(session, draft, batch.usage, await requestEnd(session, before, batch, keep));
}

export async function appended({ log }: Session, head: Head): Promise<Appended> {
  return { seq: await lastLiveSeq(log, head), version: versionOf(head) };
}

export async function append(session: Session, batch: Batch, { key, ifVersion }: AppendOptions): Promise<Appended> {
  const name = key === undefined ? undefined : `key/${storeKey(key)}`;
  let earlier: string | undefined;
  const head = await session.log.commit(async (draft) => {
    [earlier] = name ? await session.log.texts([name]) : [];
    if (earlier !== undefined) return;
    checkVersion(draft.head, ifVersion);
    await addBatch(session, draft, batch);
    if (name && batch.messages.length > 0) draft.records.set(name, String(versionOf(draft.head)));
  });
  if (earlier === undefined) return appended(session, head);
  if (/^\d+$/.test(earlier)) return { seq: Number(earlier), version: Number(earlier) };
  throw new ThreadfoldError(
    "store_damaged",
    `The key ${quoted(key ?? "")} of the thread ${quoted(head.id)} is damaged. Its messages were stored: do not append them again.`,
  );
}
