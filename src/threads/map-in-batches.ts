/** Threads are read this many at a time, so that a large project does not use up a store's connections. */
const READ_AT_ONCE = 8;

/** Like `Promise.all(items.map(work))`, a few at a time. */
export async function mapInBatches<T, R>(items: readonly T[], work: (item: T) => Promise<R>): Promise<R[]> {
  const results: R[] = [];
  for (let from = 0; from < items.length; from += READ_AT_ONCE)
    results.push(...(await Promise.all(items.slice(from, from + READ_AT_ONCE).map(work))));
  return results;
}
