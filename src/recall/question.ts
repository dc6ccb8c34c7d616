import { isFromUser, type Message } from "../core/message.js";
import { head, tail } from "../core/text.js";
import { splitProse } from "../digest/notes/sentences.js";
import { userParts } from "../digest/user-text.js";
import { indexTerms, type Term } from "../search/index-terms.js";

/** One sentence of a user's message. Any of them may be the one that looks back. */
export interface Asking {
  readonly terms: readonly Term[];
  readonly isQuestion: boolean;
  /** It is a question, or a few words with no punctuation. */
  readonly mayBeQuestion: boolean;
  /** It says so, as in "what did you say" or "remind me". */
  readonly looksBack: boolean;
}

/** What a user's message asks about. */
export interface Question {
  readonly text: string;
  /** Those of its questions first. */
  readonly terms: readonly Term[];
  /** Whether any of its sentences is a question. */
  readonly asks: boolean;
  readonly sentences: readonly Asking[];
}

/** A request is in a long message's first words or its last. */
const END_CHARS = 600;
const MAX_TERMS = 96;

/** Speech and hasty typing have no question marks. A short message with no full stop may ask, in any language. */
const MAX_UNMARKED_CHARS = 60;

// The rest are English, and only add to what holds in every language.
const ASKS_UNMARKED = /^(?:(?:so|and|ok|sorry|please),? )?(?:what|which|who|where|give me|i need the)\b.{0,400}[^!]$/i;
const LOOKS_BACK =
  /\b(?:remind me|you remember|i forg[eo]t|did (?:i|we)|did you (?:say|tell|mention|recommend|suggest)|(?:you|i|we) (?:said|told|mentioned|recommended|suggested|discussed|decided|agreed)|(?:was|were|is|'s) (?:my|our))\b|\b(?:again|earlier)[?.]?$/i;

/** These say that the user is asking, and not what about. */
const ASKING_WORDS =
  /\b(?:say|said|tell|told|remind|remember|recall|forg[eo]t|mention(?:ed)?|earlier|please|regarding|give(?= me)|need(?= the)|if you don't mind(?: \w{1,20}ing)?)\b/gi;

/** `undefined` if the user typed nothing in it. `answers` is the command with which the reply before it ended. */
export function readQuestion(message: Message, answers: string | undefined): Question | undefined {
  const typed = isFromUser(message) ? userParts(message, answers).flatMap((part) => part.typed || []) : [];
  const whole = typed.join("\n");
  if (whole === "") return undefined;
  const text = whole.length > 2 * END_CHARS ? `${head(whole, END_CHARS)}\n${tail(whole, END_CHARS)}` : whole;
  const isUnmarked = whole.length <= MAX_UNMARKED_CHARS && !/[.!。！।]/.test(whole);
  const sentences = splitProse(text)
    .sentences.map((sentence): Asking => {
      const isAsked = sentence.isQuestion || ASKS_UNMARKED.test(sentence.text);
      const cue = LOOKS_BACK.exec(sentence.text)?.[0];
      // "This is my dog" and "Run it again" tell and order, but "You said…" looks back whatever it ends in.
      const looksBack = cue !== undefined && (isAsked || isUnmarked || !/my$|our$|^again/i.test(cue));
      const isQuestion = isAsked || looksBack;
      const terms = [...indexTerms(isQuestion ? sentence.text.replace(ASKING_WORDS, " ") : sentence.text)];
      return { terms, isQuestion, mayBeQuestion: isQuestion || (isUnmarked && /\s|[^ -~]/.test(whole)), looksBack };
    })
    .sort((a, b) => Number(b.isQuestion) - Number(a.isQuestion));
  const terms = [...new Set(sentences.flatMap((sentence) => sentence.terms))].slice(0, MAX_TERMS);
  return { text, terms, sentences, asks: sentences.some(({ isQuestion }) => isQuestion) };
}
