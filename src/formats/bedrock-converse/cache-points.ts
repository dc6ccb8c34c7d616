// A cache point is a block of its own, in the list of tools, in the system prompt or in a message.
import { isList, type JsonObject, listOf, objectOf, without } from "../../core/json.js";
import { claudeVersion } from "../model-names.js";
import { bodyRepair, type Repair } from "../repair/repair.js";
import { isTextDocument } from "./files.js";

/** Bedrock rejects more than this, counted over the tools, the prompt and the messages together. */
const MAX_POINTS = 4;

export const isCachePoint = (block: unknown): boolean => objectOf(block).cachePoint != null;
const lastsAnHour = (block: unknown): boolean => objectOf(objectOf(block).cachePoint).ttl === "1h";

/** The tools, the prompt and each message's content, in the order in which the cache reads them. */
const listsIn = ({ toolConfig, system, messages }: JsonObject): (readonly unknown[])[] =>
  [objectOf(toolConfig).tools, system, ...listOf(messages).map((message) => objectOf(message).content)].map(listOf);

const SYSTEM_LIST = 1;
const FIRST_MESSAGE_LIST = 2;

/**
 * `body` with the lists in `changed`, which are keyed by their indexes in `listsIn`. Everything else is shared with
 * `body`.
 */
function withLists(body: JsonObject, changed: ReadonlyMap<number, readonly unknown[]>): JsonObject {
  const [tools, system] = [changed.get(0), changed.get(SYSTEM_LIST)];
  const messages = listOf(body.messages).map((message, at) => {
    const content = changed.get(FIRST_MESSAGE_LIST + at);
    return content ? { ...objectOf(message), content } : message;
  });
  return {
    ...body,
    ...(tools && { toolConfig: { ...objectOf(body.toolConfig), tools } }),
    ...(system && { system }),
    ...(isList(body.messages) && { messages }),
  };
}

const refusesPointAfter = (block: unknown): boolean =>
  objectOf(block).reasoningContent != null || isTextDocument(block);

export function repairCachePoints(body: JsonObject, repairs: Repair[]): JsonObject {
  const lists = listsIn(body);
  const points = lists.flatMap((blocks, list) =>
    blocks.flatMap((block, at) => (isCachePoint(block) ? [{ block, list, at, before: blocks[at - 1] }] : [])),
  );
  const note = (fault: string, remedy: string) => repairs.push(bodyRepair("cachePoint", fault, remedy));
  const allowed = points.filter(({ before }) => !refusesPointAfter(before));
  if (allowed.length < points.length) note("a cache point follows reasoning, or a document that is text", "removed it");

  // The first point covers the prompt and the last ones cover the conversation, so those in between are removed.
  const excess = Math.max(0, allowed.length - MAX_POINTS);
  const kept = allowed.toSpliced(1, excess);
  if (excess > 0) note("there are more than four cache points", `removed ${excess}`);

  const firstShort = kept.findIndex(({ block }) => !lastsAnHour(block));
  const late = firstShort < 0 ? [] : kept.slice(firstShort).filter(({ block }) => lastsAnHour(block));
  if (late.length > 0) note("a one-hour cache point follows a five-minute one", "shortened it");

  const changed = new Map<number, readonly unknown[]>();
  for (const point of points.toReversed()) {
    const { block, list, at } = point;
    const blocks = changed.get(list) ?? lists[list] ?? [];
    if (!kept.includes(point)) changed.set(list, blocks.toSpliced(at, 1));
    else if (late.includes(point))
      changed.set(list, blocks.with(at, { cachePoint: without(objectOf(objectOf(block).cachePoint), "ttl") }));
  }
  return changed.size > 0 ? withLists(body, changed) : body;
}

/** The blocks after which `model` is known to accept a cache point. A model that cannot cache rejects any. */
function listCacheable(model: string | undefined): readonly string[] {
  if ((claudeVersion(model) ?? 0) >= 3.7) return ["text", "image", "toolUse", "toolResult"];
  return /\bamazon\.nova/.test(model ?? "") ? ["text"] : [];
}

/**
 * Adds cache points, while any are free, after the messages at `ends` (most useful first) and then after the prompt.
 */
export function markCache(body: JsonObject, ends: readonly number[], model: string | undefined): JsonObject {
  const lists = listsIn(body);
  const cacheable = listCacheable(model);
  const lastHourly = lists.findLastIndex((blocks) => blocks.some(lastsAnHour));
  const free = MAX_POINTS - lists.flat().filter(isCachePoint).length;
  const changed = new Map<number, readonly unknown[]>();
  for (const list of [...ends.filter((at) => at >= 0).map((at) => FIRST_MESSAGE_LIST + at), SYSTEM_LIST]) {
    const blocks = lists[list] ?? [];
    const at = blocks.findLastIndex((block) => cacheable.some((key) => objectOf(block)[key] != null));
    if (at >= 0 && list > lastHourly && changed.size < free && !blocks.slice(at).some(isCachePoint))
      changed.set(list, blocks.toSpliced(at + 1, 0, { cachePoint: { type: "default" } }));
  }
  return withLists(body, changed);
}
