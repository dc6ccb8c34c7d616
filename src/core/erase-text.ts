import { isUtf8 } from "../platform/bytes.js";
import { findText, mergeRanges, type TextRange } from "./find-text.js";
import { ExactNumber, isBytes, isList, isObject, type JsonObject, scalarText, tryParseJson } from "./json.js";
import { mapItems } from "./map-items.js";
import { toBuffer } from "./values.js";

/** The marker that replaces erased content. */
export const ERASED = "[erased]";

function splitsMarker(source: string, at: number): boolean {
  return source.slice(Math.max(0, at - ERASED.length + 1), at + ERASED.length - 1).includes(ERASED);
}

/**
 * The ranges of `source` that match one of `texts`, in order. Existing markers are skipped, so that erasing is
 * idempotent.
 */
export function findErasable(source: string, texts: readonly string[]): TextRange[] {
  const isErasable = ({ start, end }: TextRange): boolean =>
    !splitsMarker(source, start) && !splitsMarker(source, end) && source.slice(start, end) !== ERASED;
  return mergeRanges(findText(source, texts).filter(isErasable));
}

function eraseInProse(source: string, text: string): string {
  let result = source;
  // Repeat, because if the text itself contains a marker, a new marker and its neighbours can form a new occurrence.
  for (let ranges = findErasable(result, [text]); ranges.length > 0; ranges = findErasable(result, [text])) {
    const kept = ranges.map(({ start }, at) => result.slice(ranges[at - 1]?.end ?? 0, start));
    result = [...kept, result.slice(ranges.at(-1)?.end)].join(ERASED);
  }
  return result;
}

/**
 * Finds the strings and numbers in valid JSON. A single pattern for a whole string would overflow V8's stack on a long
 * one.
 */
function* findScalars(json: string): Generator<TextRange> {
  let start: number | undefined;
  for (const { 0: token, index } of json.matchAll(/\\.|"|-?\d[\d.eE+-]*/g)) {
    const end = index + token.length;
    if (start === undefined && token === '"') start = index;
    else if (start === undefined || token === '"') {
      yield { start: start ?? index, end };
      start = undefined;
    }
  }
}

function eraseInScalar(token: string, text: string): string {
  const value = token.startsWith('"') ? String(JSON.parse(token)) : token;
  const erased = eraseInString(value, text);
  const result = erased === value ? token : JSON.stringify(erased);
  if (!text.includes("\\")) return result;
  // The text may have been copied from the JSON, with its escapes.
  const asCopied = eraseInProse(result, text);
  return tryParseJson(asCopied) === undefined ? result : asCopied;
}

/** Edits one scalar at a time, so that the JSON stays valid and keeps its layout and its long numbers. */
function eraseInJson(json: string, text: string): string {
  let [result, copied] = ["", 0];
  for (const { start, end } of findScalars(json)) {
    result += json.slice(copied, start) + eraseInScalar(json.slice(start, end), text);
    copied = end;
  }
  result += json.slice(copied);
  // A text such as `"pin": 1234` runs across scalars. Removing it matters more than keeping the JSON valid.
  const mayRunAcross = /["[\]{},:]/.test(text) && /[\p{L}\p{N}]/u.test(text);
  return mayRunAcross ? eraseInProse(result, text) : result;
}

function eraseInString(source: string, text: string): string {
  // With no backslash there are no JSON escapes, so one search of the whole string finds everything.
  if (!source.includes("\\") && findErasable(source, [text]).length === 0) return source;
  const isJson = /^\s*["[{]/.test(source) && tryParseJson(source) !== undefined;
  return isJson ? eraseInJson(source, text) : eraseInProse(source, text);
}

/** `object` with `change` applied to each field, or the same object if that changes nothing. Keys stay distinct. */
export function mapFields(object: JsonObject, change: (key: string, value: unknown) => [string, unknown]): JsonObject {
  const fields = new Map<string, unknown>();
  let isChanged = false;
  for (const [oldKey, oldValue] of Object.entries(object)) {
    let [key, value] = change(oldKey, oldValue);
    isChanged ||= key !== oldKey || !Object.is(value, oldValue);
    if (key !== oldKey) while (fields.has(key) || Object.hasOwn(object, key)) key += ERASED;
    fields.set(key, value);
  }
  return isChanged ? Object.fromEntries(fields) : object;
}

/** Erases inside a text file. One that is not UTF-8 is read as Latin-1, which keeps its other bytes as they are. */
export function eraseInFile(bytes: Buffer, text: string): Buffer {
  const encoding = isUtf8(bytes) ? "utf8" : "latin1";
  const content = bytes.toString(encoding);
  const erased = eraseInString(content, text);
  return erased === content ? bytes : Buffer.from(erased, encoding);
}

/**
 * Replaces each occurrence of `text` in the strings, keys, numbers, URLs and UTF-8 bytes of `value` with the marker. A
 * number or URL that contained it becomes a string. Anything without an occurrence is returned as the same object.
 */
export function eraseText(value: string, text: string): string;
export function eraseText(value: JsonObject, text: string): JsonObject;
export function eraseText(value: unknown, text: string): unknown;
export function eraseText(value: unknown, text: string): unknown {
  if (typeof value === "string") return eraseInString(value, text);
  if (isList(value)) return mapItems(value, (item) => eraseText(item, text));
  if (isObject(value)) return mapFields(value, (key, inner) => [eraseInString(key, text), eraseText(inner, text)]);
  if (isBytes(value)) {
    const bytes = toBuffer(value);
    const erased = isUtf8(bytes) ? eraseInFile(bytes, text) : bytes;
    return erased === bytes ? value : erased;
  }
  if (typeof value !== "number" && !(value instanceof ExactNumber) && !(value instanceof URL)) return value;
  const written = value instanceof URL ? value.href : scalarText(value);
  const erased = eraseInProse(written, text);
  return erased === written ? value : erased;
}
