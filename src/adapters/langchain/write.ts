import {
  AIMessage,
  type BaseMessage,
  type ContentBlock,
  HumanMessage,
  SystemMessage,
  ToolMessage,
} from "@langchain/core/messages";
import { type JsonObject, listOf, objectOf, stringOf, toJsonText, without } from "../../core/json.js";
import { sameValue } from "../../core/values.js";
import { listBlocks, toPart } from "./read.js";

/** A text that was cut keeps whichever citations still apply. */
function toBlock(part: JsonObject): JsonObject {
  if (part.type !== "text") return part;
  return { ...without(part, "providerOptions"), ...objectOf(objectOf(part.providerOptions).langchain) };
}

/** A part that was not cut goes back to the original block, so that it keeps its signature or cache marker. */
function toContent(content: unknown, original: BaseMessage | undefined): string | ContentBlock[] {
  if (typeof content === "string") return content;
  const known = (original ? listBlocks(original) : []).map((block) => ({ block, part: toPart(block) }));
  const blocks = listOf(content).map((part) => {
    const at = known.findIndex((one) => sameValue(one.part, part));
    const block = (at < 0 ? undefined : known.splice(at, 1)[0]?.block) ?? toBlock(objectOf(part));
    return { ...block, type: String(block.type), text: block.text };
  });
  const isPlain = !Array.isArray(original?.content) && blocks.every(({ type }) => type === "text");
  return isPlain
    ? blocks.map(({ text }) => text).join("\n\n")
    : blocks.map(({ text, ...block }) => (text === undefined ? block : { ...block, text }));
}

function toToolMessage({ toolCallId, toolName, output }: JsonObject, original: BaseMessage | undefined): ToolMessage {
  const { type, value } = objectOf(output);
  const before = ToolMessage.isInstance(original) ? original : undefined;
  return new ToolMessage({
    id: before?.id,
    name: stringOf(toolName) || undefined,
    tool_call_id: String(toolCallId),
    status: String(type).startsWith("error") ? "error" : before?.status,
    content: type === "content" ? toContent(value, before) : (stringOf(value) ?? toJsonText(value)),
    additional_kwargs: before?.additional_kwargs,
  });
}

function toAiMessage(content: unknown, original: BaseMessage | undefined): AIMessage {
  const isCall = (part: unknown): boolean => objectOf(part).type === "tool-call";
  const calls = listOf(content).filter(isCall).map(objectOf);
  // Only a block can say that the provider's code made a call.
  const ofPrograms = calls.flatMap(({ toolCallId: id, toolName: name, input, providerOptions }) => {
    const { caller } = objectOf(objectOf(providerOptions).langchain);
    return caller ? { type: "tool_use", id, name, input, caller } : [];
  });
  return new AIMessage({
    id: original?.id,
    name: original?.name,
    content: toContent(
      typeof content === "string" ? content : [...listOf(content).filter((part) => !isCall(part)), ...ofPrograms],
      original,
    ),
    tool_calls: calls.map(({ toolCallId, toolName, input }) => ({
      type: "tool_call",
      id: String(toolCallId),
      name: String(toolName),
      args: objectOf(input),
    })),
    // These two hold the provider's reply as it came, which its package would send in place of the cut one.
    additional_kwargs: without(original?.additional_kwargs, "tool_calls"),
    response_metadata: without(original?.response_metadata, "output"),
  });
}

/** LangChain's messages for one that threadfold wrote, or made from `original` by a cut or a repair. */
export function fromMessage({ role, content }: JsonObject, original: BaseMessage | undefined): BaseMessage[] {
  if (role === "tool") return listOf(content).map((part) => toToolMessage(objectOf(part), original));
  if (role === "assistant") return [toAiMessage(content, original)];
  const same = original?.type === (role === "system" ? role : "human") ? original : undefined;
  const fields = { id: same?.id, name: same?.name, additional_kwargs: same?.additional_kwargs };
  return [new (role === "system" ? SystemMessage : HumanMessage)({ ...fields, content: toContent(content, original) })];
}
