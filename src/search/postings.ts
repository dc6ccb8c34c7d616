import { isText, type Message, textOf } from "../core/message.js";
import { cuesIn } from "./cues.js";
import { indexTerms, type Term } from "./index-terms.js";
import { messageText } from "./message-text.js";

/**
 * A message as the index lists it: its seq times `POSTINGS_PER_SEQ`, plus its kind and rough length. So postings sort
 * by seq, and ranking needs nothing else.
 */
export type Posting = number;

export const POSTINGS_PER_SEQ = 64;
const LENGTH_STEPS = 16;

/**
 * `"said"` is the user's or assistant's text, and `"correcting"` is such text with a cue like "actually". `"work"` is a
 * tool's output, or a message that is mostly calls or thinking.
 */
const KINDS = ["said", "correcting", "work", "system"] as const;
export type Kind = (typeof KINDS)[number];

export interface IndexedMessage {
  readonly posting: Posting;
  /** The message's distinct terms. A message with no text has none. */
  readonly terms: readonly Term[];
}

export const seqOfPosting = (posting: Posting): number => Math.floor(posting / POSTINGS_PER_SEQ);

export const kindOfPosting = (posting: Posting): Kind =>
  KINDS[Math.floor((posting % POSTINGS_PER_SEQ) / LENGTH_STEPS)] ?? "work";

/** About how many distinct terms its message has. */
export const lengthOfPosting = (posting: Posting): number => 4 * 1.6 ** (posting % LENGTH_STEPS);

/** Only this much of a message is searched for a cue. Later text is probably pasted. */
const MAX_CUE_CHARS = 8000;

function findKind({ role, parts }: Message, text: string): Kind {
  if (role === "system") return role;
  if (role === "tool" || !(parts.every(isText) || 4 * textOf(parts).length >= text.length)) return "work";
  return cuesIn(text.slice(0, MAX_CUE_CHARS))("correction") ? "correcting" : "said";
}

export function indexMessage(message: Message): IndexedMessage {
  const text = messageText(message);
  const terms = [...indexTerms(text)];
  const step = Math.min(LENGTH_STEPS - 1, Math.round(Math.log(Math.max(1, terms.length / 4)) / Math.log(1.6)));
  const kind = KINDS.indexOf(findKind(message, text));
  return { posting: message.seq * POSTINGS_PER_SEQ + kind * LENGTH_STEPS + step, terms };
}

/** Which postings of each term are wanted: the newest `limit`, of the messages up to the seq `through`. */
export interface PostingsQuery {
  readonly terms: readonly Term[];
  readonly through: number;
  /** May be `Infinity`. */
  readonly limit: number;
}
