// A message's spelling is what `toIdentity` leaves out: the order of its fields and its cache markers. With it, the
// message can be written again exactly as its client sent it. A spelling contains none of the message's content.
import { isList, isObject, type JsonObject, objectOf } from "../core/json.js";
import { isCachePoint } from "./bedrock-converse/cache-points.js";
import { CACHE_MARKERS, listIdentityKeys, toIdentity } from "./identity.js";

export interface Spelling {
  /**
   * The fields in order. Each is an index among the fields of the message's identity, or a cache marker with its value.
   */
  readonly fields: readonly (number | readonly [name: string, value: unknown])[];
  /** Present if the content is a list. A block that is not an object has `null`. */
  readonly blocks?: readonly (Spelling | { readonly cachePoint: unknown } | null)[];
}

/**
 * With `keepsMarkers` false, returns the spelling that the message will have once its client has moved the markers on.
 */
export function findSpelling(message: JsonObject, keepsMarkers = true): Spelling {
  const keys = listIdentityKeys(message);
  const fields = Object.entries(message).flatMap(([key, value]): Spelling["fields"] => {
    if (value === undefined) return [];
    return CACHE_MARKERS.includes(key) ? (keepsMarkers ? [[key, value]] : []) : [keys.indexOf(key)];
  });
  if (!isList(message.content)) return { fields };
  const blocks = message.content.flatMap((block): NonNullable<Spelling["blocks"]> => {
    if (isCachePoint(block)) return keepsMarkers ? [{ cachePoint: objectOf(block).cachePoint }] : [];
    return [isObject(block) ? findSpelling(block, keepsMarkers) : null];
  });
  return { fields, blocks };
}

function respellContent(content: unknown, blocks: NonNullable<Spelling["blocks"]>): unknown[] {
  const left = isList(content) ? content.toReversed() : [{ text: content, type: "text" }];
  return blocks.map((block) => {
    if (block === null) return left.pop();
    return "cachePoint" in block ? block : respell(objectOf(left.pop()), block);
  });
}

/** Rewrites `message` with the spelling of another message that has the same identity. */
export function respell(message: JsonObject, { fields, blocks }: Spelling): JsonObject {
  const identity = toIdentity(message);
  const entries = listIdentityKeys(identity).map((key) => {
    const value = identity[key];
    return [key, key === "content" && blocks ? respellContent(value, blocks) : value] as const;
  });
  return Object.fromEntries(
    fields.map((field) => (typeof field === "number" ? entries[field] : field)).filter((entry) => entry !== undefined),
  );
}
