// Saves a framework's items over those that a thread has. saved-items.ts says how they are kept.
import type { JsonObject } from "../core/json.js";
import { sameValue } from "../core/values.js";
import {
  addMessages,
  type Branch,
  branchAt,
  type Draft,
  EMPTY_PATH,
  encode,
  findSharedPath,
  hashPaths,
  type Incoming,
  type MessageRecord,
  makeOutline,
  type Outline,
  readBatch,
  replacePrompts,
  rewindTo,
  unlistBranch,
} from "../log/index.js";
import { accessThread } from "../threads/internal.js";
import { hasErased, type StoredItem, withoutErased } from "./erased-items.js";

import {
  type Boundary,
  type ItemFormat,
  isUnsaved,
  messagesIn,
  readAsSaved,
  readItems,
  START,
  type Written,
  writeItem,
} from "./saved-items.js";

/** Returns the branch with the longest prefix of `messages` that the thread has stored after `before`. */
async function findStored(
  current: Branch,
  before: readonly MessageRecord[],
  messages: readonly Incoming[],
): Promise<Branch> {
  const { log, head, place } = current;
  const known = before.map(({ hash }, at) => ({
    hash,
    count: at + 1,
    promptLength: Math.min(at + 1, place.path.promptLength),
  }));
  const paths = hashPaths(
    { salt: head.salt, erasures: await log.erasures(head) },
    known.at(-1) ?? EMPTY_PATH,
    messages,
  );
  const found = await branchAt(current, (await findSharedPath(current, [...known, ...paths])).seq);
  // Another stored copy of the same messages would carry different outlines, so stay on the path of `before`.
  const seq = before.at(-1)?.seq ?? 0;
  return seq === 0 || (await found.has(seq)) ? found : branchAt(current, seq);
}

/**
 * Returns `given` with erased content removed, and a format that converts those items to the messages that are already
 * stored.
 */
async function recogniseErased(
  current: Branch,
  given: readonly JsonObject[],
  saved: readonly StoredItem[],
  itemFormat: ItemFormat,
): Promise<[items: readonly JsonObject[], ItemFormat]> {
  if (current.head.epoch === 0) return [given, itemFormat];
  const known = new Map(saved.filter(hasErased).map(({ item, records }) => [item, messagesIn(records)]));
  const toMessages: ItemFormat["toMessages"] = async (item, at) => known.get(item) ?? itemFormat.toMessages(item, at);
  const format = { ...itemFormat, toMessages };
  const written = await Promise.all(given.map((item, index) => writeItem(item, index, format)));
  const all = written.flatMap(({ messages }) => messages);
  const stored = await readAsSaved(await findStored(current, [], all));
  const items = written.map(({ item, messages }, index) => {
    const records = stored.splice(0, messages.length);
    if (itemFormat.findOriginal?.(item)) return item;
    const clean = withoutErased({ item, records }, messagesIn(messages), saved[index]);
    known.set(clean, messagesIn(messages.map((one, at) => (records[at]?.erased ? records[at] : one))));
    return clean;
  });
  return [items, format];
}

/** The messages of `written` that come after `adopted`. The last of each item carries the outlines so far. */
function withOutlines(written: readonly Written[], adopted: readonly MessageRecord[]): Incoming[] {
  const all = written.flatMap(({ messages }) => messages);
  const carried = new Map<number, (Outline & { messages: number })[]>();
  const ends: number[] = [];
  for (const { messages } of written) ends.push((ends.at(-1) ?? 0) + messages.length);
  const firstCarrier = ends.find((end) => end > adopted.length) ?? 0;
  for (const [at, { item, messages }] of written.entries()) {
    const end = ends[at] ?? 0;
    const stored = messages.map(({ message }, index) => adopted[end - messages.length + index]?.message ?? message);
    const outlines = carried.get(Math.max(end, firstCarrier)) ?? [];
    outlines.push({ ...makeOutline(item, stored), messages: messages.length });
    carried.set(Math.max(end, firstCarrier), outlines);
  }
  return all
    .map((message, at) => ({
      ...message,
      metadata: carried.has(at + 1) ? { ...message.metadata, threadfold: { items: carried.get(at + 1) } } : undefined,
    }))
    .slice(adopted.length);
}

/**
 * Converts `items` to messages, starting from the last boundary. An item that converts to no message, such as an empty
 * reply, must be carried by another item's message. So this steps back through the boundaries until there is one, and
 * as a last resort adds an empty message.
 */
async function writeFrom(
  boundaries: readonly Boundary[],
  items: readonly JsonObject[],
  itemFormat: ItemFormat,
): Promise<{ boundary: Boundary; written: Written[] }> {
  for (const boundary of boundaries.toReversed()) {
    const written = await Promise.all(
      items.slice(boundary.items).map((item, at) => writeItem(item, boundary.items + at, itemFormat)),
    );
    if (written.length === 0 || written.some(({ messages }) => messages.length > 0)) return { boundary, written };
  }
  const { messages } = readBatch({ role: "assistant", content: [] }, itemFormat.format);
  return { boundary: START, written: items.map((item, at) => ({ item, messages: at === 0 ? messages : [] })) };
}

/**
 * If the model wrapper stored a reply after `seq` on any of `branches`, returns the stamp of the request that it
 * answered.
 */
async function findRequestAfter(seq: number, branches: readonly Branch[]): Promise<MessageRecord["request"]> {
  for (const branch of branches) {
    const [next] = await branch.readWithoutPieces(await branch.seqs({ after: seq }, 1));
    if (next?.parent === seq && next.request) return next.request;
  }
  return undefined;
}

/** One attempt to change the items. It is retried whenever another writer commits first. */
export interface Saving {
  readonly stored: readonly StoredItem[];
  readonly draft: Draft;
  readonly current: Branch;
  /** The seq of the last message of `items`, if the thread has them all on one of its branches. */
  findSeq(items: readonly JsonObject[]): Promise<number | undefined>;
}

/**
 * Returns a format that writes an appended message exactly as it was appended. It then keeps its seq, or at least its
 * time, pin and metadata.
 */
function keepingAppended(itemFormat: ItemFormat, stored: readonly StoredItem[]): ItemFormat {
  const appended = stored.filter(({ item }) => itemFormat.isAppended?.(item));
  const findOriginal = (item: JsonObject) => {
    const found = appended.find((one) => one.item === item || (one.item.id === item.id && sameValue(one.item, item)));
    return found?.source ?? found?.records[0];
  };
  return { ...itemFormat, findOriginal };
}

/** Replaces the items with what `change` makes of them, in one atomic step. It rewinds to the first difference. */
export async function changeItems(
  thread: unknown,
  givenFormat: ItemFormat,
  change: (saving: Saving) => readonly JsonObject[] | Promise<readonly JsonObject[]>,
): Promise<void> {
  await accessThread(thread).write(async (draft, current) => {
    const { log, head } = current;
    const records = await readAsSaved(current);
    const { items: saved, boundaries } = readItems(current, records, givenFormat);
    const old = saved.map(({ item }) => item);
    const format = keepingAppended(givenFormat, saved);
    const findSeq = async (some: readonly JsonObject[]) => {
      const all = (await Promise.all(some.map((item, at) => writeItem(item, at, format)))).flatMap(
        (one) => one.messages,
      );
      const found = await findStored(current, [], all);
      return found.count === all.length ? found.tip : undefined;
    };
    const changed = await change({ stored: saved, draft, current, findSeq });
    const [items, itemFormat] = await recogniseErased(current, changed, saved, format);
    const differs = old.findIndex((item, at) => item !== items[at] && encode(item) !== encode(items[at] ?? {}));
    if (differs < 0 && items.length === old.length && items.length > 0) return;

    const shared = differs < 0 ? old.length : differs;
    const { boundary, written } = await writeFrom(
      boundaries.filter((one) => one.items <= shared && !one.followsUnsaved),
      items,
      itemFormat,
    );
    const messages = written.flatMap((one) => one.messages);
    const before = records.slice(0, boundary.records);
    // The last message must be new, because it carries the outlines.
    const stored = await findStored(current, before, messages.slice(0, -1));
    const adopted = await readAsSaved(stored, records[boundary.records - 1]?.seq);
    await rewindTo(log, draft, stored.tip);
    // The wrapper's copy of that message is left behind, and must not be listed as a branch.
    const copy = await findStored(current, before, messages);
    if (copy.count > stored.count && isUnsaved(await log.readOne("message", copy.tip))) unlistBranch(draft, copy);
    if (boundary.records === 0) await replacePrompts(log, draft, messages);
    const request = await findRequestAfter(stored.tip, [copy, current]);
    const added = withOutlines(written, adopted).map((one, at) => (at === 0 ? { ...one, request } : one));
    addMessages(draft, added, await log.erasures(head));
  });
}
