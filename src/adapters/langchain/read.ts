// Converts LangChain's messages to the AI SDK's format. Like LangChain's, that format works with any provider and
// follows that provider's rules.

import type { AIMessage, BaseMessage, ToolMessage } from "@langchain/core/messages";
import { hasCode } from "../../core/errors.js";
import { type JsonObject, listOf, objectOf, stringOf, withoutUndefined } from "../../core/json.js";
import { copyField } from "../../log/index.js";

/** Some providers repeat each of `tool_calls` in the content. */
const repeatsCall = ({ type }: JsonObject): boolean =>
  /^(tool_use|tool_call|tool_call_chunk|input_json_delta|functionCall)$/.test(String(type));

function mediaPart(block: JsonObject, kind: string): JsonObject {
  const [source, file, audio] = [objectOf(block.source), objectOf(block.file), objectOf(block.input_audio)];
  const link = objectOf(block.image_url).url ?? block.image_url ?? block.url ?? source.url;
  const data = block.data ?? source.data ?? file.file_data ?? audio.data ?? link;
  const mediaType = block.mimeType ?? block.mime_type ?? source.media_type ?? kind;
  // A citation names its document by this.
  const title = block.type === "document" && typeof block.title === "string" && { filename: block.title };
  if (source.type === "text") return { type: "file", mediaType, data: { type: "text", text: data }, ...title };
  if (source.type === "content") {
    const text = listOf(source.content).flatMap((one) => stringOf(one) ?? stringOf(objectOf(one).text) ?? []);
    if (text.length === listOf(source.content).length)
      return { type: "file", mediaType: "text/plain", data: { type: "text", text: text.join("\n") }, ...title };
  }
  const imageDetail = stringOf(objectOf(block.image_url).detail ?? block.detail) ?? "auto";
  const providerOptions = imageDetail === "auto" ? undefined : { openai: { imageDetail } };
  return withoutUndefined({ type: "file", mediaType, data, providerOptions, ...title });
}

/** What an Anthropic block refers to: the sources that it cites, or the code that made its call. */
function readLinks({ citations, caller }: JsonObject): JsonObject | undefined {
  if (listOf(citations).length > 0) return { providerOptions: { langchain: { citations } } };
  return objectOf(caller).tool_id === undefined ? undefined : { providerOptions: { langchain: { caller } } };
}

/** A block that is not known here is counted and carried as it is. */
export function toPart(block: JsonObject): JsonObject {
  switch (block.type) {
    case "text":
      return typeof block.text === "string" ? { type: "text", text: block.text, ...readLinks(block) } : block;
    case "thinking":
    case "reasoning":
    case "redacted_thinking": {
      const signature = block.signature ?? block.data;
      const text = stringOf(block.thinking ?? block.reasoning) ?? "";
      return { type: "reasoning", text, ...(signature != null && { providerOptions: { langchain: { signature } } }) };
    }
    case "image":
    case "image_url":
      return mediaPart(block, "image");
    case "audio":
    case "input_audio":
      return mediaPart(block, "audio");
    case "video":
      return mediaPart(block, "video");
    case "file":
    case "document":
      return mediaPart(block, "application/pdf");
    default:
      return block;
  }
}

export function listBlocks({ content }: BaseMessage): JsonObject[] {
  if (typeof content === "string") return content === "" ? [] : [{ type: "text", text: content }];
  return content.map((block) => (typeof block === "string" ? { type: "text", text: block } : block));
}

const callPart = (toolCallId: unknown, toolName: unknown, input: unknown): JsonObject => ({
  type: "tool-call",
  toolCallId,
  toolName,
  input,
});

/** A call whose arguments could not be parsed is taken to have none. */
function toCallParts(
  { tool_calls = [], invalid_tool_calls = [] }: AIMessage,
  blocks: readonly JsonObject[],
): JsonObject[] {
  const calls = tool_calls.map(({ id = "", name, args }) => ({
    ...callPart(id, name, args),
    ...readLinks(blocks.find((block) => block.id === id) ?? {}),
  }));
  for (const { id, name } of invalid_tool_calls) if (id && name) calls.push(callPart(id, name, {}));
  return calls;
}

function toResultPart(message: ToolMessage): JsonObject {
  const { content, status, tool_call_id, name = "" } = message;
  const output =
    typeof content === "string"
      ? { type: status === "error" ? "error-text" : "text", value: content }
      : { type: "content", value: listBlocks(message).map(toPart) };
  return { type: "tool-result", toolCallId: tool_call_id, toolName: name, output };
}

/** These run on every message of every call, and are far quicker than the classes' own `isInstance`. */
const isResult = (message: BaseMessage): message is ToolMessage => message.type === "tool";
const isReply = (message: BaseMessage): message is AIMessage => message.type === "ai";

/**
 * Some providers' packages send such a call as it came, and others not at all, so its message is always written again.
 */
export const hasUnparsedCall = (message: BaseMessage): boolean =>
  isReply(message) && Boolean(message.invalid_tool_calls?.length);

export function toMessage(message: BaseMessage): JsonObject {
  if (isResult(message)) return { role: "tool", content: [toResultPart(message)] };
  if (isReply(message)) {
    const blocks = listBlocks(message);
    const parts = blocks.filter((block) => !repeatsCall(block));
    return { role: "assistant", content: parts.map(toPart).concat(toCallParts(message, blocks)) };
  }
  const role = "role" in message ? message.role : message.type;
  if (role === "system" || role === "developer") return { role: "system", content: message.text };
  const content = typeof message.content === "string" ? message.content : listBlocks(message).map(toPart);
  return { role: role === "assistant" ? role : "user", content };
}

/**
 * Returns the fields that the model is never sent. Fields that cannot be stored are left out, because the graph's state
 * still has them.
 */
export function readMetadata(message: BaseMessage): JsonObject {
  const { id, name, additional_kwargs, response_metadata } = message;
  const artifact = isResult(message) ? message.artifact : undefined;
  try {
    return copyField(withoutUndefined({ id, name, additional_kwargs, response_metadata, artifact }), "metadata");
  } catch (error) {
    if (hasCode(error, "too_large") || hasCode(error, "invalid_input")) return withoutUndefined({ id, name });
    throw error;
  }
}
