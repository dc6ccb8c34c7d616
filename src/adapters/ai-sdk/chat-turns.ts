// Copies of a chat are compared turn by turn. Turns are matched by the ids of the user's messages, because a reply may
// have one id on the server and another in the client.

import { ERASED } from "../../core/erase-text.js";
import { type JsonObject, listOf, objectOf, scalarText } from "../../core/json.js";
import { isDeepEqual } from "../../core/values.js";
import { keepMarkers } from "../erased-items.js";
import { isAppendedItem } from "./appended.js";

/** A user's message and the replies up to the next. Whatever opens the chat before the first is a turn too. */
export interface Turn {
  readonly key: string;
  readonly items: readonly JsonObject[];
}

export const OPENING = "";

/** Splits a chat into turns, leaving out the messages that were appended directly to the thread. */
export function splitTurns(items: readonly JsonObject[]): Turn[] {
  const turns: { key: string; items: JsonObject[] }[] = [{ key: OPENING, items: [] }];
  const counts = new Map<string, number>();
  for (const item of items.filter((one) => !isAppendedItem(one))) {
    if (item.role === "user") {
      const id = scalarText(item.id);
      counts.set(id, (counts.get(id) ?? 0) + 1);
      turns.push({ key: `${counts.get(id)} ${id}`, items: [] });
    }
    turns.at(-1)?.items.push(item);
  }
  return turns;
}

export const listReplies = ({ key, items }: Turn): readonly JsonObject[] => (key === OPENING ? [] : items.slice(1));

const listParts = (items: readonly JsonObject[]): JsonObject[] =>
  items
    .flatMap(({ parts }) => listOf(parts).map(objectOf))
    .filter(({ type, text }) => type !== "step-start" && text !== "");

export const isAnswered = (turn: Turn): boolean => listParts(listReplies(turn)).length > 0;

/** A part that was erased whole may have been of any kind. */
const isErased = ({ text, errorText }: JsonObject): boolean => (text ?? errorText) === ERASED;

/**
 * Whether two lists of items have the same parts. Erased text matches anything, because a client may still hold the
 * original.
 */
export function haveSameContent(given: readonly JsonObject[], saved: readonly JsonObject[]): boolean {
  const [now, before] = [listParts(given), listParts(saved)];
  return (
    now.length === before.length &&
    before.every((part, at) => isErased(part) || isDeepEqual(keepMarkers(now[at], part), part))
  );
}

export const isEdited = (given: Turn, saved: Turn): boolean =>
  given.key !== OPENING && !haveSameContent(given.items.slice(0, 1), saved.items.slice(0, 1));

/** Whether the turn's reply was made again. */
export function isRegenerated(given: Turn, saved: Turn, isLast: boolean): boolean {
  const [now, before] = [listReplies(given), listReplies(saved)];
  const isReplaced = ({ id }: JsonObject): boolean =>
    id ? !now.some((one) => one.id === id) : isLast && !continues(now, before);
  return before.some(isReplaced) && (isLast || !haveSameContent(now, before));
}

const continues = (now: readonly JsonObject[], before: readonly JsonObject[]): boolean =>
  listParts(before).some(
    ({ toolCallId }) => toolCallId && listParts(now).some((part) => part.toolCallId === toolCallId),
  );

/** Whether `given` would take a finished tool call back to another state. */
export function undoesCall(given: Turn, saved: Turn): boolean {
  const ended = listParts(saved.items).filter(
    (part) => /^output-/.test(scalarText(part.state)) && !part.preliminary && !isErased(part),
  );
  return listParts(given.items).some((part) =>
    ended.some(({ toolCallId, state }) => toolCallId === part.toolCallId && state !== part.state),
  );
}

/** The app sets and clears `data-` parts freely, so they do not identify a version of a turn. */
const isData = (type: unknown): boolean => scalarText(type).startsWith("data-");

/** Returns a key for a turn's content that does not depend on the ids of its replies. */
export const nameVersion = ({ key, items }: Turn): string =>
  JSON.stringify([
    key,
    listParts(items).flatMap(({ type, text, state, url }) => (isData(type) ? [] : [type, text ?? state ?? url])),
  ]);
