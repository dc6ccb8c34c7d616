/** `list` with `change` applied to each item, or the same array if that changes nothing. */
export function mapItems<T>(list: readonly T[], change: (item: T) => T): readonly T[] {
  const items = list.map((item) => change(item));
  return items.every((item, at) => Object.is(item, list[at])) ? list : items;
}
