// Finds which sentences of a reply belong with the user's messages before and after it.
import { sum } from "../../core/sum.js";
import { head } from "../../core/text.js";
import type { CountText } from "../../tokens/tokenizer.js";
import type { AnalyzedSentence, Sentence } from "./sentences.js";

/**
 * A reply's lead is its opening sentences. "Done!" doesn't say what was done, so the lead is extended until it is this
 * long.
 */
const LEAD_CHARS = 40;
const MAX_LEAD_SENTENCES = 3;

/** A reply up to this long is quoted whole as the outcome. */
const WHOLE_REPLY_CHARS = 200;

/** The indexes of the sentences that give a reply's result: its opening, and the first mention of any setback. */
export function findLead(reply: readonly AnalyzedSentence[], isInWork: boolean): number[] {
  if (isInWork && sum(reply, ({ text }) => text.length) <= WHOLE_REPLY_CHARS) return [...reply.keys()];
  const lead: number[] = [];
  let chars = 0;
  for (const [at, { text, isLeadIn }] of reply.slice(0, MAX_LEAD_SENTENCES).entries()) {
    lead.push(at);
    chars += isLeadIn ? 0 : text.length;
    if (chars >= LEAD_CHARS) break;
  }
  const setback = isInWork ? reply.findIndex(({ has }) => has("setback")) : -1;
  return setback >= lead.length ? [...lead, setback] : lead;
}

/** A shorter question, such as "Shall I do that?", makes no sense without the sentence before it. */
const SHORT_QUESTION_CHARS = 32;
const MAX_QUESTIONS = 6;

/** The user is assumed to answer only questions within this many sentences of the end of a reply. */
const CLOSING_SENTENCES = 3;

const NUMBERED = /^\W{0,6}(?:\p{L}{1,12} )?(\d)[.):]/u;
const CHOICE = /(?<![\w.])[1-9](?![\w-]|\.\d)/g;
const MAX_CHOICE_CHARS = 200;

/**
 * The indexes of the sentences in `reply` that `answer` may refer to: its questions (or else its closing offer), and
 * any numbered choices.
 */
export function findAsked(reply: readonly Sentence[], answer: string, isNudge: boolean): number[] {
  const indexes = [...reply.keys()];
  const chosen = answer.length <= MAX_CHOICE_CHARS ? [...new Set(answer.match(CHOICE))] : [];
  const choices = chosen.flatMap(
    (digit) => indexes.findLast((at) => NUMBERED.exec(reply[at]?.text ?? "")?.[1] === digit) ?? [],
  );
  const questions = indexes.filter((at) => reply[at]?.isQuestion);
  if (NUMBERED.test(answer) && answer.includes("\n")) return [...choices, ...questions.slice(-MAX_QUESTIONS)];
  const closing = questions.filter((at) => at >= reply.length - CLOSING_SENTENCES);
  const [first] = closing;
  if (first === undefined) return isNudge && choices.length === 0 ? indexes.slice(-2) : choices;
  const isVague = isNudge && first > 0 && (reply[first]?.text.length ?? 0) < SHORT_QUESTION_CHARS;
  return [...choices, ...(isVague ? [first - 1] : []), ...closing];
}

/** About the length of a short sentence. */
const BRIEF_TOKENS = 14;

/** Whether a sentence of `message` means little without the question before it: "Kowalczyk", "yes", "2. the blue one". */
export function needsItsQuestion(
  sentence: AnalyzedSentence,
  message: string,
  isAgreeing: boolean,
  count: CountText,
): boolean {
  if ((isAgreeing && sentence.index === 0) || NUMBERED.test(sentence.text)) return true;
  return !sentence.isQuestion && count(head(message, 10 * BRIEF_TOKENS)) <= BRIEF_TOKENS && !sentence.has("self");
}
