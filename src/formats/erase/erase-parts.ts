import { ERASED } from "../../core/erase-text.js";
import { isList, type JsonObject, listOf, objectOf, without } from "../../core/json.js";
import { isCall, isReasoning, type Part, type Role } from "../../core/message.js";
import { sameValue } from "../../core/values.js";
import { writeWithCachePoint } from "../bedrock-converse/write.js";
import type { Codec, Format, ParsedMessage } from "../codec.js";
import { keyIn } from "../gemini/spelling.js";
import { REASONING_FIELDS } from "../openai-chat/read.js";
import { detachItem, detachParts, placeholderFor } from "./signatures.js";

/** One message, and which of its parts to erase. */
interface Erasure extends ParsedMessage {
  readonly message: JsonObject;
  readonly isWhole: boolean;
  erases(index: number): boolean;
}

const MARKER_PART = { type: "text", text: ERASED };
const PAIRING_FIELDS = ["tool_use_id", "call_id", "approval_request_id", "toolCallId", "approvalId"];

/**
 * Erased JSON is rebuilt from the fields that are known to have no content, because any other field may have a copy.
 */
const pick = (object: unknown, ...keys: readonly string[]): JsonObject =>
  Object.fromEntries(Object.entries(objectOf(object)).filter(([key]) => keys.includes(key)));

/**
 * A result that only its provider understands has no valid empty form. It keeps the id of its call, so that
 * `repairLinks` can leave both out of a request.
 */
function eraseOpaqueResult(part: Part, role: Role): JsonObject | undefined {
  if (part.type !== "opaque") return undefined;
  if (role !== "tool" && !part.mayAnswer && !part.needs?.some(({ kind }) => kind === "call")) return undefined;
  return { ...pick(part.raw, "type", ...PAIRING_FIELDS), erased: ERASED };
}

/** Erases in a list of parts. Content that is a string, or has no parts, becomes the marker. */
function eraseList(list: unknown, erasure: Erasure, erasePart: (part: Part) => JsonObject, firstIndex = 0): unknown {
  if (!isList(list) || list.length === 0) return erasure.erases(firstIndex) ? ERASED : list;
  return list.map((raw, at) => {
    const part = erasure.parts[firstIndex + at];
    if (!part || !erasure.erases(firstIndex + at)) return raw;
    return eraseOpaqueResult(part, erasure.role) ?? erasePart(part);
  });
}

function eraseAnthropic(erasure: Erasure): JsonObject {
  const content = eraseList(erasure.message.content, erasure, ({ type, raw }) => {
    if (type === "call") return { ...pick(raw, "type", "id", "name", "caller"), input: {} };
    return type === "result" ? { ...pick(raw, "type", "tool_use_id", "status"), content: ERASED } : MARKER_PART;
  });
  return { role: erasure.message.role, content };
}

function eraseAiSdk(erasure: Erasure): JsonObject {
  const { message, role, parts } = erasure;
  if (role === "tool" && parts.length === 0) return { role, content: [] };
  const content = eraseList(message.content, erasure, ({ type, raw }) => {
    const pairing = pick(raw, "type", "toolCallId", "toolName");
    if (type === "call") return { ...pairing, input: {} };
    return type === "result" ? { ...pairing, output: { type: "text", value: ERASED } } : MARKER_PART;
  });
  return detachParts(message, { role, content });
}

function eraseGemini(erasure: Erasure): JsonObject {
  const parts = eraseList(listOf(erasure.message.parts), erasure, ({ type, raw = {} }) => {
    if (type !== "call" && type !== "result") return { text: ERASED };
    const key = keyIn(raw, type === "call" ? "functionCall" : "functionResponse");
    const content = type === "call" ? { args: {} } : { response: { output: ERASED } };
    return { [key]: { ...pick(raw[key], "id", "name"), ...content }, ...placeholderFor(raw) };
  });
  return { ...pick(erasure.message, "role"), parts: isList(parts) ? parts : [{ text: ERASED }] };
}

function eraseConverse({ message, parts, erases }: Erasure): JsonObject {
  const content = parts.flatMap((part, at): JsonObject[] => {
    if (!erases(at)) return writeWithCachePoint(part);
    const { toolUse, toolResult } = part.raw ?? {};
    if (part.type === "call") return [{ toolUse: { ...pick(toolUse, "toolUseId", "name", "type"), input: {} } }];
    if (toolResult == null) return [{ text: ERASED }];
    const pairing = pick(toolResult, "toolUseId", "type");
    // As in `eraseOpaqueResult`, the result of one of Bedrock's own tools is marked to be left out with its call.
    if (part.type === "opaque") return [{ toolResult: pairing, erased: ERASED }];
    return [{ toolResult: { ...pairing, content: [{ text: ERASED }] } }];
  });
  return { role: message.role, content: parts.length > 0 ? content : [{ text: ERASED }] };
}

function eraseResponsesItem(erasure: Erasure): JsonObject {
  const { message, role, parts } = erasure;
  const [part] = parts;
  if (part?.raw !== message) {
    const text = role === "assistant" ? { type: "output_text", annotations: [] } : { type: "input_text" };
    const content = eraseList(message.content, erasure, () => ({ ...text, text: ERASED }));
    return { ...pick(message, "type", "role", "phase", "status"), content };
  }
  const pairing = pick(message, "type", "call_id", "name", "namespace", "async");
  if (part.type === "call") return part.freeform ? { ...pairing, input: ERASED } : { ...pairing, arguments: "{}" };
  if (part.type === "result") return { ...pairing, output: ERASED };
  if (part.type === "reasoning") return { type: "reasoning", summary: [{ type: "summary_text", text: ERASED }] };
  return eraseOpaqueResult(part, role) ?? { role, content: ERASED };
}

const eraseChatFunction = (declared: unknown): JsonObject => ({ ...pick(declared, "name"), arguments: "{}" });

function eraseChatCall({ raw = {} }: Part): JsonObject {
  const content =
    raw.type === "custom"
      ? { custom: { ...pick(raw.custom, "name"), input: ERASED } }
      : { function: eraseChatFunction(raw.function) };
  return { ...pick(raw, "id", "type"), ...content, ...placeholderFor(raw) };
}

/** A reply's parts are spread over its fields, in this order: reasoning, content, calls, refusal and audio. */
function eraseChatReply(erasure: Erasure): JsonObject {
  const { message, parts, erases } = erasure;
  const kept = ["role", "content", "tool_calls", "function_call", "refusal", "audio", "reasoning_details"];
  const reply = { ...pick(message, ...kept, ...REASONING_FIELDS, ...(erasure.isWhole ? [] : ["name"])) };
  const contentStart = parts.some(isReasoning) ? 1 : 0;
  const contentCount = listOf(message.content).length;
  if (contentStart > 0 && erases(0)) {
    const fields = REASONING_FIELDS.filter((field) => reply[field] != null);
    for (const field of fields.length > 0 ? fields : ["reasoning"]) reply[field] = ERASED;
    delete reply.reasoning_details;
  }
  if (contentCount > 0) reply.content = eraseList(message.content, erasure, () => MARKER_PART, contentStart);
  if (listOf(message.tool_calls).length > 0)
    reply.tool_calls = eraseList(message.tool_calls, erasure, eraseChatCall, contentStart + contentCount);
  if (message.function_call && erases(parts.findLastIndex(isCall)))
    reply.function_call = eraseChatFunction(message.function_call);

  const sideFields = parts.flatMap((part, at) => (part.type === "opaque" && !part.raw && erases(at) ? part.label : []));
  // A reply needs content or calls.
  if (contentCount === 0 && !parts.some(isCall) && (erasure.isWhole || sideFields.length > 0))
    return { ...without(reply, ...sideFields), content: ERASED };
  if (sideFields.includes("refusal")) reply.refusal = ERASED;
  if (sideFields.includes("audio")) delete reply.audio;
  return reply;
}

function eraseChat(erasure: Erasure): JsonObject {
  const { message, role, isWhole } = erasure;
  if (role === "assistant") return eraseChatReply(erasure);
  if (role === "tool") return { ...pick(message, "role", "tool_call_id", "name"), content: ERASED };
  const content = eraseList(message.content, erasure, () => MARKER_PART);
  return { ...pick(message, "role", ...(isWhole ? [] : ["name"])), content };
}

const ERASERS: Readonly<Record<Format, (erasure: Erasure) => JsonObject>> = {
  "openai-chat": eraseChat,
  "openai-responses": (erasure) =>
    detachItem(erasure.message, eraseResponsesItem(erasure), erasure.role === "assistant"),
  anthropic: eraseAnthropic,
  gemini: eraseGemini,
  "ai-sdk": eraseAiSdk,
  "bedrock-converse": eraseConverse,
};

/**
 * Erases a whole message, or its part at `partIndex`. A call keeps its id and name, a result keeps the id of its call,
 * and anything else becomes the marker. Returns the same object if that changes nothing, or if there is no such part.
 */
export function eraseParts(message: JsonObject, codec: Codec, partIndex?: number): JsonObject {
  const reading = codec.read(message, "message");
  if (partIndex !== undefined && !reading.parts[partIndex]) return message;
  const isWhole = partIndex === undefined || reading.parts.length === 1;
  const erased = ERASERS[codec.format]({ ...reading, message, isWhole, erases: (at) => isWhole || at === partIndex });
  return sameValue(erased, message) ? message : erased;
}
