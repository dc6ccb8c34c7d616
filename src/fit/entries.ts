import { MAX_CHARS } from "../core/limits.js";
import type { Message } from "../core/message.js";
import { copyValue, measure, wellFormed } from "../core/values.js";
import { convertMessage, type Omission } from "../formats/convert.js";
import { type Repair, repairAt } from "../formats/repair/repair-log.js";
import { repairParts } from "../formats/repair/repair-parts.js";
import { pathOf, readMessage } from "../formats/request.js";
import type { Route } from "./route.js";

/** One message of the caller's history, with all the work that can be done on it alone. */
export interface Entry {
  /** A copy of the message, so that the caller may go on to change theirs. */
  readonly given: unknown;
  /** The size of the history up to and including it. */
  readonly chars: number;
  /** As it was given. */
  readonly original: Message;
  /** In the destination's terms, with its own faults mended. */
  readonly message: Message;

  /** Absent for the great majority, which came through as they were. */
  readonly notes?: { readonly repairs: readonly Repair[]; readonly omissions: readonly Omission[] };
}

const notesOf = (entries: readonly Entry[]) => entries.map(({ notes }) => notes).filter((notes) => notes !== undefined);
export const repairsOf = (entries: readonly Entry[]): Repair[] => notesOf(entries).flatMap(({ repairs }) => repairs);
export const omissionsOf = (entries: readonly Entry[]): Omission[] =>
  notesOf(entries).flatMap(({ omissions }) => omissions);

/** Reads the messages of the route's history that come after `known`. */
export function readEntries({ request, destination }: Route, known: readonly Entry[]): Entry[] {
  const entries = [...known];
  for (let seq = known.length + 1; seq <= request.history.length; seq++) {
    const path = pathOf(request, seq);
    const before = entries.at(-1)?.chars ?? 0;
    const chars = before + measure(request.history[seq - 1], path, MAX_CHARS - before);
    const given = copyValue(request.history[seq - 1]);
    const original = readMessage(request.codec, wellFormed(given), seq, path);
    const repairs =
      original.raw === given
        ? []
        : [repairAt(original, undefined, "text holds half of a surrogate pair", "replaced it")];
    const omissions: Omission[] = [];
    const carried = destination.converted ? convertMessage(original, destination.codec, omissions) : original;
    const message = repairParts(carried, destination.rules, repairs);

    const notes = repairs.length + omissions.length > 0 ? { repairs, omissions } : undefined;
    entries.push({ given, chars, original, message, notes });
  }
  return entries;
}
