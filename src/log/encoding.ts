import { ExactNumber, isBytes, isList, isObject, type JsonObject, objectOf, without } from "../core/json.js";
import { MAX_DEPTH } from "../core/limits.js";
import { copyValue, toBuffer } from "../core/values.js";

/**
 * JSON has no bytes, URLs, dates or exact large numbers. Each is stored as a string, and this key lists its type and
 * path.
 */
const TYPES_KEY = "$types";

const bytesOf = (base64: string) => new Uint8Array(Buffer.from(base64, "base64"));

const REVIVERS = new Map<unknown, (text: string) => unknown>([
  ["Buffer", (text) => Buffer.from(text, "base64")],
  ["Uint8Array", bytesOf],
  ["ArrayBuffer", (text) => bytesOf(text).buffer],
  ["URL", (text) => new URL(text)],
  ["Date", (text) => new Date(text)],
  ["Number", (text) => new ExactNumber(text)],
]);

function asText(value: unknown): readonly [type: string, text: string] | undefined {
  if (isBytes(value)) {
    const type = Buffer.isBuffer(value) ? "Buffer" : value instanceof Uint8Array ? "Uint8Array" : "ArrayBuffer";
    return [type, toBuffer(value).toString("base64")];
  }
  if (value instanceof URL) return ["URL", value.href];
  if (value instanceof Date) return ["Date", value.toJSON() ?? ""];
  return value instanceof ExactNumber ? ["Number", value.text] : undefined;
}

/**
 * Whether `value` is plain JSON. Nearly every record is, and this check is much quicker than listing the other values.
 */
function isJson(value: unknown): boolean {
  if (typeof value !== "object" || value === null) return true;
  if (isList(value)) return value.every(isJson);
  return isObject(value) && (typeof value.toJSON === "function" || Object.values(value).every(isJson));
}

/** JSON text, which escapes NUL and lone surrogates and keeps the order of keys. `decode` reverses it. */
export function encode(record: JsonObject): string {
  if (isJson(record)) return JSON.stringify(record);
  const types: string[][] = [];
  const path: string[] = [];
  const plain = (value: unknown): unknown => {
    if (typeof value !== "object" || value === null) return value;
    const special = asText(value);
    if (special) types.push([special[0], ...path]);
    if (special || typeof objectOf(value).toJSON === "function") return special?.[1] ?? value;
    const before = types.length;
    const fields = Object.entries(value).map(([key, inner]) => {
      path.push(key);
      const field = [key, plain(inner)] as const;
      path.pop();
      return field;
    });
    if (types.length === before) return value;
    return Object.assign(isList(value) ? [] : Object.create(null), Object.fromEntries(fields));
  };
  return JSON.stringify({ ...objectOf(plain(record)), [TYPES_KEY]: types });
}

/** Throws if `text` is not what `encode` writes. */
export function decode(text: string): unknown {
  const record: unknown = JSON.parse(text);
  const types = objectOf(record)[TYPES_KEY];
  if (!isObject(record) || !isList(types)) return record;
  for (const entry of types) {
    const [type, ...path] = Array.from(Object(entry), String);
    const own = (owner: unknown, key: string): unknown => Object.getOwnPropertyDescriptor(owner, key)?.value;
    const key = path.pop() ?? "";
    const owner = path.reduce(own, record);
    const [revive, value] = [REVIVERS.get(type), own(owner, key)];
    if (!revive || typeof value !== "string") throw new TypeError(`${TYPES_KEY} names a value that is not there`);
    Object.defineProperty(owner, key, { value: revive(value) });
  }
  return without(record, TYPES_KEY);
}

/** Stored values are within `MAX_DEPTH`, and a record adds a few levels of its own. */
const MAX_RECORD_DEPTH = 2 * MAX_DEPTH;

const isDeeperThan = (value: unknown, levels: number): boolean =>
  (isList(value) || isObject(value)) &&
  (levels === 0 || Object.values(value).some((inner) => isDeeperThan(inner, levels - 1)));

/** `decode` for a text from a store. It also throws for nesting that could overflow the stack, which only damage causes. */
export function decodeStored(text: string): unknown {
  const record = decode(text);
  if (text.length > 2 * MAX_RECORD_DEPTH && isDeeperThan(record, MAX_RECORD_DEPTH))
    throw new TypeError("it is nested too deeply");
  return record;
}

const hasToJson = (value: unknown): boolean =>
  isList(value)
    ? value.some(hasToJson)
    : isObject(value) && (typeof value.toJSON === "function" || Object.values(value).some(hasToJson));

/** A copy of `value` with every `toJSON` applied, so that what we validate is what will be stored. */
export function copyAsStored(value: unknown): unknown {
  const copy = copyValue(value);
  return hasToJson(copy) ? objectOf(decode(encode({ copy }))).copy : copy;
}
