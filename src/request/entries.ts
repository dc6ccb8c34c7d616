import type { Message } from "../core/message.js";
import { wellFormed } from "../core/values.js";
import type { Codec } from "../formats/codec.js";
import { convertMessage, type Omission } from "../formats/convert.js";
import type { Destination } from "../formats/repair/index.js";
import { type Repair, repairAt } from "../formats/repair/repair.js";
import { repairParts } from "../formats/repair/repair-parts.js";
import { readMessage } from "../formats/request.js";

/** One message, read and repaired as far as is possible without looking at other messages. */
export interface Entry {
  /** The message as the caller gave it. */
  readonly original: Message;
  /** The message converted to the destination's format, with its own faults repaired. */
  readonly message: Message;
  /**
   * A copy of the caller's JSON, so that the caller is free to modify theirs. Present only if the caller keeps the
   * message.
   */
  readonly given?: unknown;
  /** What was repaired or omitted. Absent if nothing was, as for most messages. */
  readonly notes?: { readonly repairs: readonly Repair[]; readonly omissions: readonly Omission[] };
}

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
