import { sum } from "../core/sum.js";
import { isFragment, type Term } from "./index-terms.js";
import { type Kind, kindOfPosting, lengthOfPosting, type Posting, seqOfPosting } from "./postings.js";
import type { SeqLine } from "./seq-line.js";

/** What the index has for a query in one thread. */
export interface Matches {
  /** The messages that may be found. */
  readonly line: SeqLine;
  /** For each term of the query, oldest first. They may include messages that are not on `line`. */
  readonly postings: readonly (readonly Posting[])[];
}

export interface Ranked {
  /** The index of its thread among those that were searched. */
  readonly source: number;
  readonly seq: number;
  readonly score: number;
  /** The weight of the terms that it has itself, whatever its kind and length. */
  readonly ownScore: number;
}

/** What each term of a query is worth: more the rarer it is, and nothing if no message has it. */
export type TermWeights = ReadonlyMap<Term, number>;

const T = (name: string, value: number): number => Number(process.env[name] ?? value);

/** A fragment comes with others of the same word, and may belong to another word. */
const FRAGMENT_WEIGHT = T("FW", 0.35);

/** What people said counts for more than what a tool printed. */
const KIND_WEIGHTS: Readonly<Record<Kind, number>> = { user: 1, assistant: 1, system: 0.7, work: T("WW", 0.6) };

/** BM25's length normalisation, for a term that is counted once. The typical length is fixed, so no totals are stored. */
const TYPICAL_TERMS = T("TT", 100);
const LENGTH_EFFECT = T("LE", 0.25);
const weighPosting = (posting: Posting): number =>
  KIND_WEIGHTS[kindOfPosting(posting)] /
  (1 - LENGTH_EFFECT + LENGTH_EFFECT * (lengthOfPosting(posting) / TYPICAL_TERMS) ** T("LP", 0.7));
const POSTING_WEIGHTS = Array.from({ length: 64 }, (_, posting) => weighPosting(posting));

/**
 * The share of its score that a hit lends to the messages around it, by their distance. An answer seldom repeats the
 * words of its question, and it comes straight after it.
 */
const LENDING: readonly (readonly [distance: number, share: number])[] = [
  [1, T("L1", 0.4)],
  [-1, T("L2", 0.2)],
  [2, T("L3", 0.2)],
  [-2, T("L4", 0.2)],
];

/** A longer message says what it is about by itself, so it lends less. */
const LENDING_TERMS = T("LT", 60);

/** Of a list that stops at `limit`, only the density is known. */
function countHolders(line: SeqLine, all: readonly Posting[], limit: number): number {
  let [count, first] = [0, -1];
  for (const posting of all) {
    const position = line.positionOf(seqOfPosting(posting));
    if (position >= 0 && count++ === 0) first = position;
  }
  return all.length < limit || count === 0 ? count : (count * line.count) / (line.count - first);
}

/** Counted with the messages, so that in a very short thread a word that most of them have still counts. */
const UNSEEN_MESSAGES = T("UM", 20);

const weighRarity = (holders: number, matches: readonly Matches[]): number =>
  Math.log((sum(matches, ({ line }) => line.count) + UNSEEN_MESSAGES + 1) / (holders + 0.5));

/** The weight of a word that only one message has. */
export const rarestWeight = (matches: readonly Matches[]): number => weighRarity(1, matches);

/** BM25's inverse document frequency. `limit` is the one that the postings were asked for with. */
export function weighTerms(terms: readonly Term[], matches: readonly Matches[], limit: number): TermWeights {
  return new Map(
    terms.map((term, at) => {
      const holders = sum(matches, ({ line, postings }) => countHolders(line, postings[at] ?? [], limit));
      const rarity = holders === 0 ? 0 : weighRarity(holders, matches);
      return [term, rarity * (isFragment(term) ? FRAGMENT_WEIGHT : 1)];
    }),
  );
}

function rankThread({ line, postings }: Matches, weights: readonly number[], source: number): Ranked[] {
  const own = new Map<Posting, number>();
  for (const [at, list] of postings.entries())
    for (const posting of list) own.set(posting, (own.get(posting) ?? 0) + (weights[at] ?? 0));
  const ranked = new Map<number, { source: number; seq: number; score: number; ownScore: number }>();
  const add = (position: number, score: number, ownScore: number): void => {
    const known = ranked.get(position);
    if (known) {
      known.score += score;
      known.ownScore += ownScore;
    } else if (position >= 0 && position < line.count)
      ranked.set(position, { source, seq: line.seqAt(position), score, ownScore });
  };
  for (const [posting, total] of own) {
    const position = line.positionOf(seqOfPosting(posting));
    if (position < 0) continue;
    const score = total * (POSTING_WEIGHTS[posting % POSTING_WEIGHTS.length] ?? 0);
    add(position, score, total);
    const kind = kindOfPosting(posting);
    const lent = score * Math.min(1, LENDING_TERMS / lengthOfPosting(posting));
    if (kind === "user" || kind === "assistant")
      for (const [distance, share] of LENDING) add(position + distance, share * lent, 0);
  }
  return [...ranked.values()];
}

/** Of two that score the same, the one of the earlier source comes first, and then the newer. */
export const byRank = (a: Ranked, b: Ranked): number => b.score - a.score || a.source - b.source || b.seq - a.seq;

/** Every message that has a term or is beside one that does, in no order. */
export function scoreMessages(matches: readonly Matches[], weights: TermWeights): Ranked[] {
  const values = [...weights.values()];
  return matches.flatMap((one, source) => rankThread(one, values, source));
}
