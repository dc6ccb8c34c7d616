import { type JsonObject, withEach, without } from "../../core/json.js";
import type { Reply } from "../codec.js";

/** An item of OpenAI's Responses API has the same type, but none of these fields. */
const isReply = (raw: JsonObject): boolean =>
  raw.type === "message" && ["stop_reason", "usage", "model"].some((key) => key in raw);

/** In this format, the reply is the message itself. */
export const readReply = (raw: JsonObject): Reply | undefined =>
  isReply(raw) ? { messages: [raw], usage: raw.usage } : undefined;

/** Anthropic rejects every field that it does not expect in a request, including those of its own reply. */
export function sendable(raw: JsonObject): JsonObject {
  if (raw.role !== "assistant") return raw;
  const message = raw.type === "message" || "usage" in raw ? { role: raw.role, content: raw.content } : raw;
  return withEach(message, "content", (block) => without(block, "parsed_output", "parsed"));
}
