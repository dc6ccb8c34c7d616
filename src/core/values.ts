import { ThreadfoldError } from "./errors.js";
import { isBytes, isList, isObject } from "./json.js";
import { MAX_CHARS, MAX_DEPTH, tooDeep, tooLong } from "./limits.js";
import { mapItems } from "./map-items.js";

/**
 * The size charged for each field or item on top of its text, so that a huge structure of empty values hits the limit
 * too.
 */
const NODE_CHARS = 16;

/**
 * The size of `value` in characters. Throws `too_large` as soon as it exceeds `maxChars` or the limit on nesting. The
 * first `ownLevels` levels don't count toward that limit.
 */
export function measure(value: unknown, path: string, maxChars = MAX_CHARS, ownLevels = 0): number {
  let chars = 0;
  const visit = (inner: unknown, depth: number): void => {
    chars += NODE_CHARS + (typeof inner === "string" ? inner.length : isBytes(inner) ? inner.byteLength : 0);
    if (chars > maxChars) throw tooLong(`The request, up to ${path},`);
    if (typeof inner === "bigint")
      throw new ThreadfoldError(
        "invalid_input",
        `${path} contains a bigint, which JSON cannot represent. Convert it to a string or a number.`,
      );
    if (!isList(inner) && !isObject(inner)) return;
    if (depth >= MAX_DEPTH) throw tooDeep(path);
    for (const child of isList(inner) ? inner : Object.values(inner)) visit(child, depth + 1);
  };
  visit(value, -ownLevels);
  return chars;
}

/** A deep copy that shares its strings with the original, which makes `sameValue` on the two nearly free. */
export function copyValue(value: unknown): unknown {
  if (typeof value !== "object") return value;
  if (isList(value)) return value.map(copyValue);
  if (isObject(value)) {
    // Every message of every request is copied, and `Object.fromEntries` is several times slower.
    const copy = { ...value };
    for (const key of Object.keys(copy)) if (typeof copy[key] === "object") copy[key] = copyValue(copy[key]);
    return copy;
  }
  if (value instanceof Uint8Array) return Uint8Array.prototype.slice.call(value);
  if (value instanceof ArrayBuffer) return value.slice(0);
  return value instanceof URL ? new URL(value) : value;
}

/** Deep equality in which the order of keys counts, as it does for a prompt cache. */
export function sameValue(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (typeof a !== "object" || typeof b !== "object" || a === null || b === null) return false;
  if (isList(a)) return isList(b) && a.length === b.length && a.every((item, at) => sameValue(item, b[at]));
  if (isObject(a)) {
    if (!isObject(b)) return false;
    const keys = Object.keys(a);
    let at = 0;
    for (const key in b) if (key !== keys[at++] || !sameValue(a[key], b[key])) return false;
    return at === keys.length;
  }
  if (isBytes(a)) return isBytes(b) && toBuffer(a).equals(toBuffer(b));
  return a.constructor === b.constructor && JSON.stringify(a) === JSON.stringify(b);
}

/** Deep equality in which the order of keys does not count. */
export function isDeepEqual(a: unknown, b: unknown): boolean {
  if (isList(a)) return isList(b) && a.length === b.length && a.every((item, at) => isDeepEqual(item, b[at]));
  if (!isObject(a) || !isObject(b)) return Object.is(a, b) || sameValue(a, b);
  const keys = Object.keys(a);
  return (
    keys.length === Object.keys(b).length && keys.every((key) => Object.hasOwn(b, key) && isDeepEqual(a[key], b[key]))
  );
}

export function toBuffer(bytes: Uint8Array | ArrayBuffer): Buffer {
  return bytes instanceof Uint8Array ? Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length) : Buffer.from(bytes);
}

/** `value` with every lone surrogate replaced by U+FFFD. Anything without one is returned as the same object. */
export function wellFormed(value: unknown): unknown {
  if (typeof value === "string") return value.toWellFormed();
  if (isList(value)) return mapItems(value, wellFormed);
  if (!isObject(value)) return value;
  const keys = Object.keys(value);
  const fields = keys.map((key) => wellFormed(value[key]));
  if (keys.every((key, at) => key.isWellFormed() && Object.is(fields[at], value[key]))) return value;
  return Object.fromEntries(keys.map((key, at) => [key.toWellFormed(), fields[at]]));
}
