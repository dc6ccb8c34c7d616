import { type JsonObject, scalarText } from "../../core/json.js";
import { ANY_CALL } from "../../core/links.js";
import type { Part } from "../../core/message.js";
import { opaquePart } from "../parts.js";

// An item's id opens with a prefix for its type. These are the ones in Codex's `ResponseItem::id_prefix`, and in
// OpenAI's guide to MCP.

/** Calls, by the type of the item that answers them. */
const CALL_PREFIXES = new Map([
  ["fc", "function_call_output"],
  ["ctc", "custom_tool_call_output"],
  ["lsh", "local_shell_call_output"],
  ["tsc", "tool_search_output"],
]);
const RESULT_PREFIX = /^(fco|ctco|tso)$/;

/** Items that are not paired by a `call_id`. An approval is paired by its request's own id. */
const OTHER_PREFIX = /^(msg|amsg|rs|cmp|at|ws|ig|mcp|mcpl|mcpr)$/;

export const isReference = ({ role, type, id }: JsonObject): boolean =>
  type === "item_reference" || (role === undefined && type == null && typeof id === "string");

/**
 * Reads a reference to a stored item. Its id may show the item's type. If not, it is assumed to be whatever its
 * neighbours need.
 */
export function readReference(raw: JsonObject): Part {
  const id = scalarText(raw.id);
  const [, prefix = ""] = /^([a-z]+)_/.exec(id) ?? [];
  const isKnown = CALL_PREFIXES.has(prefix) || RESULT_PREFIX.test(prefix) || OTHER_PREFIX.test(prefix);
  return {
    ...opaquePart(raw, "item_reference"),
    id: prefix === "mcpr" ? id : undefined,
    mayBeCallFor: isKnown ? CALL_PREFIXES.get(prefix) : ANY_CALL,
    mayBeResult: !isKnown || RESULT_PREFIX.test(prefix),
    anchor: prefix === "cmp",
  };
}
