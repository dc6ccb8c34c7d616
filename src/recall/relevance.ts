import { sum } from "../core/sum.js";
import { isFragment, type Term } from "../search/index-terms.js";
import { isCommon, type TermWeights } from "../search/rank.js";
import type { QuerySentence, Question } from "./question.js";

/**
 * What it takes to be a good match for each kind of user sentence. A weight of 1 is a word that only one message has.
 *
 * The matching terms must weigh at least `rarity`. They must also be `share` of the sentence's weight, unless they
 * weigh `plenty`. A word that was just said probably continues the current topic, so its weight is multiplied by
 * `ifRecent`. A statement has the highest bar, because it seldom refers back, and every block brings the next
 * compaction nearer.
 */
const LOOKING_BACK = { rarity: 0.5, share: 0.25, ifRecent: 1, plenty: 1.5 };
const QUESTION = { rarity: 0.5, share: 0.28, ifRecent: 0.6, plenty: 2.5 };
const STATEMENT = { rarity: 0.95, share: 0.6, ifRecent: 0.2, plenty: 6 };

/** The weight of a word that no message has. Such a word may mean that the subject is new, or may be only a synonym. */
const UNKNOWN_WORD = 0.5;

/**
 * A match must also cover this share of the whole message, because in a long message one sentence may match by chance.
 */
const WHOLE_MESSAGE_SHARE = 0.3;

/**
 * The more often a subject has come up, the more common its words are, and in a small project they may be in every
 * message. So a text also matches a question if it has this share of the question's words, however common, unless they
 * were all just said.
 */
const MOST_WORDS = 0.65;

type HasTerm = (term: Term) => boolean;

interface Evidence {
  readonly weights: TermWeights;
  readonly rarestWeight: number;
  /** The terms of the messages just before the question. */
  readonly recent: ReadonlySet<Term>;
}

const weighAll = (terms: readonly Term[], { weights, rarestWeight }: Evidence): number =>
  sum(terms, (term) =>
    isCommon(term, weights) ? 0 : weights.get(term) || (isFragment(term) ? 0 : UNKNOWN_WORD * rarestWeight),
  );

function testByWeight(
  { terms, isQuestion, looksBack }: QuerySentence,
  floor: number,
  evidence: Evidence,
): (has: HasTerm) => boolean {
  const { weights, rarestWeight, recent } = evidence;
  const { rarity, share, ifRecent, plenty } = looksBack ? LOOKING_BACK : isQuestion ? QUESTION : STATEMENT;
  const least = Math.max(
    rarity * rarestWeight,
    Math.min(plenty * rarestWeight, Math.max(share * weighAll(terms, evidence), floor)),
  );
  const informative = terms.filter((term) => weights.get(term) && !isCommon(term, weights));
  return (has) =>
    sum(informative, (term) => (has(term) ? (weights.get(term) ?? 0) * (recent.has(term) ? ifRecent : 1) : 0)) >= least;
}

function testByWords({ terms, looksBack }: QuerySentence, { weights, recent }: Evidence): (has: HasTerm) => boolean {
  const words = terms.filter((term) => !isFragment(term));
  const known = words.filter((term) => weights.get(term));
  const least = MOST_WORDS * (known.length + UNKNOWN_WORD * (words.length - known.length));
  return (has) => {
    const held = known.filter(has);
    return held.length >= least && held.some((term) => looksBack || !recent.has(term));
  };
}

/**
 * Returns a function that tests whether a text, given the terms that it has, matches any sentence of the question well.
 */
export function makeRelevanceTest({ terms, sentences }: Question, evidence: Evidence): (has: HasTerm) => boolean {
  const floor = WHOLE_MESSAGE_SHARE * weighAll(terms, evidence);
  const tests = sentences.flatMap((sentence) => {
    const isMainQuestion = sentence.looksBack || (sentence.mayBeQuestion && 2 * sentence.terms.length >= terms.length);
    return isMainQuestion
      ? [testByWeight(sentence, 0, evidence), testByWords(sentence, evidence)]
      : testByWeight(sentence, floor, evidence);
  });
  return (has) => tests.some((test) => test(has));
}

/**
 * With all-MiniLM-L6-v2, the nearest message is this close for 98% of LoCoMo's questions, and for 2% of unrelated ones.
 * A statement is always close to earlier messages on its subject, so its bar is higher.
 */
const LEAST_CLOSENESS = { question: 0.35, statement: 0.55 };

export const isCloseInMeaning = ({ asks }: Question, closeness: number): boolean =>
  closeness >= LEAST_CLOSENESS[asks ? "question" : "statement"];
