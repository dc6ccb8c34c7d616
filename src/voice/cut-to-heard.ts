import type { CallMessage } from "./messages.js";
import { listPendingCalls } from "./pending-calls.js";

/** A speech engine reports its own spacing, case and punctuation, so only letters and digits are compared. */
const LETTER = /[\p{L}\p{N}]/gu;

/** A speech engine may also spell out numbers, so this many matching letters at the start count as a match. */
const MATCH_LETTERS = 8;

export const listLetters = (text: string): string[] => (text.match(LETTER) ?? []).map((letter) => letter.toLowerCase());
export const readSpeech = (message: CallMessage): string => (message.role === "assistant" && message.content) || "";
const isOnlySpeech = (message: CallMessage | undefined): boolean =>
  message?.role === "assistant" && !message.tool_calls;

function sharedLength(a: readonly string[], b: readonly string[]): number {
  const end = a.findIndex((letter, at) => letter !== b[at]);
  return end < 0 ? a.length : end;
}

/** For each message of `turn`, how many letters of `heard` match the speech from there on. */
export function countShared(turn: readonly CallMessage[], heard: readonly string[]): number[] {
  const speeches = turn.map((message) => listLetters(readSpeech(message)));
  return speeches.map((own, at) => (own.length > 0 ? sharedLength(heard, speeches.slice(at).flat()) : 0));
}

/** Returns the index of the reply in `turn` that best matches the start of `heard`. The latest wins a tie. */
function findMatch(turn: readonly CallMessage[], heard: readonly string[]): number | undefined {
  const lengths = turn.map((message) => listLetters(readSpeech(message)).length);
  const scores = countShared(turn, heard).map((shared, at) =>
    shared >= Math.min(MATCH_LETTERS, lengths[at] ?? 0, heard.length) ? shared : 0,
  );
  const best = Math.max(0, ...scores);
  return best > 0 ? scores.lastIndexOf(best) : undefined;
}

interface Shares {
  /** What was heard of each reply that changes, by its index in the turn. */
  readonly speeches: ReadonlyMap<number, string>;
  /** What was heard beyond the replies that have been added. */
  readonly rest: string;
}

/**
 * Gives each reply from the one at `start` its share of `heard`. With `isOpen`, the last one takes all that is left.
 */
function divideHeard(turn: readonly CallMessage[], start: number, heard: string, isOpen: boolean): Shares {
  const lastReply = turn.findLastIndex(({ role }) => role === "assistant");
  const speeches = new Map<number, string>();
  let rest = heard;
  for (const [at, message] of turn.entries()) {
    if (at < start || message.role !== "assistant") continue;
    const own = listLetters(readSpeech(message));
    const next = [...rest.matchAll(LETTER)][own.length];
    const isHeardWhole = next && sharedLength(own, listLetters(rest)) === own.length && !(isOpen && at === lastReply);
    if (!isHeardWhole && rest !== readSpeech(message)) speeches.set(at, rest);
    rest = isHeardWhole ? rest.slice(next.index) : "";
  }
  return { speeches, rest };
}

interface Interrupted extends Shares {
  /** The reply that was playing had not all been added, so the rest of it may still arrive. */
  readonly isReplyOwed: boolean;
}

/**
 * Cuts one turn's replies down to what was heard. `heard` may cover all of them, or only the reply that was playing.
 * `isAsking` says that a request has been made since the last reply.
 */
export function cutToHeard(turn: readonly CallMessage[], heard: string, isAsking: boolean): Interrupted {
  const letters = listLetters(heard);
  const endsWithReply = isOnlySpeech(turn.at(-1)) || listPendingCalls(turn).length > 0;
  if (letters.length === 0) {
    // An earlier reply that made no call was finished before the last one began.
    const start = turn.findLastIndex((message, at) => isOnlySpeech(message) && at < turn.length - 1) + 1;
    return { ...divideHeard(turn, start, "", endsWithReply), isReplyOwed: !endsWithReply };
  }
  const match = findMatch(turn, letters);
  // Words that match nothing are of a reply that is still to be added, if one is under way.
  const isNew = match === undefined && (isAsking || !endsWithReply);
  const start = match ?? (isNew ? turn.length : turn.findLastIndex(({ role }) => role === "assistant"));
  const added = turn.slice(start).flatMap((message) => listLetters(readSpeech(message)));
  const goesBeyond = match === undefined || letters.length > added.length;
  return { ...divideHeard(turn, start, heard, endsWithReply), isReplyOwed: !endsWithReply || goesBeyond };
}
