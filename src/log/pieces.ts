// An image or a long output is stored as a piece: a record apart from its message, which has a placeholder instead. A
// request that has cut the value then need not read it.
import { isBytes, isList, isObject, type JsonObject, objectOf, tryParseJson } from "../core/json.js";
import { toBuffer } from "../core/values.js";

/** Below this, a second call of the store would cost more than it saves. */
const MIN_PIECE_CHARS = 8192;

/** The start of a file stays in its placeholder, because that is where most images give their size. */
const FILE_START = /^(?:data:[^,]{0,200},)?[A-Za-z0-9+/]{128}/;

export const pieceName = (seq: number, index: number): string => `message/${seq}/${index}`;

/** The text by which a placeholder is known wherever it is copied to. It is valid base64. */
export const pieceMark = (index: number): string => `ThreadfoldPiece0${String(index).padStart(8, "0")}`;

export const isFile = (value: unknown): boolean =>
  isBytes(value) || (typeof value === "string" && FILE_START.test(value));

/**
 * A placeholder parses as the same kind of part as `value` and needs the same repairs, so reports do not depend on
 * which was read.
 */
function makePlaceholder(value: string | Uint8Array | ArrayBuffer, mark: string): unknown {
  if (typeof value !== "string") return Buffer.concat([toBuffer(value).subarray(0, 96), Buffer.from(mark, "base64")]);
  const text = value.isWellFormed() ? mark : `${mark}\ud800`;
  const json = /^\s*[{[]/.test(value) ? tryParseJson(value) : undefined;
  if (json === undefined) return (FILE_START.exec(value)?.[0] ?? "") + text;
  return isList(json) ? `["${text}"]` : `{"mark":"${text}"}`;
}

export const valueAt = (owner: unknown, keys: readonly string[]): unknown =>
  keys.reduce((inner, key) => Object.getOwnPropertyDescriptor(Object(inner), key)?.value, owner);

/** A copy of `owner` with `value` at the end of `keys`. */
export function withValueAt(owner: JsonObject, keys: readonly string[], value: unknown): JsonObject {
  const put = (inner: unknown, depth: number): unknown => {
    const key = keys[depth];
    if (key === undefined) return value;
    const changed = put(valueAt(inner, [key]), depth + 1);
    return isList(inner) ? inner.with(Number(key), changed) : { ...objectOf(inner), [key]: changed };
  };
  return objectOf(put(owner, 0));
}

/** `message` with a placeholder for each large value, and those values with the keys that lead to them. */
export function splitPieces(message: JsonObject): { rest: JsonObject; pieces: { keys: string[]; value: unknown }[] } {
  const pieces: { keys: string[]; value: unknown }[] = [];
  const keys: string[] = [];
  let rest = message;
  const visit = (value: unknown): void => {
    if (isList(value) || isObject(value))
      for (const [key, inner] of Object.entries(value)) {
        keys.push(key);
        visit(inner);
        keys.pop();
      }
    else if (
      (typeof value === "string" && value.length >= MIN_PIECE_CHARS) ||
      (isBytes(value) && value.byteLength >= MIN_PIECE_CHARS)
    ) {
      rest = withValueAt(rest, keys, makePlaceholder(value, pieceMark(pieces.length)));
      pieces.push({ keys: [...keys], value });
    }
  };
  visit(message);
  return { rest, pieces };
}
