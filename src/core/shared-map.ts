/**
 * The version in package.json, which a test keeps equal to this. Different versions share nothing, because their
 * internals may differ.
 */
const VERSION = "0.1.0";

/**
 * A `WeakMap` that all copies of this version in a process share. Next.js bundles one copy for pages and another for
 * routes, and an app keeps one memory for both on `globalThis`.
 */
export function sharedMap<K extends object, V>(name: string): WeakMap<K, V> {
  const key = Symbol.for(`threadfold@${VERSION}/${name}`);
  if (!(key in globalThis)) Reflect.defineProperty(globalThis, key, { value: new WeakMap() });
  return Reflect.get(globalThis, key);
}
