import { isList, isObject, type JsonObject, listOf, objectOf, scalarText, stringOf, without } from "../core/json.js";
import type { Format } from "./codec.js";

const PART_SIGNS: readonly (readonly [RegExp, Format])[] = [
  [/^(image_url|input_audio|refusal)$/, "openai-chat"],
  [/^(input_text|output_text|input_image|input_file)$/, "openai-responses"],
  [/^(tool-|reasoning)/, "ai-sdk"],
  [
    /(tool_use|tool_result)$|^(redacted_thinking|document|compaction|search_result|tool_addition|tool_removal)$/,
    "anthropic",
  ],
];

const ITEM_TYPE = /^(reasoning|compaction|item_reference)$|_(call|output|request|response|tools)$/;

/** Converse's blocks have no `type`. Each has one field, which is named for what it is. */
const CONVERSE_BLOCK =
  /^(text|image|document|video|audio|tool(Use|Result|Addition|Removal)|(guard|reasoning|citations)Content|cachePoint|searchResult|\$unknown)$/;

const CONVERSE_FIELD = /^(modelId|(inference|guardrail|output|performance)Config|additionalModel\w+|promptVariables)$/;

/** DashScope's blocks have no `type` either. But its body has a `model` field, and Converse's does not. */
const DASHSCOPE_BLOCK = /^(text|image|video|audio)$/;

function isConverseContent(content: unknown, namesModel = false): boolean {
  if (!isList(content) || content.some((block) => objectOf(block).type !== undefined)) return false;
  const keys = content.flatMap((block) => Object.keys(objectOf(block)));
  return keys.some((key) => CONVERSE_BLOCK.test(key) && !(namesModel && DASHSCOPE_BLOCK.test(key)));
}

/** Gemini has a `toolConfig` too, with no tools in it. */
function hasConverseFields(body: JsonObject): boolean {
  if (["model", "contents", "input", "prompt"].some((key) => body[key] !== undefined)) return false;
  if (objectOf(body.toolConfig).tools !== undefined || isConverseContent(body.system)) return true;
  return Object.keys(body).some((key) => CONVERSE_FIELD.test(key));
}

function formatOfPart(part: JsonObject): Format | undefined {
  if (part.providerOptions) return "ai-sdk";
  switch (part.type) {
    case "text":
      return undefined;
    case "image":
      return part.source ? "anthropic" : "ai-sdk";
    case "file":
      return part.file ? "openai-chat" : "ai-sdk";
    case "thinking":
      // Mistral has parts of this type too, but their `thinking` is a list.
      return typeof part.thinking === "string" ? "anthropic" : undefined;
    default:
      return PART_SIGNS.find(([type]) => type.test(scalarText(part.type)))?.[1];
  }
}

function formatOfMessage(message: JsonObject, namesModel = false): Format | undefined {
  if (message.tool_calls || message.tool_call_id || message.role === "function") return "openai-chat";
  if (message.providerOptions) return "ai-sdk";
  if (message.output_config || message.clear_at) return "anthropic";
  // The AI SDK's UI messages have parts too, but theirs have a type.
  if (message.parts && message.content === undefined && !objectOf(listOf(message.parts)[0]).type) return "gemini";
  if (!message.role && ITEM_TYPE.test(scalarText(message.type))) return "openai-responses";
  if (isConverseContent(message.content, namesModel)) return "bedrock-converse";
  return isList(message.content) ? findFormat(message.content, formatOfPart) : undefined;
}

function findFormat(
  items: readonly unknown[],
  formatOfItem: (item: JsonObject) => Format | undefined,
): Format | undefined {
  for (const item of items) {
    const sign = formatOfItem(objectOf(item));
    if (sign) return sign;
  }
  return undefined;
}

function formatOfSettings(body: JsonObject): Format | undefined {
  if (isObject(body.tools) || isObject(body.model)) return "ai-sdk";
  if (typeof body.system === "string" && !("max_tokens" in body) && stringOf(body.model)?.includes("/"))
    return "ai-sdk";
  if (["instructions", "maxOutputTokens", "providerOptions", "allowSystemInMessages"].some((key) => key in body))
    return "ai-sdk";
  return findFormat(listOf(body.tools), (tool) =>
    tool.function ? "openai-chat" : tool.name ? "anthropic" : undefined,
  );
}

/**
 * Claude is also served through Chat Completions, so its name decides the format only if the body is valid for
 * Anthropic as it is.
 */
function looksAnthropic(body: JsonObject): boolean {
  if (body.system != null) return true;
  const hasChatPrompt = listOf(body.messages).some((message) =>
    /^(system|developer)$/.test(scalarText(objectOf(message).role)),
  );
  return stringOf(body.model)?.startsWith("claude-") === true && "max_tokens" in body && !hasChatPrompt;
}

/** Fields that only one format has, for a body that is given without its history. */
const FIELD_SIGNS: readonly (readonly [RegExp, Format])[] = [
  [/^(system_?instruction|generation_?config|safety_?settings|config)$/i, "gemini"],
  [/^(max_output_tokens|include|truncation|text)$/, "openai-responses"],
  [/^(max_completion_tokens|response_format|stream_options|reasoning_effort)$/, "openai-chat"],
];

function formatOfTool({ type, name, functionDeclarations, function_declarations }: JsonObject): Format | undefined {
  if (functionDeclarations ?? function_declarations) return "gemini";
  return type === "function" && name ? "openai-responses" : undefined;
}

function formatOfBody(body: JsonObject): Format | undefined {
  if (hasConverseFields(body)) {
    const sign = findFormat(listOf(body.messages), formatOfMessage);
    if (sign === undefined || sign === "bedrock-converse") return "bedrock-converse";
  }
  if (body.messages === undefined) {
    if ("contents" in body) return "gemini";
    if (["input", "previous_response_id", "conversation"].some((key) => key in body)) return "openai-responses";
    if (body.prompt != null) return isObject(body.prompt) ? "openai-responses" : "ai-sdk";
    const hasField = ([name]: readonly [RegExp, Format]) => Object.keys(body).some((key) => name.test(key));
    const sign = findFormat(listOf(body.tools), formatOfTool) ?? FIELD_SIGNS.find(hasField)?.[1];
    if (sign) return sign;
  }
  const namesModel = body.model !== undefined && body.modelId === undefined;
  // With no history beside it, `instructions` may be OpenAI's.
  const sign =
    formatOfSettings(body.messages ? body : without(body, "instructions")) ??
    findFormat(listOf(body.messages), (message) => formatOfMessage(message, namesModel));
  if (sign && sign !== "gemini" && sign !== "openai-responses") return sign;
  return body.anthropic_version || (body.system != null && "max_tokens" in body) ? "anthropic" : undefined;
}

/** The format of a body's tools, if one of them has a definition that only one provider's API accepts. */
export function findToolFormat(body: JsonObject): Format | undefined {
  return findFormat(listOf(body.tools), (tool) => {
    if (isObject(tool.function)) return "openai-chat";
    if (isObject(tool.input_schema)) return "anthropic";
    return tool.inputSchema ? undefined : formatOfTool(tool);
  });
}

/** The format that a body or an array of messages must be in. `undefined` if it could be several. */
export const findCertainFormat = (input: JsonObject | readonly unknown[]): Format | undefined =>
  isList(input) ? findFormat(input, formatOfMessage) : formatOfBody(input);

/** The format of a body or a bare array of messages. Input that could be several is `"openai-chat"`. */
export function detectFormat(input: JsonObject | readonly unknown[]): Format {
  const sign = findCertainFormat(input);
  if (sign || isList(input)) return sign ?? "openai-chat";
  if ("instructions" in input) return /^[^/]+$/.test(stringOf(input.model) ?? "") ? "openai-responses" : "ai-sdk";
  return looksAnthropic(input) ? "anthropic" : "openai-chat";
}
