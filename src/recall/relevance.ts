import { sum } from "../core/sum.js";
import { isFragment, type Term } from "../search/index-terms.js";
import { isCommon, type TermWeights } from "../search/rank.js";
import type { Asking, Question } from "./question.js";

/**
 * What it takes to match a sentence of the user's well. Weights are counted in words that only one message has. The
 * terms that match must weigh `rarity`, and must be `share` of the sentence unless they weigh `plenty`. A word that has
 * just been said more likely goes on from there than looks back, so it counts only by `ifRecent`. A statement seldom
 * looks back at all, and every block brings the next compaction nearer, so it takes more.
 */
const LOOKING_BACK = { rarity: 0.5, share: 0.25, ifRecent: 1, plenty: 1.5 };
const QUESTION = { rarity: 0.5, share: 0.28, ifRecent: 0.6, plenty: 2.5 };
const STATEMENT = { rarity: 0.95, share: 0.6, ifRecent: 0.2, plenty: 6 };

/** A word that no message has shows that the subject is new, or is only another way to put it. */
const UNKNOWN_WORD = 0.5;

/** The more else a message says, the likelier that one sentence matches by chance. */
const WHOLE_MESSAGE_SHARE = 0.3;

/**
 * The more often a subject has come up, the commoner its words are, and in a small project they may be in every message.
 * So a question is also matched by a text with this share of its words, however common, unless they have just been said.
 */
const MOST_WORDS = 0.65;

type Has = (term: Term) => boolean;

export interface Evidence {
  readonly weights: TermWeights;
  readonly rarestWeight: number;
  /** The terms of what has just been said. */
  readonly recent: ReadonlySet<Term>;
}

const weighAll = (terms: readonly Term[], { weights, rarestWeight }: Evidence): number =>
  sum(terms, (term) =>
    isCommon(term, weights) ? 0 : weights.get(term) || (isFragment(term) ? 0 : UNKNOWN_WORD * rarestWeight),
  );

function testByWeight(
  { terms, isQuestion, looksBack }: Asking,
  floor: number,
  evidence: Evidence,
): (has: Has) => boolean {
  const { weights, rarestWeight, recent } = evidence;
  const { rarity, share, ifRecent, plenty } = looksBack ? LOOKING_BACK : isQuestion ? QUESTION : STATEMENT;
  const least = Math.max(
    rarity * rarestWeight,
    Math.min(plenty * rarestWeight, Math.max(share * weighAll(terms, evidence), floor)),
  );
  const telling = terms.filter((term) => weights.get(term) && !isCommon(term, weights));
  return (has) =>
    sum(telling, (term) => (has(term) ? (weights.get(term) ?? 0) * (recent.has(term) ? ifRecent : 1) : 0)) >= least;
}

function testByWords({ terms, looksBack }: Asking, { weights, recent }: Evidence): (has: Has) => boolean {
  const words = terms.filter((term) => !isFragment(term));
  const known = words.filter((term) => weights.get(term));
  const least = MOST_WORDS * (known.length + UNKNOWN_WORD * (words.length - known.length));
  return (has) => {
    const held = known.filter(has);
    return held.length >= least && held.some((term) => looksBack || !recent.has(term));
  };
}

/** Returns a test of whether a text with some of the question's terms is a good match for any one of its sentences. */
export function makeRelevanceTest({ terms, sentences }: Question, evidence: Evidence): (has: Has) => boolean {
  const floor = WHOLE_MESSAGE_SHARE * weighAll(terms, evidence);
  const tests = sentences.flatMap((sentence) => {
    const isPointed = sentence.looksBack || (sentence.mayBeQuestion && 2 * sentence.terms.length >= terms.length);
    return isPointed
      ? [testByWeight(sentence, 0, evidence), testByWords(sentence, evidence)]
      : testByWeight(sentence, floor, evidence);
  });
  return (has) => tests.some((test) => test(has));
}

/**
 * With all-MiniLM-L6-v2, the nearest message is this close for 98% of LoCoMo's questions, and for 2% of unrelated ones.
 * A statement is always close to earlier talk of its subject, so it takes more.
 */
const LEAST_CLOSENESS = { question: 0.35, statement: 0.55 };

export const isCloseInMeaning = ({ asks }: Question, closeness: number): boolean =>
  closeness >= LEAST_CLOSENESS[asks ? "question" : "statement"];
