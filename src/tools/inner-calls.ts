import { isObject, type JsonObject, listOf, objectOf, stringOf, toJsonText, tryParseJson } from "../core/json.js";
import type { CallPart, Part } from "../core/message.js";
import { oncePer } from "../core/once.js";
import { findScriptCalls, type ScriptCall } from "./script-calls.js";

export const readArguments = oncePer((call: CallPart): JsonObject => objectOf(tryParseJson(call.arguments)));

const CALLS_A_TOOL = /\btools(?:\.\w{1,200}\s{0,9}\(|\[["'])/;
const SCRIPT_TOOL = /(?:^|[\W_])exec(?:ute)?$/;

function findCalls({ name }: CallPart, { input, code, tool_calls }: JsonObject): ScriptCall[] {
  const source = stringOf(input ?? code);
  if (source !== undefined && SCRIPT_TOOL.test(name) && CALLS_A_TOOL.test(source)) return findScriptCalls(source);
  // opencode's `batch`.
  return listOf(tool_calls)
    .map(objectOf)
    .flatMap(({ tool, parameters }) => (typeof tool === "string" ? { name: tool, input: parameters } : []));
}

function toCall(id: string, { name, input }: ScriptCall): CallPart {
  // A plain-text argument goes under `input`, as it does for a freeform tool.
  const text = isObject(input) ? toJsonText(input) : toJsonText({ input: stringOf(input) });
  return { type: "call", id, name, arguments: text };
}

/** The calls that a script or a batch makes, as if the model had made them itself. None for any other call. */
export const innerCalls = oncePer((call: CallPart): readonly CallPart[] =>
  findCalls(call, readArguments(call)).map((inner) => toCall(call.id, inner)),
);

const BUILT_IN_CALL = /^(apply_patch|shell|local_shell)_call$/;

/**
 * Converts a call of one of OpenAI's built-in, client-run tools to an ordinary call. `undefined` if `parts` show that
 * it failed.
 */
export function builtInCall({ type, raw }: Part, parts: readonly Part[]): CallPart | undefined {
  const { type: itemType, call_id, operation, action } = objectOf(type === "opaque" && raw);
  const name = BUILT_IN_CALL.exec(stringOf(itemType) ?? "")?.[1];
  if (name === undefined || parts.some((one) => one.raw?.call_id === call_id && one.raw?.status === "failed"))
    return undefined;
  return toCall("", { name, input: { operation, action } });
}
