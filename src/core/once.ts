/**
 * Caches `compute`'s result for as long as its first argument lives. Any other arguments must always be the same for
 * that first one.
 */
export function oncePer<K extends object, Rest extends unknown[], V>(
  compute: (key: K, ...rest: Rest) => V,
): (key: K, ...rest: Rest) => V {
  const results = new WeakMap<K, { readonly value: V }>();
  return (key, ...rest) => {
    const known = results.get(key);
    if (known) return known.value;
    const value = compute(key, ...rest);
    results.set(key, { value });
    return value;
  };
}
