// Erasing in what is stored beside messages: a body, and a framework's own copy of a message.
import { ERASED, eraseText, mapFields, mapItems } from "../core/erase-text.js";
import { isList, isObject, type JsonObject, objectOf, scalarText, stringsIn, tryParseJson } from "../core/json.js";

/** These say what a thing is. Without them a body or an item could not be used. */
const STRUCTURE = new Set(["type", "role", "state", "status", "model", "mediaType"]);

/** All under these is a tool's or the user's own data, its keys too. */
const DATA = new Set(["input", "rawInput", "output", "data", "metadata"]);

function mapContent(value: unknown, change: (content: unknown) => unknown): unknown {
  if (isList(value)) return mapItems(value, (item) => mapContent(item, change));
  if (!isObject(value)) return change(value);
  return mapFields(value, (key, inner) => {
    if (STRUCTURE.has(key) && typeof inner === "string") return [key, inner];
    return [key, DATA.has(key) ? change(inner) : mapContent(inner, change)];
  });
}

/** As `eraseText`, but it leaves the structure alone. A number outside a tool's data is a setting, and stays. */
export const eraseInContent = (value: unknown, text: string): unknown =>
  mapContent(value, (content) => (typeof content === "number" ? content : eraseText(content, text)));

/** The strings and numbers in `value`, with those inside any JSON text. */
const listScalars = (value: unknown): string[] =>
  stringsIn(value, true).flatMap((text) =>
    /^[{[]/.test(text) ? [text, ...stringsIn(tryParseJson(text), true)] : [text],
  );

/** Erases from `item` whatever its messages had `before` an erasure, and do not have `after` it. */
export function eraseAlike(item: JsonObject, before: readonly JsonObject[], after: readonly JsonObject[]): JsonObject {
  const [old, fresh] = [listScalars(before), listScalars(after)];
  const kept = new Set(fresh);
  const replacements = new Map<string, string>();
  for (const [at, text] of old.entries()) {
    const inPlace = old.length === fresh.length ? fresh[at] : undefined;
    if (!kept.has(text)) replacements.set(text, inPlace?.includes(ERASED) ? inPlace : ERASED);
  }
  const isGone = (text: string): boolean => replacements.get(text) === ERASED;
  const change = (value: unknown): unknown => {
    if (isList(value) || isObject(value)) {
      const scalars = stringsIn(value, true);
      if (scalars.length > 0 && scalars.every(isGone)) return isList(value) ? [] : {};
      return isList(value) ? mapItems(value, change) : mapFields(value, (key, inner) => [key, change(inner)]);
    }
    const text = scalarText(value);
    // A message holds a file's base64 without the start of its URL.
    return replacements.get(text) ?? (isGone(text.replace(/^data:[^,]{0,200},/, "")) ? ERASED : value);
  };
  return replacements.size === 0 ? item : objectOf(mapContent(item, change));
}
