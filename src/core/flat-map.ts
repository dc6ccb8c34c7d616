/** `items.flatMap(listOf)`, for code that runs on every request. V8's own takes several times as long. */
export function flatMap<T, U>(items: readonly T[], listOf: (item: T) => readonly U[]): U[] {
  const all: U[] = [];
  for (const item of items) for (const one of listOf(item)) all.push(one);
  return all;
}
