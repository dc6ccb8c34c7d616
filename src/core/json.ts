import { isSafeNumber, parse } from "lossless-json";
import { randomText } from "../platform/crypto.js";
import { MAX_DEPTH } from "./limits.js";

export type JsonObject = { readonly [key: string]: unknown };

const EXACT = Symbol.for("threadfold.exact-number");

/** A JSON number kept as it was written, because a double would round it. */
export class ExactNumber {
  constructor(readonly text: string) {}

  get [EXACT](): true {
    return true;
  }

  /** Makes `instanceof` work for numbers from a memory that another copy of the package opened. */
  static [Symbol.hasInstance](value: unknown): boolean {
    return typeof value === "object" && value !== null && EXACT in value;
  }

  /** A plain `JSON.stringify`, such as an SDK's, writes it as a number from Node 21 on, and as a string before that. */
  toJSON(): unknown {
    return Reflect.get(JSON, "rawJSON")?.(this.text) ?? this.text;
  }
}

/** Whether `value` is an object with fields, and not an array, bytes, a URL, a date or an `ExactNumber`. */
export function isObject(value: unknown): value is JsonObject {
  if (typeof value !== "object" || value === null || Array.isArray(value)) return false;
  if (Object.getPrototypeOf(value) === Object.prototype) return true;
  return !(isBytes(value) || value instanceof URL || value instanceof Date || value instanceof ExactNumber);
}

export const isBytes = (value: unknown): value is Uint8Array | ArrayBuffer =>
  value instanceof Uint8Array || value instanceof ArrayBuffer;

export const isList = (value: unknown): value is readonly unknown[] => Array.isArray(value);

export const stringOf = (value: unknown): string | undefined => (typeof value === "string" ? value : undefined);
export const numberOf = (value: unknown): number | undefined => (typeof value === "number" ? value : undefined);
export const objectOf = (value: unknown): JsonObject => (isObject(value) ? value : {});

/**
 * Converts a scalar to text, and anything else to "". `String` would throw on an object with a `toString` field, or a
 * very deep array.
 */
export const scalarText = (value: unknown): string =>
  value instanceof ExactNumber ? value.text : Object(value) === value ? "" : String(value);

/** Returns an array as it is, a single value as a list of one, and null or undefined as an empty list. */
export const listOf = (value: unknown): readonly unknown[] => (isList(value) ? value : value == null ? [] : [value]);

export function without(object: JsonObject | undefined, ...keys: readonly string[]): JsonObject {
  return Object.fromEntries(Object.entries(object ?? {}).filter(([key]) => !keys.includes(key)));
}

export function withoutUndefined(object: JsonObject): JsonObject {
  return Object.fromEntries(Object.entries(object).filter(([, value]) => value !== undefined));
}

/**
 * A double holds 15 digits exactly. The exact parser is five times slower, so it is used only if a number is longer.
 */
const LONG_NUMBER = /(?:^|[:,[])\s{0,1000}-?[\d.]{16}/;

function isTooDeep(value: unknown, depth = 0): boolean {
  if (!isList(value) && !isObject(value)) return false;
  return depth >= MAX_DEPTH || Object.values(value).some((inner) => isTooDeep(inner, depth + 1));
}

function parseWith(text: string, parseNumber: (digits: string) => unknown): unknown {
  return parse(text, null, { parseNumber, onDuplicateKey: ({ newValue }) => newValue });
}

/** Like `JSON.parse`, including its `SyntaxError`, but it does not round long numbers. */
export function parseJson(text: string): unknown {
  const value: unknown = JSON.parse(text);
  if (!LONG_NUMBER.test(text) || isTooDeep(value)) return value;
  return parseWith(text, (digits) => (isSafeNumber(digits) ? Number(digits) : new ExactNumber(digits)));
}

/** The value of `text`, or `undefined` if it is not JSON or is nested too deeply to walk. */
export function tryParseJson(text: string): unknown {
  try {
    const value = parseJson(text);
    return isTooDeep(value) ? undefined : value;
  } catch {
    return undefined;
  }
}

/** Parses text that is known to be JSON, keeping every number as it was written (`1.50`, `1e3`). */
export const parseJsonAsWritten = (text: string): unknown => parseWith(text, (digits) => new ExactNumber(digits));

/**
 * A random stand-in for a number that `JSON.stringify` cannot write. It is never sent, so no input can imitate it. It
 * is generated on first use, because a Cloudflare Worker may not generate random values while it loads.
 */
let placeholder: string | undefined;

/**
 * Like `JSON.stringify`, but it writes an `ExactNumber` or a bigint as a number. lossless-json's writer is not used,
 * because it mistakes any object with an `isLosslessNumber` field for a number.
 */
export function toJsonText(value: unknown, indent?: number): string {
  if (typeof value === "string" || typeof value === "number") return JSON.stringify(value);
  const numbers: string[] = [];
  function holdPlace(this: JsonObject, key: string, converted: unknown): unknown {
    const given = this[key];
    if (!(given instanceof ExactNumber) && typeof given !== "bigint") return converted;
    numbers.push(scalarText(given));
    placeholder ??= randomText(16, "hex");
    return placeholder;
  }
  const text = JSON.stringify(value, holdPlace, indent) ?? "null";
  let at = 0;
  return numbers.length === 0 ? text : text.replaceAll(`"${placeholder}"`, () => numbers[at++] ?? "");
}

/** Applies `change` to each object in the array `object[key]`. Returns `object` itself if there is no such array. */
export function withEach(object: JsonObject, key: string, change: (item: JsonObject) => JsonObject): JsonObject {
  const items = object[key];
  return isList(items) ? { ...object, [key]: items.map((item) => (isObject(item) ? change(item) : item)) } : object;
}

/** Every string in `value`, however it is nested. With `numbers`, each number too, as text. */
export function stringsIn(value: unknown, numbers = false): string[] {
  if (typeof value === "string") return [value];
  if (numbers && (typeof value === "number" || value instanceof ExactNumber)) return [toJsonText(value)];
  return (isList(value) ? value : Object.values(objectOf(value))).flatMap((inner) => stringsIn(inner, numbers));
}
