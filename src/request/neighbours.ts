// Repairs are never stored, and repairing a message depends on its neighbours. So a thread also reads the folded
// exchange on each side of a kept one, and drops it after repair. These functions make sure that dropping such a
// neighbour does not take any other content with it.
import { type Exchange, loggedIn } from "../compaction/exchange.js";
import type { Folded } from "../compaction/state.js";
import { flatMap } from "../core/flat-map.js";
import { isSource } from "../core/links.js";
import { type Message, mapParts, type Part } from "../core/message.js";
import { oncePer } from "../core/once.js";
import type { Checkpoint } from "./checkpoint-record.js";

export const isFoldedIn = (folded: readonly Folded[], seq: number): boolean =>
  folded.some(({ from, to }) => from <= seq && seq <= to);

const foldedName = (name: string): string => name && `folded ${name}`;

/** A folded source will not be sent, so it must not be counted when citations refer to sources by position. */
function withoutSources<P extends Part>(part: P): P {
  if (part.type === "result") return { ...part, content: part.content.map(withoutSources) };
  return part.provides?.some(isSource) ? { ...part, provides: undefined } : part;
}

const withOwnIds = oncePer((message: Message) =>
  mapParts(message, (whole) => {
    const part = withoutSources(whole);
    if (part.type === "call") return { ...part, id: foldedName(part.id), name: foldedName(part.name) };
    return part.type === "result"
      ? { ...part, id: foldedName(part.id), name: part.name && foldedName(part.name) }
      : part;
  }),
);

const keptSeqs = oncePer(({ slots }: Checkpoint) => new Set(slots.flatMap(({ seqs }) => seqs)));

/**
 * Renames the calls in folded messages, so that repair leaves a late result where it arrived and does not move it to a
 * folded call.
 */
export function isolateFolded(messages: readonly Message[], checkpoint: Checkpoint | undefined): readonly Message[] {
  if (!checkpoint) return messages;
  const kept = keptSeqs(checkpoint);
  return messages.map((message) =>
    isFoldedIn(checkpoint.folded, message.seq) && !kept.has(message.seq) ? withOwnIds(message) : message,
  );
}

const replyStarts = oncePer(
  ({ slots }: Checkpoint) => new Set(slots.flatMap(({ kind, seqs }) => (kind === "reply" ? seqs.slice(0, 1) : []))),
);

/**
 * Splits exchanges where the checkpoint did. Once the messages between two replies are folded, the two can look like
 * one.
 */
export function splitAsRecorded(
  exchanges: readonly Exchange[],
  checkpoint: Checkpoint | undefined,
): readonly Exchange[] {
  if (!checkpoint) return exchanges;
  const starts = replyStarts(checkpoint);
  const split = (exchange: Exchange): Exchange[] => {
    const start = loggedIn(exchange).find(({ role, seq }, at) => at > 0 && role === "assistant" && starts.has(seq));
    if (!start) return [exchange];
    const at = exchange.messages.indexOf(start);
    return [
      { ...exchange, messages: exchange.messages.slice(0, at) },
      ...split({ ...exchange, kind: "reply", messages: exchange.messages.slice(at) }),
    ];
  };
  return flatMap(exchanges, split);
}
