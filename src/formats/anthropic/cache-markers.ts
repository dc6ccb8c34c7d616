import { isList, isObject, type JsonObject, listOf, objectOf, without } from "../../core/json.js";
import { bodyRepair, type Repair } from "../repair/repair.js";
import { asBlocks } from "./write.js";

/** Anthropic rejects more than this, counted over the tools, the prompt and the messages together. */
const MAX_MARKERS = 4;

const takesMarker = (block: JsonObject): boolean => block.type !== "thinking" && block.type !== "redacted_thinking";
const lastsAnHour = (block: JsonObject): boolean => objectOf(block.cache_control).ttl === "1h";

/** The body's own `cache_control` turns on automatic caching, which uses one of the four markers. */
const freeMarkers = (body: JsonObject): number => MAX_MARKERS - (body.cache_control ? 1 : 0);

/** Every tool, block and message, in the order in which the cache reads them. */
function blocksInOrder(body: JsonObject): JsonObject[] {
  const flatten = (list: unknown): JsonObject[] =>
    isList(list) ? list.filter(isObject).flatMap((block) => [...flatten(block.content), block]) : [];
  return [body.tools, body.system, body.messages].flatMap(flatten);
}

/** Applies `change` to each block, with its index in `blocksInOrder`. Anything unchanged is shared with `body`. */
function mapBlocks(body: JsonObject, change: (block: JsonObject, index: number) => JsonObject): JsonObject {
  let index = 0;
  const mapField = (owner: JsonObject, key: string): JsonObject => {
    const list = owner[key];
    if (!isList(list)) return owner;
    const mapped = list.map((block) => (isObject(block) ? change(mapField(block, "content"), index++) : block));
    return mapped.every((block, at) => block === list[at]) ? owner : { ...owner, [key]: mapped };
  };
  return ["tools", "system", "messages"].reduce(mapField, body);
}

export function repairMarkers(body: JsonObject, repairs: Repair[]): JsonObject {
  const marked = [...blocksInOrder(body).entries()].filter(([, block]) => block.cache_control);
  const allowed = marked.filter(([, block]) => takesMarker(block));
  if (allowed.length < marked.length)
    repairs.push(bodyRepair("cache_control", "a thinking block has a cache marker", "removed the marker"));

  // The first marker covers the prompt and the last ones cover the conversation, so those in between are removed.
  const excess = allowed.length - freeMarkers(body);
  const kept = new Map(excess > 0 ? allowed.toSpliced(1, excess) : allowed);
  if (excess > 0)
    repairs.push(bodyRepair("cache_control", "there are more than four cache markers", `removed ${excess}`));

  const [firstShort = Number.POSITIVE_INFINITY] = [...kept].find(([, block]) => !lastsAnHour(block)) ?? [];
  const late = new Set([...kept].filter(([at, block]) => at > firstShort && lastsAnHour(block)).map(([at]) => at));
  if (late.size > 0)
    repairs.push(bodyRepair("cache_control", "a one-hour cache marker follows a five-minute one", "shortened it"));

  if (kept.size === marked.length && late.size === 0) return body;
  return mapBlocks(body, (block, at) => {
    if (late.has(at)) return { ...block, cache_control: without(objectOf(block.cache_control), "ttl") };
    return block.cache_control && !kept.has(at) ? without(block, "cache_control") : block;
  });
}

/** Adds markers, while any are free, after the messages at `ends` (most useful first) and then after the prompt. */
export function markCache(original: JsonObject, ends: readonly number[]): JsonObject {
  // Only a block can have a marker. So all text is written as blocks, and a message looks the same after its marker has
  // moved on.
  const toBlocks = (content: unknown) => asBlocks(content).map((block) => ({ ...objectOf(block) }));
  const messages = listOf(original.messages).map((message) => ({
    ...objectOf(message),
    content: toBlocks(objectOf(message).content),
  }));
  const body: JsonObject = { ...original, ...(original.system ? { system: toBlocks(original.system) } : {}), messages };

  const blocks = blocksInOrder(body);
  const lastHourly = blocks.findLastIndex(lastsAnHour);
  const free = freeMarkers(body) - blocks.filter((block) => block.cache_control).length;
  const promptEnd = listOf(body.system).at(-1) ?? listOf(body.tools).findLast((tool) => !objectOf(tool).defer_loading);
  const wanted = [...ends.map((at) => messages[at]?.content.findLast(takesMarker)), promptEnd]
    .filter((block) => isObject(block) && !block.cache_control)
    .map((block) => blocks.lastIndexOf(objectOf(block)))
    .filter((at) => at > lastHourly);
  const chosen = new Set([...new Set(wanted)].slice(0, Math.max(0, free)));
  return mapBlocks(body, (block, at) => (chosen.has(at) ? { ...block, cache_control: { type: "ephemeral" } } : block));
}
