import { sum } from "../core/sum.js";
import { isFragment, type Term } from "./index-terms.js";
import { hasSeq } from "./posting-lists.js";
import { type Kind, kindOfPosting, lengthOfPosting, POSTINGS_PER_SEQ, type Posting, seqOfPosting } from "./postings.js";
import type { SeqLine } from "./seq-line.js";

/** What the index has for a query in one thread. */
export interface Matches {
  /** The messages that may be found. */
  readonly line: SeqLine;
  /**
   * The postings of each query term, oldest first. They end at the tip of `line`, and may include messages that are not
   * on it.
   */
  readonly postings: readonly (readonly Posting[])[];
}

export interface Ranked {
  /** The index of its thread among those that were searched. */
  readonly source: number;
  readonly seq: number;
  readonly score: number;
  /** The weight of the terms that the message has itself, before its kind, length and neighbours are counted. */
  readonly ownScore: number;
}

/** What each term of a query is worth. A rarer term is worth more, and one that no message has is worth nothing. */
export type TermWeights = ReadonlyMap<Term, number>;

// The numbers here were tuned on LoCoMo and XQuAD: see docs/measurements.md.

/** A fragment weighs less, because each word has several, and a fragment may also belong to a different word. */
const FRAGMENT_WEIGHT = 0.3;

/** Added to the message count, so that in a very short thread a word that most messages have still counts. */
const UNSEEN_MESSAGES = 20;

/** Several of the query's words in one message are worth more than their sum. */
export const scoreTogether = (weight: number): number => weight ** 1.5;

/** What people said counts for more than what a tool printed. */
const KIND_WEIGHTS: Readonly<Record<Kind, number>> = { said: 1, correcting: 1, system: 0.7, work: 0.55 };

/** As in BM25, a long message scores lower. The typical length is fixed, so that no totals need to be stored. */
const LENGTH = { typicalTerms: 100, effect: 0.25, power: 0.7 };

/**
 * The share of its score that a hit lends to the messages around it, by distance. An answer seldom repeats its
 * question's words, but it comes straight after the question. Beyond `MAX_NEW_DISTANCE`, a hit lends only to messages
 * that match too.
 */
const LENDING = [1, -1, 2, -2, 3, -3, 4, -4].map((distance, at) => ({
  distance,
  share: [0.5, 0.2, 0.3, 0.25][at] ?? 0.1,
}));
const MAX_NEW_DISTANCE = 2;

/** A message with more terms than this is clear about its subject by itself, so it lends less. */
const LENDING_TERMS = 60;

/** A hit that scores less than this share of the best lends too little to change the order. */
const LEAST_LENDER_SHARE = 0.1;

/**
 * The weight and lending of each combination of kind and length. A `"work"` message lends only to the message after it.
 */
const POSTING_CLASSES = Array.from({ length: POSTINGS_PER_SEQ }, (_, posting) => {
  const [kind, terms] = [kindOfPosting(posting), lengthOfPosting(posting)];
  const weight =
    KIND_WEIGHTS[kind] / (1 - LENGTH.effect + LENGTH.effect * (terms / LENGTH.typicalTerms) ** LENGTH.power);
  const lending = kind === "system" ? [] : LENDING.slice(0, kind === "work" ? 1 : undefined);
  return { weight, lending, lendingFactor: Math.min(1, LENDING_TERMS / terms) };
});

/**
 * How many messages have a term. If its postings were cut off at `limit`, the count is extrapolated from their density.
 */
function countMessagesWithTerm(line: SeqLine, all: readonly Posting[], limit: number): number {
  const isOnLine = (posting: Posting): boolean => line.positionOf(seqOfPosting(posting)) >= 0;
  const own = line.isUnbroken && isOnLine(all[0] ?? 0) ? all : all.filter(isOnLine);
  const [count, first] = [own.length, line.positionOf(seqOfPosting(own[0] ?? 0))];
  return all.length < limit || count === 0 ? count : (count * line.count) / (line.count - first);
}

const weighRarity = (holders: number, total: number): number =>
  Math.log((total + UNSEEN_MESSAGES + 1) / (holders + 0.5));
const countMessages = (matches: readonly Matches[]): number => sum(matches, ({ line }) => line.count);

/** The weight of a word that only one message has. */
export const rarestWeight = (matches: readonly Matches[]): number => weighRarity(1, countMessages(matches));

/** A term that more than this share of the messages have says nothing about the subject, in any language. */
const COMMON_SHARE = 1 / 6;

export function isCommon(term: Term, weights: TermWeights): boolean {
  const rarity = (weights.get(term) ?? 0) / (isFragment(term) ? FRAGMENT_WEIGHT : 1);
  return rarity > 0 && rarity < -Math.log(COMMON_SHARE);
}

/** BM25's inverse document frequency. `limit` must be the limit with which the postings were fetched. */
export function weighTerms(terms: readonly Term[], matches: readonly Matches[], limit: number): TermWeights {
  const total = countMessages(matches);
  return new Map(
    terms.map((term, at) => {
      const holders = sum(matches, ({ line, postings }) => countMessagesWithTerm(line, postings[at] ?? [], limit));
      return [term, holders === 0 ? 0 : weighRarity(holders, total) * (isFragment(term) ? FRAGMENT_WEIGHT : 1)];
    }),
  );
}

/** Limits how many postings are scored, so that the work does not grow with the thread. */
interface ScoringLimits {
  /**
   * A term with this many postings is common. It adds to messages that rarer terms found, and by itself finds only its
   * `newest`.
   */
  readonly commonFrom: number;
  readonly newest: number;
}

/** The total weight of the terms that each message has. */
function sumTermWeights(
  postings: Matches["postings"],
  weights: readonly number[],
  { commonFrom, newest }: ScoringLimits,
): Map<Posting, number> {
  const totals = new Map<Posting, number>();
  const terms = postings.map((list, at) => ({ list, weight: weights[at] ?? 0 })).sort((a, b) => b.weight - a.weight);
  const common = terms.filter(({ list }, at) => at > 0 && list.length >= commonFrom);
  for (const term of terms)
    if (common.includes(term))
      for (const posting of term.list.slice(-newest)) totals.set(posting, totals.get(posting) ?? 0);
    else for (const posting of term.list) totals.set(posting, (totals.get(posting) ?? 0) + term.weight);
  for (const [posting, total] of common.length > 0 ? totals : [])
    totals.set(posting, total + sum(common, ({ list, weight }) => (hasSeq(list, seqOfPosting(posting)) ? weight : 0)));
  return totals;
}

function scoreThread(line: SeqLine, totals: ReadonlyMap<Posting, number>, source: number): Ranked[] {
  const byPosition = new Map<number, { source: number; seq: number; score: number; ownScore: number }>();
  const lenders: { position: number; score: number; posting: Posting }[] = [];
  let best = 0;
  for (const [posting, ownScore] of totals) {
    const seq = seqOfPosting(posting);
    const position = line.positionOf(seq);
    if (position < 0) continue;
    const score = scoreTogether(ownScore) * (POSTING_CLASSES[posting % POSTINGS_PER_SEQ]?.weight ?? 0);
    byPosition.set(position, { source, seq, score, ownScore });
    best = Math.max(best, score);
    if (score >= LEAST_LENDER_SHARE * best) lenders.push({ position, score, posting });
  }
  for (const { position, score, posting } of lenders) {
    const { lending = [], lendingFactor = 0 } =
      (score >= LEAST_LENDER_SHARE * best && POSTING_CLASSES[posting % POSTINGS_PER_SEQ]) || {};
    for (const { distance, share } of lending) {
      const [near, lent] = [byPosition.get(position + distance), share * lendingFactor * score];
      const seq = near || Math.abs(distance) > MAX_NEW_DISTANCE ? 0 : line.seqAt(position + distance);
      // A call and its result have the same words, which must not count twice.
      if (near) near.score += near.ownScore > 0 && lending.length === 1 ? 0 : lent;
      else if (seq > 0) byPosition.set(position + distance, { source, seq, score: lent, ownScore: 0 });
    }
  }
  return [...byPosition.values()];
}

/** Sorts best first. Ties go to the earlier source, and then to the newer message. */
export const byRank = (a: Ranked, b: Ranked): number => b.score - a.score || a.source - b.source || b.seq - a.seq;

/** Scores every message that has a term or is near one that does. The result is unsorted. */
export function scoreMessages(matches: readonly Matches[], weights: TermWeights, limits: ScoringLimits): Ranked[] {
  const values = [...weights.values()];
  return matches.flatMap(({ line, postings }, source) =>
    scoreThread(line, sumTermWeights(postings, values, limits), source),
  );
}
