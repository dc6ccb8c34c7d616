import * as z from "zod";
import { isList, isObject, type JsonObject, objectOf, stringsIn } from "../core/json.js";

/**
 * An outline is a framework's item with its long strings cut out, so that an output or an image is stored only once, in
 * the messages. Strings are numbered in document order. `texts` maps the number of a string in the item to the number
 * of the string in the messages that must be appended to it.
 */
const OUTLINE = z.object({ item: z.custom<JsonObject>(isObject), texts: z.record(z.string(), z.int().min(0)) });
export type Outline = z.infer<typeof OUTLINE>;

/**
 * The value of `metadata.threadfold.items` on the last message of some items. `messages` is how many messages each item
 * became.
 */
export const OUTLINES = z.array(OUTLINE.extend({ messages: z.int().min(0) }));

export function readOutlines(metadata: JsonObject | undefined): z.infer<typeof OUTLINES> | undefined {
  const { items } = objectOf(metadata?.threadfold);
  return items === undefined ? undefined : OUTLINES.safeParse(items).data;
}

/** Shorter ones are left where they are, so that an outline can be read. */
const MIN_CHARS = 64;

/** Messages hold a file's base64 without this. */
export const DATA_URL_START = /^data:[^,]{0,200},/;

function mapStrings(item: JsonObject, change: (text: string, number: number) => string): JsonObject {
  let number = 0;
  const visit = (value: unknown): unknown => {
    if (typeof value === "string") return change(value, number++);
    if (isList(value)) return value.map(visit);
    return isObject(value) ? Object.fromEntries(Object.entries(value).map(([key, one]) => [key, visit(one)])) : value;
  };
  return objectOf(visit(item));
}

export function makeOutline(whole: JsonObject, messages: readonly JsonObject[]): Outline {
  const numbers = new Map(stringsIn(messages).map((text, number) => [text, number]));
  const texts: Outline["texts"] = {};
  const item = mapStrings(whole, (text, number) => {
    if (text.length < MIN_CHARS) return text;
    const start = numbers.has(text) ? "" : (DATA_URL_START.exec(text)?.[0] ?? "");
    const found = numbers.get(text.slice(start.length));
    if (found === undefined) return text;
    texts[number] = found;
    return start;
  });
  return { item, texts };
}

export function fillIn({ item, texts }: Outline, messages: readonly JsonObject[]): JsonObject {
  const strings = stringsIn(messages);
  return mapStrings(item, (start, number) => start + (strings[texts[number] ?? -1] ?? ""));
}
