// What a sentence is worth per token. An ordinary sentence in the reply that ends a turn of work is 1. The factors were
// chosen by reading digests of recorded sessions, and checked against questions about those sessions.

import type { Force } from "./note.js";
import type { Reaction } from "./reception.js";
import type { AnalyzedSentence } from "./sentences.js";

/** How much of the other speaker's message is read to measure a sentence's `echo`. */
export const ECHO_CHARS = 3000;

/** Something to copy: code, a quoted word, a number or an id. */
export const LITERAL = /`|\d|(?:^|[ (])['"“„«][^ ]{1,40}['"”“»]|\w[_@]\w/;
export const QUOTED_WORD = /(?:^|[ (])[`'"“„«][^ ]{1,40}[`'"”“»]/;
const PROPER_NAME = /\p{Ll} \p{Lu}\p{L}/u;
const NOT_PROSE = /[^\p{L}\p{M} ,.'’]/gu;

/** In a chat, the things worth remembering tend to contain a name or a time. */
const specificsFactor = ({ text, has }: AnalyzedSentence): number =>
  (PROPER_NAME.test(text) ? 1.5 : 1) * (has("time") ? 2.5 : 1);

/** A sentence with fewer terms than this is likely to be a pleasantry, such as "Thanks, Ana!". */
const SUBSTANCE_TERMS = 8;

/** The cost of a sentence's handle and label, in terms. It makes a very short sentence expensive for what it says. */
const OVERHEAD_TERMS = 5;

const lengthFactor = ({ terms }: AnalyzedSentence): number =>
  Math.min(1, terms.length / SUBSTANCE_TERMS) * (terms.length / (terms.length + OVERHEAD_TERMS));

/** Whether the text looks like a line of a log or of code that was pasted without a fence. */
export const isPasted = (text: string): boolean =>
  text.length > 20 && text.replace(NOT_PROSE, "").length < 0.72 * text.length;

/** People say what they want at the start of a message or at its end. The middle of a long one is often pasted. */
export const distanceFromEnds = ({ index, count }: AnalyzedSentence): number =>
  Math.min(index, 2 * (count - 1 - index));

/** Whether a sentence asks for something, and so must not be quoted without its outcome. */
export function isRequest(
  { has, isQuestion }: AnalyzedSentence,
  { startsWork, isAcknowledged, isLong, asks }: Reaction,
): boolean {
  if (startsWork || isQuestion || has("wish")) return true;
  return !asks && !has("self") && (isLong || isAcknowledged);
}

export function userWeight(sentence: AnalyzedSentence, reception: Reaction, force: Force): number {
  const { has, text, isQuestion, echo, count } = sentence;
  const { startsWork, isInWork, isAcknowledged, asks } = reception;
  const literal = QUOTED_WORD.test(text) ? 1.6 : LITERAL.test(text) ? 1.3 : 1;
  if (force === "standing")
    return 5 * literal * (has("lasting") || has("preference") || has("order") || has("wish") ? 1 : 0.5);
  let weight = (isInWork ? 4 : 1.3) * (isPasted(text) ? 0.2 : literal);
  weight /= 1 + Math.max(0, distanceFromEnds(sentence) - 2) / 4;
  // A one-sentence message, or a fact such as "I live in Sapporo", is short without being a pleasantry.
  const isFact = has("self") && (literal > 1 || PROPER_NAME.test(text));
  weight *=
    count === 1 || isFact || (isInWork && sentence.terms.length > 1)
      ? Math.max(lengthFactor(sentence), 0.6)
      : lengthFactor(sentence);
  if (has("self")) weight *= 2;
  if (has("correction") || has("wish")) weight *= 1.3;
  if (force === "likely" && !isAcknowledged) weight *= 2;
  if (startsWork) return weight;
  if (isQuestion) return weight * (has("self") ? 0.6 : 0.4);
  weight *= specificsFactor(sentence);
  if (isAcknowledged) return weight * 4;
  // A statement that comes with a request, and that the reply ignores, is an aside: "By the way, we have moved."
  const isAside = count > 1 && echo < 0.35 && (asks || reception.isLong);
  return weight * (isAside ? 1.5 : echo > 0.9 ? 0.5 : 1);
}

/** What surrounds a reply in its turn. */
interface ReplyContext {
  readonly endsTurn: boolean;
  /** The conversation is an agent at work, and not only a chat. */
  readonly isInWork: boolean;
  /** The reply comes straight after a failed call, so it is likely to say why the call failed. */
  readonly followsFailure: boolean;
  /** The user's next message agrees to the reply. */
  readonly isAgreed: boolean;
}

export function replyWeight(
  sentence: AnalyzedSentence,
  { endsTurn, isInWork, followsFailure, isAgreed }: ReplyContext,
): number {
  const { has, text, index, count, echo, isQuestion, isLeadIn } = sentence;
  let weight = (isInWork ? 1 : 0.6) * (LITERAL.test(text) ? 1.15 : 1) * lengthFactor(sentence);
  const givesReason = has("reason");
  if (givesReason) weight *= 1.6;
  if (has("correction")) weight *= 1.2;
  if (followsFailure) weight *= 1.4;
  if (isAgreed) weight *= 1.2;
  if (!givesReason && (isQuestion || has("narration"))) weight *= 0.25;
  if (!endsTurn) return weight * (isLeadIn && !givesReason ? 0.6 : 0.9);
  if (isLeadIn) weight *= 0.5;
  // The sentence only repeats what the user said.
  if (!isInWork && echo > 0.4) weight *= 0.3;
  if (!isInWork && count < 8) weight *= specificsFactor(sentence);
  if (!isInWork && count < 8 && has("self")) weight *= 4;
  // A reply gives its conclusion first. The longer the reply, the less each later sentence is worth.
  return weight * (index < 2 ? 1.4 : (1 + count / 20) ** -0.25);
}
