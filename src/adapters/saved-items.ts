// A framework's own history, kept in a thread that a model's wrapper may be writing to as well.
//
// The wrapper stores each message as the model is sent it, and the framework saves its items later. Records never
// change, so saving adopts the messages that are already there, and the next new one carries the outlines of their items.
// That keeps their seqs, and so the handles and checkpoints of the turn. Its outlines replace any that those messages had.
import * as z from "zod";
import { type JsonObject, objectOf } from "../core/json.js";
import { sum } from "../core/sum.js";
import type { Format } from "../formats/codec.js";
import { liveRecords } from "../threads/log/branch.js";
import { encode } from "../threads/log/encoding.js";
import type { Log } from "../threads/log/log.js";
import type { MessageRecord } from "../threads/log/records.js";
import { StoredThread } from "../threads/stored-thread.js";
import { addMessages } from "../threads/writes/add-messages.js";
import { chainOf, type Incoming, readBatch } from "../threads/writes/batch.js";
import { rewindTo } from "../threads/writes/rewind.js";
import { fillIn, OUTLINE, outlineOf } from "./outline.js";

/** Adapters keep their state under this one key of a message's metadata, clear of the user's own. */
const stateOf = ({ metadata }: MessageRecord): JsonObject => objectOf(metadata?.threadfold);

/** The `items` of a message that ends a run of items. Each takes `messages` of those that lead up to it. */
const SAVED = z.array(OUTLINE.extend({ messages: z.int().min(0) }));

/** The metadata of a message that a wrapper stored. It is no item until one adopts it. */
export const UNSAVED: JsonObject = { threadfold: { unsaved: true } };

export const carriesItems = (record: MessageRecord): boolean => stateOf(record).items !== undefined;
export const isUnsaved = (record: MessageRecord): boolean => stateOf(record).unsaved === true;

/** How one framework's items become messages. */
export interface Shelf {
  readonly format: Format;
  toMessages(item: JsonObject, index: number): Promise<readonly JsonObject[]>;
  /** The items for a message that was appended in some other way. */
  toItems(record: MessageRecord, log: Log): readonly JsonObject[];
}

/** A point at which the log can be cut: how many items and live messages stand before it. */
interface Seam {
  readonly items: number;
  readonly records: number;
}

const START: Seam = { items: 0, records: 0 };

function readItems(log: Log, records: readonly MessageRecord[], shelf: Shelf) {
  const items: JsonObject[] = [];
  const seams = [START];
  let next = 0;
  const readOthers = (end: number): void => {
    for (const record of records.slice(next, Math.max(next, end))) {
      if (!isUnsaved(record)) items.push(...shelf.toItems(record, log));
      seams.push({ items: items.length, records: ++next });
    }
  };
  for (const [at, record] of records.entries()) {
    if (!carriesItems(record)) continue;
    const { data: outlines = [], error } = SAVED.safeParse(stateOf(record).items);
    const start = at + 1 - sum(outlines, ({ messages }) => messages);
    readOthers(start);
    while ((seams.at(-1)?.records ?? start) > start) seams.pop();
    const seam = seams.at(-1);
    if (error || seam?.records !== start) throw log.damaged("message", record.seq, "damaged", error);
    [next, items.length] = [start, seam.items];
    for (const outline of outlines) {
      const messages = records.slice(next, next + outline.messages).map(({ message }) => message);
      items.push(fillIn(outline, messages));
      next += outline.messages;
    }
    next = at + 1;
    seams.push({ items: items.length, records: next });
  }
  readOthers(records.findLastIndex((record) => !isUnsaved(record)) + 1);
  return { items, seams };
}

export function loadItems<Item>(thread: unknown, shelf: Shelf): Promise<Item[]>;
export function loadItems(thread: unknown, shelf: Shelf): Promise<unknown[]> {
  return StoredThread.reading(thread, async (log, head) => readItems(log, await liveRecords(log, head), shelf).items);
}

interface Written {
  readonly item: JsonObject;
  readonly messages: readonly Incoming[];
}

/** How many of `records` are the first of `messages` already. The last must be new, because it carries the outlines. */
function countAdopted(records: readonly MessageRecord[], messages: readonly Incoming[], before: string): number {
  let chain = before;
  const differs = messages.slice(0, -1).findIndex(({ message, format }, at) => {
    chain = chainOf(chain, message, format);
    return records[at]?.chain !== chain;
  });
  return differs < 0 ? Math.max(0, messages.length - 1) : differs;
}

/** The messages of `written` that come after `adopted`. The last of each item carries the outlines so far. */
function withOutlines(written: readonly Written[], adopted: readonly MessageRecord[]): Incoming[] {
  const all = written.flatMap(({ messages }) => messages);
  const carried = new Map<number, z.infer<typeof SAVED>>();
  const ends: number[] = [];
  for (const { messages } of written) ends.push((ends.at(-1) ?? 0) + messages.length);
  const firstCarrier = ends.find((end) => end > adopted.length) ?? 0;
  for (const [at, { item, messages }] of written.entries()) {
    const end = ends[at] ?? 0;
    const stored = messages.map(({ message }, index) => adopted[end - messages.length + index]?.message ?? message);
    const outlines = carried.get(Math.max(end, firstCarrier)) ?? [];
    outlines.push({ ...outlineOf(item, stored), messages: messages.length });
    carried.set(Math.max(end, firstCarrier), outlines);
  }
  return all
    .map((message, at) => ({
      ...message,
      metadata: carried.has(at + 1) ? { threadfold: { items: carried.get(at + 1) } } : undefined,
    }))
    .slice(adopted.length);
}

/**
 * Writes out `items` from the last of `seams`. Those that give no message, such as an empty reply, need another's to
 * carry them, so it goes back until there is one, and at the start it makes one up.
 */
async function writeFrom(
  seams: readonly Seam[],
  items: readonly JsonObject[],
  shelf: Shelf,
): Promise<{ seam: Seam; written: Written[] }> {
  const write = async (item: JsonObject, index: number): Promise<Written> => ({
    item,
    messages: readBatch(await shelf.toMessages(item, index), shelf.format).messages,
  });
  for (const seam of seams.toReversed()) {
    const written = await Promise.all(items.slice(seam.items).map((item, at) => write(item, seam.items + at)));
    if (written.length === 0 || written.some(({ messages }) => messages.length > 0)) return { seam, written };
  }
  const { messages } = readBatch({ role: "assistant", content: [] }, shelf.format);
  return { seam: START, written: items.map((item, at) => ({ item, messages: at === 0 ? messages : [] })) };
}

/** Replaces the items with what `change` makes of them, in one atomic step. It rewinds to the first difference. */
export async function changeItems(
  thread: unknown,
  shelf: Shelf,
  change: (items: readonly JsonObject[]) => readonly JsonObject[],
): Promise<void> {
  await StoredThread.within(thread, ({ log }) =>
    log.commit(async (draft) => {
      const records = await liveRecords(log, draft.head);
      const { items: old, seams } = readItems(log, records, shelf);
      const items = change(old);
      const differs = old.findIndex((item, at) => item !== items[at] && encode(item) !== encode(items[at] ?? {}));
      if (differs < 0 && items.length === old.length && items.length > 0) return;

      const shared = differs < 0 ? old.length : differs;
      const { seam, written } = await writeFrom(
        seams.filter((one) => one.items <= shared),
        items,
        shelf,
      );
      const later = records.slice(seam.records);
      const messages = written.flatMap((one) => one.messages);
      const adopted = countAdopted(later, messages, records[seam.records - 1]?.chain ?? "");
      await rewindTo(log, draft, records[seam.records + adopted - 1]?.seq ?? 0);
      addMessages(draft, withOutlines(written, later.slice(0, adopted)));
    }),
  );
}
