export function sum<T>(items: Iterable<T>, amountOf: (item: T) => number): number {
  let total = 0;
  for (const item of items) total += amountOf(item);
  return total;
}

/** `part / whole`, rounded to three places, or `ifNone` if `whole` is 0. */
export const shareOf = (part: number, whole: number, ifNone = 0): number =>
  whole === 0 ? ifNone : Math.round((1000 * part) / whole) / 1000;
