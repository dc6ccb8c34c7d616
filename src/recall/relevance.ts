import { sum } from "../core/sum.js";
import { isFragment, type Term } from "../search/index-terms.js";
import { isCommon, type TermWeights } from "../search/rank.js";
import type { Question } from "./question.js";

/**
 * What it takes to match a sentence of the user's well. `rarity` is the weight of the terms that match, where 1 is that
 * of a word which only one message has, and `share` is how much of the sentence that must be, short of `plenty`. A word that has just been
 * said is more likely to go on from there than to look back, so it counts only by `ifRecent`. A statement seldom looks
 * back at all, and every block brings the next compaction nearer, so it takes more.
 */
const QUESTION = { rarity: 0.5, share: 0.25, ifRecent: 0.6, plenty: 2 };
const STATEMENT = { rarity: 1, share: 0.6, ifRecent: 0.2, plenty: 4 };

/** A word that no message has shows that the subject is new, or is only another way to put it. */
const UNKNOWN_WORD = 0.5;

/** People ask the same small questions again and again, so an earlier question must match by this much rarity. */
const ASKED_BEFORE = 1.2;

/** The more else a message says, the likelier that one sentence matches by chance. */
const WHOLE_MESSAGE = { share: 0.3, plenty: 2.5 };

/** Returns a test of whether a text with some of the question's terms is a good match for any one of its sentences. */
export function makeRelevanceTest(
  { terms: all, sentences }: Question,
  weights: TermWeights,
  rarestWeight: number,
  recent: ReadonlySet<Term>,
): (has: (term: Term) => boolean, isQuestion?: boolean) => boolean {
  const isTelling = (term: Term): boolean => !isCommon(term, weights);
  const weighAll = (terms: readonly Term[]): number =>
    sum(terms.filter(isTelling), (term) => weights.get(term) || (isFragment(term) ? 0 : UNKNOWN_WORD * rarestWeight));
  const ofMessage = Math.min(WHOLE_MESSAGE.plenty * rarestWeight, WHOLE_MESSAGE.share * weighAll(all));
  const needs = sentences.map(({ terms, isQuestion }) => {
    const { rarity, share, ifRecent, plenty } = isQuestion ? QUESTION : STATEMENT;
    const weigh = (term: Term): number => (weights.get(term) ?? 0) * (recent.has(term) ? ifRecent : 1);
    const least = Math.max(rarity * rarestWeight, Math.min(plenty * rarestWeight, share * weighAll(terms)), ofMessage);
    return { terms: terms.filter((term) => weigh(term) > 0 && isTelling(term)), weigh, least };
  });
  return (has, isQuestion) =>
    needs.some(
      ({ terms, weigh, least }) =>
        sum(terms, (term) => (has(term) ? weigh(term) : 0)) >=
        (isQuestion ? Math.max(least, ASKED_BEFORE * rarestWeight) : least),
    );
}

/**
 * With all-MiniLM-L6-v2, the nearest message is this close for 98% of LoCoMo's questions, and for 2% of unrelated ones.
 * A statement is always close to earlier talk of its subject, so it takes more.
 */
const LEAST_CLOSENESS = { question: 0.35, statement: 0.55 };

export const isCloseInMeaning = ({ asks }: Question, closeness: number): boolean =>
  closeness >= LEAST_CLOSENESS[asks ? "question" : "statement"];
