// Tools such as `jq -S` sort keys. Their order matters to a prompt cache, to matching a resent history and to an
// adapter's saved items, so an export lists it in arrays, which no such tool changes.
import * as z from "zod";
import { isList, isObject, type JsonObject, objectOf } from "../core/json.js";

/**
 * Lists each order in which objects' keys were written. Objects with the same set of keys use the first order listed
 * for that set. Any other order is followed by the numbers of the objects that use it, counted among the objects with
 * that set.
 */
export const KEY_ORDER = z.array(z.tuple([z.array(z.string())], z.int()));

type KeyOrder = z.infer<typeof KEY_ORDER>;

const nameOf = (keys: readonly string[]): string => JSON.stringify(keys.toSorted());

/** Chooses the order of an object's keys. `number` counts the objects before it that have the same keys. */
type Arrange = (keys: string[], name: string, number: number) => readonly string[];

/** Visits objects in an order that does not depend on that of their keys. */
function arrangeKeys(root: JsonObject, arrange: Arrange): JsonObject {
  const counts = new Map<string, number>();
  function visit(value: unknown): unknown {
    if (isList(value)) return value.map(visit);
    if (!isObject(value)) return value;
    const keys = Object.keys(value);
    const name = nameOf(keys);
    const number = counts.get(name) ?? 0;
    counts.set(name, number + 1);
    const order = keys.length > 1 ? arrange(keys, name, number) : keys;
    const fields = new Map(keys.toSorted().map((key) => [key, visit(value[key])]));
    return Object.fromEntries(order.map((key) => [key, fields.get(key)]));
  }
  return objectOf(visit(root));
}

export function listKeyOrder(root: JsonObject): KeyOrder {
  const orders = new Map<string, KeyOrder[number]>();
  const firsts = new Map<string, string>();
  arrangeKeys(root, (keys, name, number) => {
    const text = JSON.stringify(keys);
    const order = orders.get(text) ?? [keys];
    orders.set(text, order);
    if (number === 0) firsts.set(name, text);
    if (firsts.get(name) !== text) order.push(number);
    return keys;
  });
  return [...orders.values()];
}

/** Puts back the order that `listKeyOrder` found. An object whose keys it does not list stays as it is. */
export function withKeyOrder(root: JsonObject, keyOrder: KeyOrder): JsonObject {
  const orders = new Map<string, Map<number | "others", string[]>>();
  for (const [keys, ...numbers] of keyOrder) {
    const name = nameOf(keys);
    const byNumber = orders.get(name) ?? new Map([["others", keys]]);
    for (const number of numbers) byNumber.set(number, keys);
    orders.set(name, byNumber);
  }
  return arrangeKeys(root, (keys, name, number) => {
    const byNumber = orders.get(name);
    return byNumber?.get(number) ?? byNumber?.get("others") ?? keys;
  });
}

/** The key orders in which the providers' own examples write messages, parts, tools and bodies. */
const USUAL_ORDERS = [
  "role tool_call_id name content parts tool_calls",
  "type id name text input cache_control",
  "id type function",
  "type call_id name arguments output",
  "type tool_use_id content is_error",
  "type toolCallId toolName input output value",
  "type thinking signature",
  "type role content",
  "name description parameters input_schema args response",
  "type description properties required",
  "model max_tokens system instructions tools messages input contents",
].map((keys) => keys.split(" "));

/** A guess at the order, where none is listed. */
export const withUsualKeyOrder = (root: JsonObject): JsonObject =>
  arrangeKeys(root, (keys) => {
    const usual = USUAL_ORDERS.find((order) => keys.every((key) => order.includes(key)));
    return usual?.filter((key) => keys.includes(key)) ?? keys;
  });
