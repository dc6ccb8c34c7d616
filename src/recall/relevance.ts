import { sum } from "../core/sum.js";
import { isFragment, type Term } from "../search/index-terms.js";
import type { TermWeights } from "../search/rank.js";
import type { Question } from "./question.js";

const T = (name: string, value: number): number => Number(process.env[name] ?? value);

/**
 * What it takes to match a sentence of the user's well. `rarity` is the weight of the terms that match, where 1 is that
 * of a word which only one message has. `share` is how much of the sentence that is. A statement seldom looks back, and
 * every block brings the next compaction nearer, so it takes more.
 */
const QUESTION = { rarity: T("QR", 0.5), share: T("QS", 0.3) };
const STATEMENT = { rarity: T("SR", 0.9), share: T("SS", 0.5) };

/** A word that no message has shows that the subject is new, or is only another way to put it. */
const UNKNOWN_WORD = T("UW", 0.5);

/** Returns a test of whether a text with some of the question's terms is a good match for any one of its sentences. */
export function makeRelevanceTest(
  question: Question,
  weights: TermWeights,
  rarestWeight: number,
): (has: (term: Term) => boolean) => boolean {
  const weigh = (term: Term): number => weights.get(term) ?? 0;
  const needs = question.sentences.map(({ terms, isQuestion }) => {
    const { rarity, share } = isQuestion ? QUESTION : STATEMENT;
    const whole = sum(terms, (term) => weigh(term) || (isFragment(term) ? 0 : UNKNOWN_WORD * rarestWeight));
    return { terms: terms.filter(weigh), least: Math.max(rarity * rarestWeight, share * whole) };
  });
  return (has) => needs.some(({ terms, least }) => sum(terms, (term) => (has(term) ? weigh(term) : 0)) >= least);
}
