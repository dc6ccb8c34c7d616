// The chunks of Chat Completions, with the fields that compatible servers add to them.
import { isList, isObject, type JsonObject, listOf, objectOf, tryParseJson, without } from "../../core/json.js";
import { argumentsText } from "../parts.js";
import { findFirstChoice, joinText, type ReplyAssembler } from "./assembler.js";

/** These come in pieces. Any other text, such as an id or a role, comes whole, and some servers repeat it. */
const STREAMED_TEXT = /^(content|refusal|reasoning(_content|_text)?|arguments|input|text|summary|transcript|data)$/;

/** The fields that belong in a message. A gateway adds others, for its routing and prices. */
const MESSAGE_FIELD =
  /^(content|refusal|reasoning(_\w+)?|thinking_blocks|tool_calls|function_call|audio|images|extra_content)$/;

const asParts = (content: unknown): readonly unknown[] =>
  typeof content === "string" ? (content ? [{ type: "text", text: content }] : []) : listOf(content);

/** Appends `items`. An item is merged into the previous one if that has the same type and no signature yet. */
function mergeItems(before: readonly unknown[], items: readonly unknown[]): unknown[] {
  const merged = [...before];
  for (const item of items) {
    const last = objectOf(merged.at(-1));
    const { type, index, text, summary, thinking, signature } = objectOf(item);
    const isPiece = (text ?? summary ?? thinking ?? signature) !== undefined;
    if (isPiece && merged.length > 0 && last.type === type && last.index === index && !last.signature)
      merged[merged.length - 1] = merge(last, objectOf(item));
    else merged.push(item);
  }
  return merged;
}

function mergeValue(key: string, before: unknown, more: unknown): unknown {
  // Mistral's content changes between a list and a text in mid-stream.
  if (isList(more) || (isList(before) && typeof more === "string")) return mergeItems(asParts(before), asParts(more));
  if (isObject(more)) return merge(objectOf(before), more);
  if (typeof more === "string" && (STREAMED_TEXT.test(key) || key === "thinking")) return joinText(before, more);
  return (more === "" ? before : undefined) ?? more ?? before ?? null;
}

const merge = (before: JsonObject, delta: JsonObject): JsonObject => ({
  ...before,
  ...Object.fromEntries(Object.entries(delta).map(([key, more]) => [key, mergeValue(key, before[key], more)])),
});

const hasWholeArguments = (called: unknown): boolean =>
  isObject(tryParseJson(argumentsText(objectOf(called).arguments ?? "")));

export function assembleChat(): ReplyAssembler {
  let message: JsonObject = { role: "assistant", content: null };
  const calls: JsonObject[] = [];
  /** Where in `calls` the newest call with each index is. */
  const places = new Map<unknown, number>();
  let stopReason: unknown;

  const addCall = ({ index, ...delta }: JsonObject): void => {
    const known = places.get(index) ?? calls.length;
    // Some servers give every call the same index, or none.
    const isAnother = delta.id && calls[known]?.id && delta.id !== calls[known].id;
    const at = isAnother ? calls.length : known;
    calls[at] = merge(calls[at] ?? {}, delta);
    places.set(index, at);
  };
  return {
    add({ choices }) {
      const choice = findFirstChoice(listOf(choices));
      if (!choice) return;
      stopReason = choice.finish_reason || stopReason;
      const isWhole = !isObject(choice.delta);
      const given = objectOf(isWhole ? choice.message : choice.delta);
      const fields = Object.fromEntries(Object.entries(given).filter(([key]) => MESSAGE_FIELD.test(key)));
      const rest = without(fields, "tool_calls");
      message = isWhole ? { ...message, ...rest } : merge(message, rest);
      for (const [at, call] of listOf(given.tool_calls).map(objectOf).entries())
        addCall(isWhole ? { ...call, index: at } : call);
    },
    stopReason: () => stopReason,
    held: () => [message, calls],
    messages(isCutOff) {
      // A custom tool's free text is known to be complete only if another call follows it.
      const isWhole = (call: JsonObject) => (call.custom ? call !== calls.at(-1) : hasWholeArguments(call.function));
      const kept = calls.filter((call) => !isCutOff || isWhole(call)).map((call) => ({ type: "function", ...call }));
      const rest = isCutOff && !hasWholeArguments(message.function_call) ? without(message, "function_call") : message;
      return [kept.length > 0 ? { ...rest, tool_calls: kept } : rest];
    },
  };
}
