import { POSTINGS_PER_SEQ, type Posting, type PostingsQuery } from "./postings.js";

/** How many of the sorted `postings` are for messages up to the seq `through`. */
export function countThrough(postings: readonly Posting[], through: number): number {
  const bound = (through + 1) * POSTINGS_PER_SEQ;
  let [low, high] = [0, postings.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((postings[middle] ?? bound) < bound) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Whether the sorted `postings` have one for `seq`. */
export const hasSeq = (postings: readonly Posting[], seq: number): boolean =>
  (postings[countThrough(postings, seq - 1)] ?? Number.POSITIVE_INFINITY) < (seq + 1) * POSTINGS_PER_SEQ;

/** A copy of those of the sorted `postings` that a query asks for. */
export function takeNewest(postings: readonly Posting[], { through, limit }: Omit<PostingsQuery, "terms">): Posting[] {
  const end = countThrough(postings, through);
  return postings.slice(Math.max(0, end - limit), end);
}

/** The newest `limit` postings from both lists. All of `newer` must come after `older`. */
export function joinNewest(older: Posting[], newer: readonly Posting[], limit: number): Posting[] {
  if (newer.length === 0) return older;
  return older.slice(Math.max(0, older.length + newer.length - limit)).concat(newer);
}
