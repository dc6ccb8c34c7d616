export function sum<T>(items: Iterable<T>, amountOf: (item: T) => number): number {
  let total = 0;
  for (const item of items) total += amountOf(item);
  return total;
}

/** `part` of `whole`, to three places. `ifNone` stands for a share of nothing. */
export const shareOf = (part: number, whole: number, ifNone = 0): number =>
  whole === 0 ? ifNone : Math.round((1000 * part) / whole) / 1000;
