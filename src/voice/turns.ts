// A speech engine may report an interruption after the caller's words, or even after the next reply. This finds its
// turn.
import { countShared, listLetters, readSpeech } from "./cut-to-heard.js";
import type { LocalMessage } from "./local-copy.js";
import type { CallMessage } from "./messages.js";
import { isClosing } from "./pending-calls.js";

/** The call's own replies and results between two messages of the caller's. */
export interface Turn {
  /** How many times the caller had spoken by then. */
  readonly number: number;
  readonly ids: readonly number[];
  readonly messages: readonly CallMessage[];
  /** The id of the caller's message that ended it. The current turn has none. */
  readonly endedBy?: number;
}

export interface Turns {
  readonly current: Turn;
  /** Newest first. */
  readonly earlier: readonly Turn[];
}

/** A report may trail the caller's words by a moment, but not by more turns with a reply than this. */
const MAX_LATE_TURNS = 2;

/** Fewer opening words than this do not identify a reply, because replies often start alike, as in "Let me check". */
const DISTINCTIVE_WORDS = 4;

const WORDS = new Intl.Segmenter(undefined, { granularity: "word" });

const splitWords = (text: string): string[] =>
  [...WORDS.segment(text)].flatMap(({ segment, isWordLike }) => (isWordLike ? listLetters(segment).join("") : []));

export function splitTurns(said: readonly LocalMessage[], turnCount: number): Turns {
  const open = (number: number, endedBy?: number) => ({
    number,
    endedBy,
    ids: [] as number[],
    messages: [] as CallMessage[],
  });
  const current = open(turnCount);
  const earlier: (typeof current)[] = [];
  for (const { id, message } of said.toReversed()) {
    const turn = earlier.at(-1) ?? current;
    // In an earlier turn, the caller's next words closed the calls that were pending when they cut in.
    if (id === undefined || (turn !== current && isClosing(message))) continue;
    if (message.role === "user") earlier.push(open(turn.number - 1, id));
    else {
      turn.ids.unshift(id);
      turn.messages.unshift(message);
    }
  }
  return { current, earlier };
}

/** How many letters at the start of `heard` are those of a reply among `messages`. */
export const matchLength = (messages: readonly CallMessage[], heard: string): number =>
  Math.max(0, ...countShared(messages, listLetters(heard)));

/** The share of the words of `heard` that were spoken in the turn. */
function shareSpoken({ messages }: Turn, heard: string): number {
  const [spoken, words] = [new Set(messages.flatMap((message) => splitWords(readSpeech(message)))), splitWords(heard)];
  return words.filter((word) => spoken.has(word)).length / words.length;
}

/** Returns the recent turn that `heard` matches better than the current one. The latest wins a tie. */
function findBetterMatch({ current, earlier }: Turns, heard: string): Turn | undefined {
  let [best, length]: [Turn | undefined, number] = [undefined, matchLength(current.messages, heard)];
  for (const turn of earlier.filter(({ ids }) => ids.length > 0).slice(0, MAX_LATE_TURNS)) {
    const own = matchLength(turn.messages, heard);
    // A few letters can match by chance, while a number that is spelt out can end a true match early.
    if (own > length && shareSpoken(turn, heard) >= 0.5) [best, length] = [turn, own];
  }
  return best;
}

/**
 * Whether a new reply is unlikely to open with `heard`: it is long, and exactly one earlier turn has it to the letter.
 */
function isDistinctive({ earlier }: Turns, heard: string): boolean {
  const { length } = listLetters(heard);
  const matches = earlier.filter(
    (turn) => matchLength(turn.messages, heard) === length && shareSpoken(turn, heard) === 1,
  );
  return matches.length === 1 && splitWords(heard).length >= DISTINCTIVE_WORDS;
}

export interface FoundTurn {
  readonly turn: Turn;
  /** An earlier turn that it may have been instead. The reply that is under way will show which. */
  readonly rival?: Turn;
}

interface Progress {
  /** The number of a turn whose last request has had no reply yet. */
  readonly awaited: number | undefined;
  /** The number of the last turn that was interrupted. */
  readonly cut: number | undefined;
}

/** The turn that was interrupted. */
export function findInterrupted(turns: Turns, heard: string, { awaited, cut }: Progress): FoundTurn {
  const { current, earlier } = turns;
  const isBlank = listLetters(heard).length === 0;
  const match = isBlank ? undefined : findBetterMatch(turns, heard);
  if (awaited === current.number)
    return match && isDistinctive(turns, heard) ? { turn: match } : { turn: current, rival: match };
  if (match || current.ids.length > 0) return { turn: match ?? current };
  // No reply to the caller's last words has been asked for, so none can have been playing.
  const last = earlier.find(({ number, ids }) => number === awaited || number === cut || ids.length > 0);
  const isStreaming = last?.number === awaited && awaited !== cut;
  return { turn: last && (isBlank || isStreaming) ? last : current };
}
