import { isList, isObject, type JsonObject } from "../core/json.js";
import { isCachePoint } from "./bedrock-converse/cache-points.js";

/** The fields that hold cache markers. Clients move these to the end of each request. */
export const CACHE_MARKERS = ["cache_control", "prompt_cache_breakpoint"];

export const listIdentityKeys = (message: JsonObject): string[] =>
  Object.keys(message)
    .filter((key) => message[key] !== undefined && !CACHE_MARKERS.includes(key))
    .sort();

function contentIdentity(content: unknown): unknown {
  if (!isList(content)) return content;
  const blocks = content
    .filter((block) => !isCachePoint(block))
    .map((block) => (isObject(block) ? toIdentity(block) : block));
  // Only a block can have a marker, so a client writes a string as a single block for as long as it is marked.
  const [only, second] = blocks;
  return second === undefined && isObject(only) && only.type === "text" && Object.keys(only).length === 2
    ? only.text
    : blocks;
}

/**
 * What makes a resent message the same message: everything but its cache markers and the order of its own fields.
 * Threads store hashes of this, so changing it would stop stored histories from matching when they are resent.
 */
export function toIdentity(message: JsonObject): JsonObject {
  return Object.fromEntries(
    listIdentityKeys(message).map((key) => [key, key === "content" ? contentIdentity(message[key]) : message[key]]),
  );
}
