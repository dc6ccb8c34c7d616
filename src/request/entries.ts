import { MAX_CHARS } from "../core/limits.js";
import type { Message } from "../core/message.js";
import { copyValue, measure, wellFormed } from "../core/values.js";
import type { Codec } from "../formats/codec.js";
import { convertMessage, type Omission } from "../formats/convert.js";
import type { Destination } from "../formats/repair/index.js";
import { type Repair, repairAt } from "../formats/repair/repair.js";
import { repairParts } from "../formats/repair/repair-parts.js";
import { pathOf, readMessage } from "../formats/request.js";
import type { Route } from "./route.js";

/** One message, with all the work that can be done on it alone. */
export interface Entry {
  /** As it was given. */
  readonly original: Message;
  /** In the destination's terms, with its own faults mended. */
  readonly message: Message;
  /** Absent for the great majority, which came through as they were. */
  readonly notes?: { readonly repairs: readonly Repair[]; readonly omissions: readonly Omission[] };
}

/** What the readings, counts and plans of one message weigh, in characters. */
export const ENTRY_CHARS = 1000;

const notesOf = (entries: readonly Entry[]) => entries.map(({ notes }) => notes).filter((notes) => notes !== undefined);
export const repairsOf = (entries: readonly Entry[]): Repair[] => notesOf(entries).flatMap(({ repairs }) => repairs);
export const omissionsOf = (entries: readonly Entry[]): Omission[] =>
  notesOf(entries).flatMap(({ omissions }) => omissions);

/** Reads one message that is written in the format of `source`. */
export function readEntry(
  given: unknown,
  source: Codec,
  { codec, rules }: Destination,
  seq: number,
  path: string,
): Entry {
  const original = readMessage(source, wellFormed(given), seq, path);
  const repairs =
    original.raw === given ? [] : [repairAt(original, undefined, "text holds half of a surrogate pair", "replaced it")];
  const omissions: Omission[] = [];
  const carried = source === codec ? original : convertMessage(original, codec, omissions);
  const message = repairParts(carried, rules, repairs);
  return { original, message, notes: repairs.length + omissions.length > 0 ? { repairs, omissions } : undefined };
}

/** An entry of a history that the caller holds. */
export interface GivenEntry extends Entry {
  /** A copy of the message, so that the caller may go on to change theirs. */
  readonly given: unknown;
  /** The size of the history up to and including it. */
  readonly chars: number;
}

/** Reads the messages of the route's history that come after `known`. */
export function readEntries({ request, destination }: Route, known: readonly GivenEntry[]): GivenEntry[] {
  const entries = [...known];
  for (let seq = known.length + 1; seq <= request.history.length; seq++) {
    const path = pathOf(request, seq);
    const before = entries.at(-1)?.chars ?? 0;
    const chars = before + measure(request.history[seq - 1], path, MAX_CHARS - before);
    const given = copyValue(request.history[seq - 1]);
    entries.push({ given, chars, ...readEntry(given, request.codec, destination, seq, path) });
  }
  return entries;
}
