import { isList, isObject, type JsonObject, listOf, objectOf, stringOf } from "../core/json.js";
import type { Format } from "./codec.js";

const PART_SIGNS: readonly (readonly [RegExp, Format])[] = [
  [/^(image_url|input_audio|refusal)$/, "openai-chat"],
  [/^(input_text|output_text|input_image|input_file)$/, "openai-responses"],
  [/^(tool-|reasoning)/, "ai-sdk"],
  [/(tool_use|tool_result)$|^(redacted_thinking|document|compaction|search_result)$/, "anthropic"],
];

const ITEM_TYPE = /^(reasoning|compaction|item_reference)$|_(call|output|request|response|tools)$/;

function signOfPart(part: JsonObject): Format | undefined {
  if (part.providerOptions) return "ai-sdk";
  switch (part.type) {
    case "text":
      return undefined;
    case "image":
      return part.source ? "anthropic" : "ai-sdk";
    case "file":
      return part.file ? "openai-chat" : "ai-sdk";
    case "thinking":
      // Mistral has parts of this type too, which hold a list.
      return typeof part.thinking === "string" ? "anthropic" : undefined;
    default:
      return PART_SIGNS.find(([type]) => type.test(String(part.type)))?.[1];
  }
}

function signOfMessage(message: JsonObject): Format | undefined {
  if (message.tool_calls || message.tool_call_id || message.role === "function") return "openai-chat";
  if (message.providerOptions) return "ai-sdk";
  // The AI SDK's UI messages have parts too, but theirs have a type.
  if (message.parts && message.content === undefined && !objectOf(listOf(message.parts)[0]).type) return "gemini";
  if (!message.role && ITEM_TYPE.test(String(message.type))) return "openai-responses";
  return isList(message.content) ? firstSign(message.content, signOfPart) : undefined;
}

function firstSign(items: readonly unknown[], signOf: (item: JsonObject) => Format | undefined): Format | undefined {
  for (const item of items) {
    const sign = signOf(objectOf(item));
    if (sign) return sign;
  }
  return undefined;
}

function signOfSettings(body: JsonObject): Format | undefined {
  if (isObject(body.tools) || isObject(body.model)) return "ai-sdk";
  if (typeof body.system === "string" && !("max_tokens" in body) && stringOf(body.model)?.includes("/"))
    return "ai-sdk";
  if (["instructions", "maxOutputTokens", "providerOptions", "allowSystemInMessages"].some((key) => key in body))
    return "ai-sdk";
  return firstSign(listOf(body.tools), (tool) => (tool.function ? "openai-chat" : tool.name ? "anthropic" : undefined));
}

/** Claude is also served through Chat Completions, so its name settles only a body that could go to Anthropic as it is. */
function looksAnthropic(body: JsonObject): boolean {
  if (body.system != null || body.anthropic_version) return true;
  const hasChatPrompt = listOf(body.messages).some((message) =>
    /^(system|developer)$/.test(String(objectOf(message).role)),
  );
  return stringOf(body.model)?.startsWith("claude-") === true && "max_tokens" in body && !hasChatPrompt;
}

/** The format of a body or a bare array of messages. Input that could be several is `"openai-chat"`. */
export function detectFormat(input: JsonObject | readonly unknown[]): Format {
  if (isList(input)) return firstSign(input, signOfMessage) ?? "openai-chat";
  if (input.messages === undefined) {
    if ("contents" in input) return "gemini";
    if (["input", "previous_response_id", "conversation"].some((key) => key in input)) return "openai-responses";
    if (input.prompt != null) return isObject(input.prompt) ? "openai-responses" : "ai-sdk";
  }
  const sign = signOfSettings(input) ?? firstSign(listOf(input.messages), signOfMessage);
  if (sign && sign !== "gemini" && sign !== "openai-responses") return sign;
  return looksAnthropic(input) ? "anthropic" : "openai-chat";
}
