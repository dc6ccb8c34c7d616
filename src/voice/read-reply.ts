import { ThreadfoldError } from "../core/errors.js";
import { isObject, type JsonObject, listOf, objectOf, stringOf, withoutUndefined } from "../core/json.js";
import { textOf } from "../core/message.js";
import { openaiChat } from "../formats/openai-chat/index.js";
import { readBatch, sendable } from "../log/index.js";
import { type CallReply, isCallMessage, withSpeech } from "./messages.js";

/** Takes text, an assistant's message or a whole completion. There is no `reply` for a blank one. */
export function readReply(given: unknown): { reply: CallReply | undefined; usage?: JsonObject } {
  if (typeof given !== "string" && !isObject(given))
    throw new ThreadfoldError(
      "invalid_input",
      "The reply is neither text nor an object. Pass its text, or its message.",
    );
  const { messages, usage } = readBatch(typeof given === "string" ? { content: given } : given, "openai-chat");
  const { transcript } = objectOf(messages[0]?.message.audio);
  const raw = sendable({ role: "assistant", ...messages[0]?.message }, "openai-chat");
  const speech = (
    textOf(openaiChat.read(raw, "message").parts, "") ||
    (stringOf(raw.refusal ?? transcript) ?? "")
  ).trim();
  const tool_calls = listOf(raw.tool_calls).length > 0 ? raw.tool_calls : undefined;
  const message = withoutUndefined({ ...raw, content: speech || null, tool_calls, refusal: undefined });
  if (isCallMessage(message) && message.role === "assistant") return { reply: withSpeech(message, speech), usage };
  throw new ThreadfoldError(
    "invalid_input",
    "The reply's role is not assistant. Use addUserMessage or addToolResult for it.",
  );
}
