import { byRank, type Ranked } from "./rank.js";

export interface MeaningHit {
  /** The index of its thread among those that were searched. */
  readonly source: number;
  readonly seq: number;
  readonly closeness: number;
}

/**
 * Reciprocal rank fusion (Cormack, Clarke and Büttcher, 2009). Their offset of 60 ranks a message that is middling in
 * both lists above the best of either, so this is lower. The constants here were chosen with bench/meaning.js.
 */
const RANK_OFFSET = 10;

/** Matches by meaning weigh less, because a small embedding model finds less than a search by words does. */
const MEANING_WEIGHT = 0.7;

/** The share of its closeness that a message passes to its neighbours, by distance, as it does with its word score. */
const NEIGHBOUR_SHARES: readonly (readonly [distance: number, share: number])[] = [
  [1, 0.4],
  [-1, 0.2],
  [2, 0.2],
  [-2, 0.2],
];

const makeKey = (source: number, seq: number): string => `${source} ${seq}`;

/** The score of a rank, which is 1 for the first. */
const scoreRank = (index: number): number => (RANK_OFFSET + 1) / (RANK_OFFSET + 1 + index);

/**
 * Ranks best first. Only a `known` message gets a neighbour's share, because an adjacent seq may be on another branch.
 */
function rankByMeaning(hits: readonly MeaningHit[], known: ReadonlyMap<string, Ranked>): Ranked[] {
  const ranked = new Map<string, Ranked>();
  for (const { source, seq, closeness } of hits)
    for (const [distance, share] of [[0, 1] as const, ...NEIGHBOUR_SHARES]) {
      const key = makeKey(source, seq + distance);
      const message = known.get(key);
      if (message) ranked.set(key, { ...message, score: (ranked.get(key)?.score ?? 0) + share * closeness });
    }
  return [...ranked.values()].sort(byRank);
}

/**
 * Merges two ranked lists into one, best first. The scores come from ranks and are at most 1.7. If nothing was found by
 * meaning, they stay those of `byWords`. A message that was found only by meaning has an `ownScore` of 0.
 */
export function fuse(byWords: readonly Ranked[], byMeaning: readonly MeaningHit[]): Ranked[] {
  if (byMeaning.length === 0) return [...byWords];
  const fused = new Map<string, Ranked>();
  for (const { source, seq } of byMeaning) fused.set(makeKey(source, seq), { source, seq, score: 0, ownScore: 0 });
  for (const [index, hit] of byWords.entries())
    fused.set(makeKey(hit.source, hit.seq), { ...hit, score: scoreRank(index) });
  for (const [index, hit] of rankByMeaning(byMeaning, fused).entries()) {
    const key = makeKey(hit.source, hit.seq);
    fused.set(key, { ...hit, score: (fused.get(key)?.score ?? 0) + MEANING_WEIGHT * scoreRank(index) });
  }
  return [...fused.values()].sort(byRank);
}
