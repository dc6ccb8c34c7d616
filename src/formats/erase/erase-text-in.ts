import { ERASED } from "../../core/erase-text.js";
import { type JsonObject, objectOf, stringOf, without } from "../../core/json.js";
import { isReasoning, type Part } from "../../core/message.js";
import { sameValue } from "../../core/values.js";
import type { Codec } from "../codec.js";
import { REASONING_FIELDS } from "../openai-chat/read.js";
import { eraseInFields } from "./erase-fields.js";
import { eraseParts } from "./erase-parts.js";
import { detachItem, detachParts } from "./signatures.js";

/** A Chat reply has its signatures in `reasoning_details`, and its audio is an id of the server's own recording. */
function detachChatReply(original: JsonObject, erased: JsonObject, parts: readonly Part[]): JsonObject {
  const isEdited = (field: string): boolean => erased[field] !== original[field];
  let reply = erased;
  if (reply.reasoning_details && ["reasoning_details", ...REASONING_FIELDS].some(isEdited)) {
    reply = without(reply, "reasoning_details");
    if (!REASONING_FIELDS.some((field) => typeof reply[field] === "string"))
      reply = { ...reply, reasoning: parts.find(isReasoning)?.text ?? ERASED };
  }
  if (!isEdited("audio")) return reply;
  return { ...without(reply, "audio"), content: reply.content ?? stringOf(objectOf(reply.audio).transcript) ?? ERASED };
}

/** Removes what would let the provider restore the original of an edited message. */
function detach(original: JsonObject, erased: JsonObject, codec: Codec): JsonObject {
  const { role, parts } = codec.read(erased, "message");
  switch (codec.format) {
    case "openai-chat":
      return detachChatReply(original, erased, parts);
    case "openai-responses":
      return detachItem(original, erased, role === "assistant");
    case "ai-sdk":
      return detachParts(original, erased);
    case "anthropic":
    case "gemini":
    case "bedrock-converse":
      return erased;
  }
}

/**
 * Replaces each occurrence of `text` in one message with the marker, and keeps the message valid in its format. Returns
 * the same object if there is no occurrence.
 */
export function eraseTextIn(message: JsonObject, codec: Codec, text: string): JsonObject {
  let erased = eraseInFields(message, text);
  if (erased === message) return message;
  const { role, parts } = codec.read(message, "message");
  const edited = codec.read(erased, "message").parts;
  // A provider's own part cannot be edited if it has an encrypted copy, or if the AI SDK sends only a reference to it.
  const sendsReferences = codec.format === "ai-sdk" && role === "assistant";
  for (const [at, part] of parts.entries())
    if (part.type === "opaque" && part.raw !== edited[at]?.raw && (part.signature || sendsReferences))
      erased = eraseParts(erased, codec, at);
  erased = detach(message, erased, codec);
  return sameValue(erased, message) ? message : erased;
}
