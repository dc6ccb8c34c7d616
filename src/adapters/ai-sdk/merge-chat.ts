// A client saves its whole copy of a chat, and that copy may be old.

import { ERASED } from "../../core/erase-text.js";
import { isObject, type JsonObject, objectOf } from "../../core/json.js";
import { isDeepEqual } from "../../core/values.js";
import { encode } from "../../log/index.js";
import type { StoredItem } from "../erased-items.js";
import { isAppendedItem } from "./appended.js";
import {
  haveSameContent,
  isAnswered,
  isEdited,
  isRegenerated,
  listReplies,
  OPENING,
  splitTurns,
  type Turn,
  undoesCall,
} from "./chat-turns.js";

const keysIn = (turns: readonly Turn[]): Set<string> => new Set(turns.map(({ key }) => key));

/** If the client has an appended message under its own id, the client's item replaces the stored one. */
function matchCopies(stored: readonly StoredItem[], copy: readonly JsonObject[]): StoredItem[] {
  const [savedIds, givenIds] = [new Set(stored.map(({ item }) => item.id)), new Set(copy.map(({ id }) => id))];
  const unknown = copy.filter(({ id }) => !savedIds.has(id));
  return stored.map((one) => {
    if (!isAppendedItem(one.item) || givenIds.has(one.item.id)) return one;
    const at = unknown.findIndex((item) => item.role === one.item.role && haveSameContent([item], [one.item]));
    const [item = one.item] = at < 0 ? [] : unknown.splice(at, 1);
    return { ...one, item };
  });
}

/**
 * If a saved turn and the given turn at the same position differ only in their ids, the saved turn takes the given key.
 */
function matchRenamed(saved: readonly Turn[], given: readonly Turn[]): Turn[] {
  const [savedKeys, givenKeys] = [keysIn(saved), keysIn(given)];
  return saved.map((turn, at) => {
    const other = given[at];
    if (!other || givenKeys.has(turn.key) || savedKeys.has(other.key)) return turn;
    return haveSameContent(other.items.slice(0, turn.items.length), turn.items) ? { ...turn, key: other.key } : turn;
  });
}

/** The server may have added metadata, such as a vote, since the client got its copy. */
function keepMetadata(given: Turn, saved: Turn): Turn {
  const items = given.items.map((item, at) => {
    const { id, metadata } = saved.items[at] ?? {};
    const isKept = id === item.id && isObject(metadata) && (item.metadata === undefined || isObject(item.metadata));
    return isKept ? { ...item, metadata: { ...metadata, ...objectOf(item.metadata) } } : item;
  });
  return { ...given, items };
}

/** Merges the given turns into the saved ones. Returns `undefined` if `given` is out of date and adds nothing. */
function mergeTurns(
  saved: readonly Turn[],
  given: readonly Turn[],
  isOutdated: (turn: Turn) => boolean,
): Turn[] | undefined {
  const [savedKeys, givenKeys] = [keysIn(saved), keysIn(given)];
  const isMissing = ({ key }: Turn): boolean => !givenKeys.has(key);
  const [isStale, bringsTurn] = [saved.some(isMissing), given.some(({ key }) => !savedKeys.has(key))];

  let merged = [...saved];
  let fresh: Turn[] = [];
  let [addsSomething, isBehind] = [false, isStale];
  for (const turn of given) {
    const isLast = turn === given.at(-1);
    const at = savedKeys.has(turn.key) ? merged.findIndex(({ key }) => key === turn.key) : -1;
    const own = merged[at];
    if (isOutdated(turn) || (own && undoesCall(turn, own))) isBehind = true;
    else if (!own) fresh.push(turn);
    else {
      const isEdit = isEdited(turn, own);
      // The client never got the reply, or its regeneration failed. A last turn with no reply at all is about to be
      // regenerated.
      const lacksReply = !isEdit && isAnswered(own) && !isAnswered(turn) && (!isLast || listReplies(turn).length > 0);
      const isRedone = isEdit || (!lacksReply && isRegenerated(turn, own, isLast));
      // The thread recognises erased text by the whole history before it, and a stale copy lacks some of that history.
      const keepsOwn =
        lacksReply || (isStale && !isRedone && (turn.key === OPENING || encode({ own }).includes(ERASED)));
      const next = keepsOwn ? own : bringsTurn && !isRedone ? keepMetadata(turn, own) : turn;
      addsSomething ||= fresh.length > 0 || !isDeepEqual(next.items, own.items);
      if (isRedone) merged = merged.filter((one, index) => index <= at || !isMissing(one));
      merged.splice(at, 1, ...fresh, next);
      fresh = [];
    }
  }
  return isBehind && !addsSomething && fresh.length === 0 ? undefined : [...merged, ...fresh];
}

/**
 * Returns the items of `merged` with each appended message back in its position. If its turn is new or was removed, it
 * goes in the last turn.
 */
function withAppended(merged: readonly Turn[], saved: readonly Turn[], stored: readonly StoredItem[]): JsonObject[] {
  const keys = keysIn(merged);
  const places = saved.flatMap(({ key, items }) => items.map((_, at) => ({ key, after: at + 1 })));
  const last = merged.at(-1) ?? { key: OPENING, items: [] };
  const isLastNew = !keysIn(saved).has(last.key);
  let count = 0;
  const appended = stored.flatMap(({ item, followsUnsaved }) => {
    if (!isAppendedItem(item)) {
      count++;
      return [];
    }
    const place = places[count - 1] ?? { key: OPENING, after: 0 };
    return { item, ...(keys.has(place.key) && !(followsUnsaved && isLastNew) ? place : { key: last.key, after: 1 }) };
  });
  return merged.flatMap(({ key, items }) => {
    const own = appended.filter((one) => one.key === key);
    const placed = (at: number) =>
      own.filter(({ after }) => Math.min(after, items.length) === at).map(({ item }) => item);
    return [...placed(0), ...items.flatMap((item, at) => [item, ...placed(at + 1)])];
  });
}

/**
 * The chat after a client has saved its copy. Turns that the copy lacks stay, unless it edits or regenerates one before
 * them, and appended messages always stay. `undefined` if the copy only lacks things, and adds nothing.
 */
export function mergeChat(
  stored: readonly StoredItem[],
  copy: readonly JsonObject[],
  isOutdated: (turn: Turn) => boolean,
): readonly JsonObject[] | undefined {
  const [known, given] = [matchCopies(stored, copy), splitTurns(copy)];
  const saved = matchRenamed(splitTurns(known.map(({ item }) => item)), given);
  const merged = mergeTurns(saved, given, isOutdated);
  return merged && withAppended(merged, saved, known);
}
