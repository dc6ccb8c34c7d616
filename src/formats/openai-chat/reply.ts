import { isList, isObject, type JsonObject, objectOf, withEach, without } from "../../core/json.js";
import type { Reply } from "../codec.js";

export function readReply({ choices, usage, role }: JsonObject): Reply | undefined {
  if (!isList(choices) || role !== undefined) return undefined;
  return { messages: choices.slice(0, 1).map((choice) => objectOf(choice).message), usage };
}

const sendableCall = (call: JsonObject): JsonObject =>
  isObject(call.function) ? { ...call, function: without(call.function, "parsed_arguments") } : call;

/** A recording is sent back by its id alone. The parsed values are the SDK's own additions. */
export function sendable(raw: JsonObject): JsonObject {
  if (raw.role !== "assistant") return raw;
  const reply = withEach(without(raw, "annotations", "parsed"), "tool_calls", sendableCall);
  return isObject(raw.audio) ? { ...reply, audio: { id: raw.audio.id } } : reply;
}
