import { isFromUser, type Message } from "../core/message.js";
import { head, tail } from "../core/text.js";
import { splitProse } from "../digest/notes/sentences.js";
import { userParts } from "../digest/user-text.js";
import { indexTerms, type Term } from "../search/index-terms.js";

/** One sentence of a user's message. Any sentence may be the one that refers to something earlier. */
export interface QuerySentence {
  readonly terms: readonly Term[];
  readonly isQuestion: boolean;
  /** Whether it is a question, or a few words with no punctuation. */
  readonly mayBeQuestion: boolean;
  /** Whether it explicitly refers to something earlier, as in "what did you say" or "remind me". */
  readonly looksBack: boolean;
}

/** What a user's message asks about. */
export interface Question {
  readonly text: string;
  /** The terms of the whole message, with those from its questions first. */
  readonly terms: readonly Term[];
  /** Whether any of its sentences is a question. */
  readonly asks: boolean;
  readonly sentences: readonly QuerySentence[];
}

/** Only this much of each end of a long message is read, because that is where the request is. */
const END_CHARS = 600;
const MAX_TERMS = 96;

/**
 * Speech and hasty typing have no question marks. So in any language, a message this short with no full stop may be a
 * question.
 */
const MAX_UNMARKED_CHARS = 60;

// The patterns below are English. They only add to the rules that work in every language.
const ASKS_UNMARKED = /^(?:(?:so|and|ok|sorry|please),? )?(?:what|which|who|where|give me|i need the)\b.{0,400}[^!]$/i;
const LOOKS_BACK =
  /\b(?:remind me|you remember|i forg[eo]t|did (?:i|we)|did you (?:say|tell|mention|recommend|suggest)|(?:you|i|we) (?:said|told|mentioned|recommended|suggested|discussed|decided|agreed)|(?:was|were|is|'s) (?:my|our))\b|\b(?:again|earlier)[?.]?$/i;

/** Words that show that the user is asking, but not what about. They are removed before searching. */
const ASKING_WORDS =
  /\b(?:say|said|tell|told|remind|remember|recall|forg[eo]t|mention(?:ed)?|earlier|please|regarding|give(?= me)|need(?= the)|if you don't mind(?: \w{1,20}ing)?)\b/gi;

/**
 * Returns `undefined` if the user typed nothing in `message`. `answers` is the command with which the previous reply
 * ended.
 */
export function readQuestion(message: Message, answers: string | undefined): Question | undefined {
  const typed = isFromUser(message) ? userParts(message, answers).flatMap((part) => part.typed || []) : [];
  const whole = typed.join("\n");
  if (whole === "") return undefined;
  const text = whole.length > 2 * END_CHARS ? `${head(whole, END_CHARS)}\n${tail(whole, END_CHARS)}` : whole;
  const isUnmarked = whole.length <= MAX_UNMARKED_CHARS && !/[.!。！।]/.test(whole);
  const sentences = splitProse(text)
    .sentences.map((sentence): QuerySentence => {
      const isAsked = sentence.isQuestion || ASKS_UNMARKED.test(sentence.text);
      const cue = LOOKS_BACK.exec(sentence.text)?.[0];
      // "This is my dog" and "Run it again" refer to nothing earlier unless they are questions. "You said…" always
      // does.
      const looksBack = cue !== undefined && (isAsked || isUnmarked || !/my$|our$|^again/i.test(cue));
      const isQuestion = isAsked || looksBack;
      const terms = [...indexTerms(isQuestion ? sentence.text.replace(ASKING_WORDS, " ") : sentence.text)];
      return { terms, isQuestion, mayBeQuestion: isQuestion || (isUnmarked && /\s|[^ -~]/.test(whole)), looksBack };
    })
    .sort((a, b) => Number(b.isQuestion) - Number(a.isQuestion));
  const terms = [...new Set(sentences.flatMap((sentence) => sentence.terms))].slice(0, MAX_TERMS);
  return { text, terms, sentences, asks: sentences.some(({ isQuestion }) => isQuestion) };
}
