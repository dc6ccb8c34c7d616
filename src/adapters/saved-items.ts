// Keeps a framework's own history (its "items") in a thread that a model wrapper may be writing to as well. The wrapper
// stores each message as it is sent to the model, and the framework saves its items later. Records never change, so
// saving adopts the messages that are already stored, and the next new message carries an outline of each item: the
// item without the long strings that its messages hold. The adopted messages keep their seqs, so the turn's handles and
// checkpoints stay valid. Newer outlines replace any that those messages had.

import { type JsonObject, objectOf } from "../core/json.js";
import { sum } from "../core/sum.js";
import type { Format } from "../formats/codec.js";
import {
  addForms,
  type Branch,
  fillIn,
  findUnknownForms,
  type Incoming,
  type MessageRecord,
  OUTLINES,
  readBatch,
} from "../log/index.js";
import { accessThread } from "../threads/internal.js";
import { hasErased, type StoredItem } from "./erased-items.js";

/** Adapters keep their state under this one key of a message's metadata, clear of the user's own. */
const readAdapterState = ({ metadata }: MessageRecord): JsonObject => objectOf(metadata?.threadfold);

/** The metadata of a message that a wrapper stored. The message is not part of any item until a save adopts it. */
export const UNSAVED: JsonObject = { threadfold: { unsaved: true } };

export const carriesItems = (record: MessageRecord): boolean => readAdapterState(record).items !== undefined;
export const isUnsaved = (record: MessageRecord): boolean => readAdapterState(record).unsaved === true;

/** An appended message, to be stored again in another place. */
export const copyAppended = ({ message, format, at, pinned, metadata }: MessageRecord): Incoming => ({
  message,
  format,
  at,
  pinned,
  metadata: { ...metadata, threadfold: { appended: true } },
  path: "message",
});

/** How one framework's items become messages. */
export interface ItemFormat {
  readonly format: Format;
  toMessages(item: JsonObject, index: number): Promise<readonly JsonObject[]>;
  /** The items for a message that was appended in some other way. */
  toItems(record: MessageRecord, branch: Branch): readonly JsonObject[];
  /** Whether `item` was made by `toItems` from a single appended message. */
  isAppended?(item: JsonObject): boolean;
  findOriginal?(item: JsonObject): MessageRecord | undefined;
}

/** A position between two items at which the log can be rewound: how many items and messages come before it. */
export interface Boundary {
  readonly items: number;
  readonly records: number;
  /** Messages of an unsaved turn come before it, so writing must not start here. */
  readonly followsUnsaved?: boolean;
}

export const START: Boundary = { items: 0, records: 0 };

export const messagesIn = (list: readonly { message: JsonObject }[]): JsonObject[] =>
  list.map(({ message }) => message);

export function readItems(branch: Branch, records: readonly MessageRecord[], itemFormat: ItemFormat) {
  const items: StoredItem[] = [];
  const boundaries = [START];
  let next = 0;
  const readOthers = (end: number): void => {
    for (const record of records.slice(next, Math.max(next, end))) {
      const followsUnsaved = isUnsaved(record) || boundaries.at(-1)?.followsUnsaved;
      for (const item of isUnsaved(record) ? [] : itemFormat.toItems(record, branch))
        items.push({ item, records: [], source: record, followsUnsaved });
      boundaries.push({ items: items.length, records: ++next, followsUnsaved });
    }
  };
  for (const [at, record] of records.entries()) {
    if (!carriesItems(record)) continue;
    const { data: outlines = [], error } = OUTLINES.safeParse(readAdapterState(record).items);
    const start = at + 1 - sum(outlines, ({ messages }) => messages);
    readOthers(start);
    while ((boundaries.at(-1)?.records ?? start) > start) boundaries.pop();
    const boundary = boundaries.at(-1);
    if (error || boundary?.records !== start) throw branch.log.damaged("message", record.seq, "damaged", error);
    [next, items.length] = [start, boundary.items];
    for (const outline of outlines) {
      const own = records.slice(next, next + outline.messages);
      items.push({ item: fillIn(outline, messagesIn(own)), records: own });
      next += outline.messages;
    }
    next = at + 1;
    boundaries.push({ items: items.length, records: next });
  }
  readOthers(records.findLastIndex((record) => !isUnsaved(record)) + 1);
  return { items, boundaries };
}

/**
 * Reads the branch with its original system message. A later request may have replaced that message, but the
 * replacement is not an item.
 */
export const readAsSaved = async (branch: Branch, after = 0): Promise<MessageRecord[]> =>
  branch.at({ ...branch.place, prompts: undefined }).read(await branch.seqs({ after }));

/**
 * An erased item seldom converts back to exactly the stored messages. Returns the path hashes by which to recognise the
 * messages that it does convert to.
 */
async function findErasedForms(
  branch: Branch,
  records: readonly MessageRecord[],
  items: readonly StoredItem[],
  itemFormat: ItemFormat,
) {
  const forms = [];
  for (const [index, one] of items.entries()) {
    // An item that cannot be converted can still be shown.
    const written =
      hasErased(one) && !itemFormat.isAppended?.(one.item)
        ? await writeItem(one.item, index, itemFormat).catch(() => undefined)
        : undefined;
    if (written?.messages.length !== one.records.length) continue;
    forms.push(...one.records.map((record, at) => ({ record, spelling: written.messages[at] ?? record })));
  }
  return findUnknownForms(branch, records, forms);
}

export function loadItems<Item>(thread: unknown, itemFormat: ItemFormat): Promise<Item[]>;
export async function loadItems(thread: unknown, itemFormat: ItemFormat): Promise<unknown[]> {
  const access = accessThread(thread);
  const { items, paths } = await access.read(async (branch) => {
    const records = await readAsSaved(branch);
    const { items } = readItems(branch, records, itemFormat);
    return { items, paths: branch.head.epoch > 0 ? await findErasedForms(branch, records, items, itemFormat) : {} };
  });
  // The caller is about to send them. This writes once after an erasure.
  if (Object.keys(paths).length > 0) await access.write((draft, branch) => addForms(branch, draft, paths));
  return items.map(({ item }) => item);
}

export interface Written {
  readonly item: JsonObject;
  readonly messages: readonly Incoming[];
}

export async function writeItem(item: JsonObject, index: number, itemFormat: ItemFormat): Promise<Written> {
  const original = itemFormat.findOriginal?.(item);
  if (original) return { item, messages: [copyAppended(original)] };
  return { item, messages: readBatch(await itemFormat.toMessages(item, index), itemFormat.format).messages };
}
