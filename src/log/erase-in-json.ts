// Erases text from JSON that is stored beside messages: a request body, or a framework's own copy of a message.
import { ERASED, eraseText, mapFields } from "../core/erase-text.js";
import {
  isList,
  isObject,
  type JsonObject,
  listOf,
  objectOf,
  scalarText,
  stringsIn,
  tryParseJson,
  without,
} from "../core/json.js";
import { mapItems } from "../core/map-items.js";
import { eraseInId, isId } from "../formats/erase/erase-fields.js";
import { DATA_URL_START } from "./outline.js";

/** Fields that give an object's kind. They are never erased, because the object would be unusable without them. */
const STRUCTURE = new Set(["type", "role", "state", "status", "model", "mediaType"]);

/** Everything under these fields is a tool's or the user's own data, so even its keys can be erased. */
const DATA = new Set(["input", "rawInput", "output", "data", "metadata"]);

/** Applies `change` to all but the structure. With `idText`, that text is erased in ids and names so that they stay valid. */
function mapContent(value: unknown, change: (content: unknown) => unknown, idText?: string): unknown {
  if (isList(value)) return mapItems(value, (item) => mapContent(item, change, idText));
  if (!isObject(value)) return change(value);
  return mapFields(value, (key, inner) => {
    if (typeof inner === "string" && STRUCTURE.has(key)) return [key, inner];
    if (typeof inner === "string" && idText !== undefined && isId(key, inner))
      return [key, eraseInId(inner, { owner: value, key }, idText)];
    return [key, DATA.has(key) ? change(inner) : mapContent(inner, change, idText)];
  });
}

/** As `eraseText`, but it leaves the structure alone. A number outside a tool's data is a setting, and stays. */
export const eraseInContent = (value: unknown, text: string): unknown =>
  mapContent(value, (content) => (typeof content === "number" ? content : eraseText(content, text)), text);

/** The strings and numbers in `value`, with those inside any JSON text. */
const listScalars = (value: unknown): string[] =>
  stringsIn(value, true).flatMap((text) =>
    /^[{[]/.test(text) ? [text, ...stringsIn(tryParseJson(text), true)] : [text],
  );

/** A provider looks these up or verifies them, and would reject the `[erased]` marker. So they are removed instead. */
const LINKS = ["id", "itemId", "signature", "encryptedContent", "reasoningEncryptedContent"];

const FILE_TYPE = /^(input_|reasoning-)?(file|image)$/;

/** The ids of the calls whose results an AI SDK message has lost whole. */
const listErasedResults = (messages: readonly JsonObject[]): unknown[] =>
  messages
    .flatMap(({ content }) => listOf(content).map(objectOf))
    .flatMap(({ toolCallId, output }) => (objectOf(output).value === ERASED ? [toolCallId] : []));

/** Makes the parts of an item that have lost their content ones that its framework can still read. */
function repairParts(value: unknown, erasedResults: readonly unknown[]): unknown {
  if (isList(value)) return mapItems(value, (part) => repairParts(part, erasedResults));
  if (!isObject(value)) return value;
  const { type, url, image, file, toolCallId, state } = value;
  const source = url ?? image ?? file;
  if (FILE_TYPE.test(String(type)) && stringsIn(source).includes(ERASED))
    return { type: String(type).startsWith("input_") ? "input_text" : "text", text: ERASED };
  // The model may have been sent only some of the output, and a tool's `toModelOutput` could not read a marker.
  if (state === "output-available" && erasedResults.includes(toolCallId))
    return { ...without(value, "output"), state: "output-error", errorText: ERASED };
  const links = LINKS.filter((key) => value[key] === ERASED);
  const part = links.length > 0 ? without(value, ...links) : value;
  return mapFields(part, (key, inner) => [key, DATA.has(key) ? inner : repairParts(inner, erasedResults)]);
}

/** Erases from `item` whatever its messages had `before` an erasure, and do not have `after` it. */
export function eraseMatching(
  item: JsonObject,
  before: readonly JsonObject[],
  after: readonly JsonObject[],
): JsonObject {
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
    return replacements.get(text) ?? (isGone(text.replace(DATA_URL_START, "")) ? ERASED : value);
  };
  if (replacements.size === 0) return item;
  return objectOf(repairParts(mapContent(item, change), listErasedResults(after)));
}
