import { sum } from "../core/sum.js";

export interface Piece {
  readonly size: number;
  /** It cannot be made smaller than this. */
  readonly floor: number;
}

/**
 * The highest cap on each piece's size that brings the sum within `total`, so that the largest are cut first. Zero if
 * no cap does.
 */
export function findSizeCap(pieces: readonly Piece[], total: number): number {
  const fits = (level: number): boolean =>
    sum(pieces, ({ size, floor }) => Math.min(size, Math.max(level, floor))) <= total;
  let low = 0;
  let high = pieces.reduce((largest, { size }) => Math.max(largest, size), 0);
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (fits(middle)) low = middle;
    else high = middle - 1;
  }
  return low;
}
