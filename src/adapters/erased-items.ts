// A framework's items after an erasure. A client may hold them as they were, or as they are loaded now, and sends
// either.
import { ERASED, mapFields } from "../core/erase-text.js";
import { isList, isObject, type JsonObject, scalarText } from "../core/json.js";
import { encode, eraseMatching, type MessageRecord } from "../log/index.js";

/** An item, with the stored messages that it was saved as. An item made from an appended message has no `records`. */
export interface StoredItem {
  readonly item: JsonObject;
  readonly records: readonly MessageRecord[];
  /** The appended message that it was made from. */
  readonly source?: MessageRecord;
  /** It was appended during a turn that has not been saved yet. */
  readonly followsUnsaved?: boolean;
}

export const hasErased = ({ records }: Pick<StoredItem, "records">): boolean => records.some(({ erased }) => erased);

/** Whether `text` is `erased` with something in the place of each marker. */
function isOriginalOf(text: string, erased: string): boolean {
  const [first = "", ...rest] = erased.split(ERASED);
  const last = rest.pop();
  if (last === undefined || !text.startsWith(first)) return false;
  let at = first.length;
  for (const piece of rest) {
    const found = text.indexOf(piece, at);
    if (found < 0) return false;
    at = found + piece.length;
  }
  return text.slice(at).endsWith(last);
}

/** `given`, with the marker wherever `saved` has one. A text that has been rewritten since stays. */
export function keepMarkers(given: unknown, saved: unknown): unknown {
  if (typeof saved === "string") return isOriginalOf(scalarText(given), saved) ? saved : given;
  if (isList(given) && isList(saved)) return given.map((one, at) => keepMarkers(one, saved[at]));
  if (!isObject(given) || !isObject(saved)) return given;
  if (Object.keys(saved).some((key) => key.includes(ERASED))) return saved;
  return mapFields(given, (key, inner) => [key, keepMarkers(inner, saved[key])]);
}

/**
 * Returns the item without what has been erased. `given.records` are the stored versions of its `messages`, and `saved`
 * is the item that was saved at the same position.
 */
export function withoutErased(
  given: StoredItem,
  messages: readonly JsonObject[],
  saved: StoredItem | undefined,
): JsonObject {
  const { item, records } = given;
  const stored = records.map(({ message }) => message);
  const alike = hasErased(given) ? eraseMatching(item, messages.slice(0, stored.length), stored) : item;
  // What was erased may have been in a field that no message has, and then only the saved item shows it.
  const isSameItem = saved?.records.every(({ hash }, at) => hash === records[at]?.hash) && saved.item.id === item.id;
  if (!saved || !isSameItem || !encode(saved.item).includes(ERASED)) return alike;
  const kept = keepMarkers(alike, saved.item);
  return isObject(kept) ? kept : alike;
}
