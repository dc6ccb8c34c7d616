// Chooses which sentences of the matching messages are worth quoting, and which other sentences each must be quoted
// with.

import type { Term } from "../search/index-terms.js";
import { type Ranked, scoreTogether, type TermWeights } from "../search/rank.js";
import { type Candidate, type Reader, weighMatch } from "./candidates.js";

/** A sentence, which comes first in `together`, and the sentences that must be quoted with it. */
export interface Choice {
  readonly together: readonly [Candidate, ...Candidate[]];
  readonly score: number;
}

export interface Hit extends Ranked {
  readonly matches: ReadonlyMap<Candidate, ReadonlySet<Term>>;
  /** Whether it is the nearest message in meaning. That doesn't tell which of its sentences has the answer. */
  readonly isNearest: boolean;
}

/** This share of a sentence's score comes from its message, and the rest from the sentence itself. */
const MESSAGE_SHARE = 0.5;

/** The share of its score that a sentence passes to the next one in its message, and to the one before. */
const NEXT_SHARE = 0.75;
const PREVIOUS_SHARE = 0.55;

/** A sentence that scores less than this share of the best score is noise. */
const LEAST_SHARE = 0.35;

/** An answer that shares no word with the question is assumed to be in the first sentences of its message. */
const OPENING = { sentences: 3, share: 0.85, shareBesideMatches: 0.5 };

/** A shorter sentence, such as "Yes, the second one", means nothing alone. */
const SHORT_CHARS = 28;

/** A line that matches well keeps this share of its own score, however long the output that it is buried in. */
const ALONE_SHARE = 0.7;

/** A sentence of a few words, such as "Thanks, Mel!", seldom answers anything. */
const SUBSTANTIAL_CHARS = 40;
const lengthFactor = ({ sentence }: Candidate): number => Math.min(1, sentence.text.length / SUBSTANTIAL_CHARS);

const MAX_CHOICES = 60;

const LIST_ITEM = /^(?:[-*•+|]|\d{1,2}[.)]) /;
const MAX_LIST_ITEMS = 30;

/** The sentence that introduces the list that `candidate` is in. */
function findLeadIn({ sentence, index }: Candidate, all: readonly Candidate[]): Candidate | undefined {
  if (!LIST_ITEM.test(sentence.text)) return undefined;
  return all.slice(Math.max(0, index - MAX_LIST_ITEMS), index).findLast((one) => /[:：]\**$/.test(one.sentence.text));
}

/**
 * The sentences that `candidate` must be quoted with: a question needs the start of its answer, and a short answer its
 * question.
 */
function findCompanions(candidate: Candidate, reader: Reader): Candidate[] {
  const { sentence, index, message } = candidate;
  const all = reader.sentences(candidate);
  if (sentence.isQuestion) {
    const next = reader.sentences(reader.beside(candidate, 1)).filter((one) => one.message.role !== message.role);
    const end = next.findIndex((one) => one.sentence.text.length >= SHORT_CHARS);
    return next.slice(0, Math.min(OPENING.sentences, end < 0 ? next.length : end + 1));
  }
  const isShort = sentence.text.length < SHORT_CHARS;
  const before = index > 0 ? all[index - 1] : reader.sentences(reader.beside(candidate, -1)).at(-1);
  const isNeeded = isShort && before && (index > 0 || before.sentence.isQuestion);
  return [findLeadIn(candidate, all) ?? [], isNeeded ? before : []].flat();
}

function scoreSentences(hit: Hit, reader: Reader, weights: TermWeights): Map<Candidate, number> {
  const all = reader.sentences(hit);
  const scores = new Map<Candidate, number>();
  const offer = (candidate: Candidate | undefined, full: number): void => {
    if (!candidate) return;
    const score = hit.matches.has(candidate) ? full : full * lengthFactor(candidate);
    if (score > (scores.get(candidate) ?? 0)) scores.set(candidate, score);
  };
  for (const [candidate, terms] of hit.matches) {
    const weight = weighMatch(terms, weights);
    const share =
      MESSAGE_SHARE * lengthFactor(candidate) + (1 - MESSAGE_SHARE) * Math.min(1, weight / (hit.ownScore || 1));
    const score = Math.max(hit.score * share, ALONE_SHARE * scoreTogether(weight));
    offer(candidate, score);
    offer(all[candidate.index + 1], score * NEXT_SHARE);
    offer(all[candidate.index - 1], score * PREVIOUS_SHARE);
  }
  const openingScore = hit.score * (hit.matches.size === 0 ? OPENING.share : OPENING.shareBesideMatches);
  for (const candidate of all.slice(0, hit.isNearest ? MAX_CHOICES / 3 : OPENING.sentences))
    offer(candidate, openingScore);
  return scores;
}

/** The sentences worth quoting from `hits`, best first. */
export function listChoices(hits: readonly Hit[], reader: Reader, weights: TermWeights): Choice[] {
  const scored = hits.flatMap((hit) => [...scoreSentences(hit, reader, weights)]).sort(([, a], [, b]) => b - a);
  const least = LEAST_SHARE * (scored[0]?.[1] ?? 0);
  return scored
    .filter(([, score]) => score >= least)
    .slice(0, MAX_CHOICES)
    .map(([candidate, score]) => ({ together: [candidate, ...findCompanions(candidate, reader)], score }));
}
