import { isFromUser, type Message } from "../core/message.js";
import { head, tail } from "../core/text.js";
import { splitProse } from "../digest/notes/sentences.js";
import { userParts } from "../digest/user-text.js";
import { indexTerms, type Term } from "../search/index-terms.js";

/** What a user's message asks about. */
export interface Question {
  readonly text: string;
  /** Those of its questions first. */
  readonly terms: readonly Term[];
  /** Whether any of its sentences is a question. */
  readonly asks: boolean;
  /** The terms of each sentence, since any one of them may be the one that looks back. */
  readonly sentences: readonly { readonly terms: readonly Term[]; readonly isQuestion: boolean }[];
}

/** A request is in a long message's first words or its last. */
const END_CHARS = 600;
const MAX_TERMS = 96;

/** Speech and hasty typing have no question marks. A short message with no full stop may ask, in any language. */
const MAX_UNMARKED_CHARS = 60;
const ASKING_START = /^(?:(?:so|and|ok|sorry|please),? )?(?:what|which|who|where|remind me|do you remember)\b/i;
const isUnmarkedQuestion = (sentence: string, whole: string): boolean =>
  (ASKING_START.test(sentence) && !sentence.endsWith("!")) ||
  (whole.length <= MAX_UNMARKED_CHARS && !/[.!。！।]/.test(whole));

/** `undefined` if the user typed nothing in it. `answers` is the command with which the reply before it ended. */
export function readQuestion(message: Message, answers: string | undefined): Question | undefined {
  const typed = isFromUser(message) ? userParts(message, answers).flatMap((part) => part.typed || []) : [];
  const whole = typed.join("\n");
  const text = whole.length > 2 * END_CHARS ? `${head(whole, END_CHARS)}\n${tail(whole, END_CHARS)}` : whole;
  const sentences = splitProse(text)
    .sentences.map(({ text, isQuestion }) => ({
      terms: [...indexTerms(text)],
      isQuestion: isQuestion || isUnmarkedQuestion(text, whole),
    }))
    .sort((a, b) => Number(b.isQuestion) - Number(a.isQuestion));
  const terms = [...new Set(sentences.flatMap((sentence) => sentence.terms))].slice(0, MAX_TERMS);
  return whole === "" ? undefined : { text, terms, sentences, asks: sentences.some(({ isQuestion }) => isQuestion) };
}
