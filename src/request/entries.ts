import type { Message } from "../core/message.js";
import { wellFormed } from "../core/values.js";
import type { Codec } from "../formats/codec.js";
import { convertMessage, type Omission } from "../formats/convert.js";
import type { Destination } from "../formats/repair/index.js";
import { type Repair, repairAt } from "../formats/repair/repair.js";
import { repairParts } from "../formats/repair/repair-parts.js";
import { readMessage } from "../formats/request.js";

/** One message, with all the work that can be done on it alone. */
export interface Entry {
  /** As it was given. */
  readonly original: Message;
  /** In the destination's terms, with its own faults repaired. */
  readonly message: Message;
  /** Present where the caller holds the message: a copy of it, so that they may go on to change theirs. */
  readonly given?: unknown;
  /** Absent for the great majority, which came through as they were. */
  readonly notes?: { readonly repairs: readonly Repair[]; readonly omissions: readonly Omission[] };
}

/** What the readings, counts and plans of one message weigh, in characters. */
export const ENTRY_CHARS = 1000;

const notesIn = (entries: readonly Entry[]) => entries.map(({ notes }) => notes).filter((notes) => notes !== undefined);
export const repairsIn = (entries: readonly Entry[]): Repair[] => notesIn(entries).flatMap(({ repairs }) => repairs);
export const omissionsIn = (entries: readonly Entry[]): Omission[] =>
  notesIn(entries).flatMap(({ omissions }) => omissions);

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
