// A framework's own history, kept in a thread that a model's wrapper may be writing to as well.
//
// The wrapper stores each message as the model is sent it, and the framework saves its items later. Records never
// change, so saving adopts the messages that are already there, and the next new one carries the outlines of their items.
// That keeps their seqs, and so the handles and checkpoints of the turn. Its outlines replace any that those messages had.

import { ERASED } from "../core/erase-text.js";
import { type JsonObject, objectOf, stringsIn } from "../core/json.js";
import { sum } from "../core/sum.js";
import type { Format } from "../formats/codec.js";
import {
  addMessages,
  type Branch,
  branchAt,
  EMPTY_PATH,
  encode,
  eraseAlike,
  fillIn,
  findSharedPath,
  hashPaths,
  type Incoming,
  type MessageRecord,
  makeOutline,
  OUTLINES,
  type Outline,
  readBatch,
  replacePrompts,
  rewindTo,
} from "../log/index.js";
import { accessThread } from "../threads/internal.js";

/** Adapters keep their state under this one key of a message's metadata, clear of the user's own. */
const stateOf = ({ metadata }: MessageRecord): JsonObject => objectOf(metadata?.threadfold);

/** The metadata of a message that a wrapper stored. It is no item until one adopts it. */
export const UNSAVED: JsonObject = { threadfold: { unsaved: true } };

export const carriesItems = (record: MessageRecord): boolean => stateOf(record).items !== undefined;
export const isUnsaved = (record: MessageRecord): boolean => stateOf(record).unsaved === true;

/** How one framework's items become messages. */
export interface ItemFormat {
  readonly format: Format;
  toMessages(item: JsonObject, index: number): Promise<readonly JsonObject[]>;
  /** The items for a message that was appended in some other way. */
  toItems(record: MessageRecord, branch: Branch): readonly JsonObject[];
}

/** A point at which the log can be cut: how many items and messages stand before it. */
interface Seam {
  readonly items: number;
  readonly records: number;
}

const START: Seam = { items: 0, records: 0 };

function readItems(branch: Branch, records: readonly MessageRecord[], itemFormat: ItemFormat) {
  const items: JsonObject[] = [];
  const seams = [START];
  let next = 0;
  const readOthers = (end: number): void => {
    for (const record of records.slice(next, Math.max(next, end))) {
      if (!isUnsaved(record)) items.push(...itemFormat.toItems(record, branch));
      seams.push({ items: items.length, records: ++next });
    }
  };
  for (const [at, record] of records.entries()) {
    if (!carriesItems(record)) continue;
    const { data: outlines = [], error } = OUTLINES.safeParse(stateOf(record).items);
    const start = at + 1 - sum(outlines, ({ messages }) => messages);
    readOthers(start);
    while ((seams.at(-1)?.records ?? start) > start) seams.pop();
    const seam = seams.at(-1);
    if (error || seam?.records !== start) throw branch.log.damaged("message", record.seq, "damaged", error);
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

/** A request may have changed the opening system message, and that is no item. */
const readAsSaved = async (branch: Branch, after = 0): Promise<MessageRecord[]> =>
  branch.at({ ...branch.place, prompts: undefined }).read(await branch.seqs({ after }));

export function loadItems<Item>(thread: unknown, itemFormat: ItemFormat): Promise<Item[]>;
export function loadItems(thread: unknown, itemFormat: ItemFormat): Promise<unknown[]> {
  return accessThread(thread).read(async (branch) => readItems(branch, await readAsSaved(branch), itemFormat).items);
}

interface Written {
  readonly item: JsonObject;
  readonly messages: readonly Incoming[];
}

const writeItem = async (item: JsonObject, index: number, itemFormat: ItemFormat): Promise<Written> => ({
  item,
  messages: readBatch(await itemFormat.toMessages(item, index), itemFormat.format).messages,
});

/** The branch with the longest start of `messages` that the thread has after `before`. */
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
  // Another copy of the same messages would carry other outlines.
  const seq = before.at(-1)?.seq ?? 0;
  return seq === 0 || (await found.has(seq)) ? found : branchAt(current, seq);
}

/** `items` without anything that has been erased from the thread, which a client may still have. */
async function withoutErased(
  current: Branch,
  items: readonly JsonObject[],
  saved: readonly JsonObject[],
  savedRecords: readonly MessageRecord[],
  itemFormat: ItemFormat,
): Promise<JsonObject[]> {
  const written = await Promise.all(items.map((item, index) => writeItem(item, index, itemFormat)));
  const stored = await (
    await findStored(
      current,
      [],
      written.flatMap(({ messages }) => messages),
    )
  ).records();
  const hashes = new Set(savedRecords.map(({ hash }) => hash));
  const savedById = new Map(saved.map((item) => [item.id, item]));
  let next = 0;
  return written.map(({ item, messages }) => {
    const records = stored.slice(next, next + messages.length);
    next += messages.length;
    const isSaved = records.length === messages.length && records.every(({ hash }) => hashes.has(hash));
    const same = isSaved && item.id !== undefined ? savedById.get(item.id) : undefined;
    // What was erased may have been in a field that no message has, and then only the saved item shows it.
    if (same && encode(same).includes(ERASED) && stringsIn(same).length === stringsIn(item).length) return same;
    if (!records.some(({ erased }) => erased)) return item;
    const given = messages.slice(0, records.length).map(({ message }) => message);
    return eraseAlike(
      item,
      given,
      records.map(({ message }) => message),
    );
  });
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
  itemFormat: ItemFormat,
): Promise<{ seam: Seam; written: Written[] }> {
  for (const seam of seams.toReversed()) {
    const written = await Promise.all(
      items.slice(seam.items).map((item, at) => writeItem(item, seam.items + at, itemFormat)),
    );
    if (written.length === 0 || written.some(({ messages }) => messages.length > 0)) return { seam, written };
  }
  const { messages } = readBatch({ role: "assistant", content: [] }, itemFormat.format);
  return { seam: START, written: items.map((item, at) => ({ item, messages: at === 0 ? messages : [] })) };
}

/** Replaces the items with what `change` makes of them, in one atomic step. It rewinds to the first difference. */
export async function changeItems(
  thread: unknown,
  itemFormat: ItemFormat,
  change: (items: readonly JsonObject[]) => readonly JsonObject[],
): Promise<void> {
  await accessThread(thread).write(async (draft, current) => {
    const { log, head } = current;
    const records = await readAsSaved(current);
    const { items: old, seams } = readItems(current, records, itemFormat);
    const items = head.epoch > 0 ? await withoutErased(current, change(old), old, records, itemFormat) : change(old);
    const differs = old.findIndex((item, at) => item !== items[at] && encode(item) !== encode(items[at] ?? {}));
    if (differs < 0 && items.length === old.length && items.length > 0) return;

    const shared = differs < 0 ? old.length : differs;
    const { seam, written } = await writeFrom(
      seams.filter((one) => one.items <= shared),
      items,
      itemFormat,
    );
    const messages = written.flatMap((one) => one.messages);
    // The last message must be new, because it carries the outlines.
    const stored = await findStored(current, records.slice(0, seam.records), messages.slice(0, -1));
    const adopted = await readAsSaved(stored, records[seam.records - 1]?.seq);
    await rewindTo(log, draft, stored.tip);
    if (seam.records === 0) await replacePrompts(log, draft, messages);
    addMessages(draft, withOutlines(written, adopted), await log.erasures(head));
  });
}
