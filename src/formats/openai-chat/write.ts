import { type JsonObject, objectOf, without, withoutUndefined } from "../../core/json.js";
import {
  type CallPart,
  isCall,
  isReasoning,
  isResult,
  type MediaPart,
  type Message,
  type Part,
  type ResultPart,
  type Role,
} from "../../core/message.js";
import { freeformInput, isCommonImage, isInlinePdf, toMediaUrl, unlessUnchanged, writeContent } from "../parts.js";
import { isUnknownCall, REASONING_FIELDS } from "./read.js";

const AUDIO_FORMATS: Readonly<Record<string, string>> = { "audio/wav": "wav", "audio/mp3": "mp3", "audio/mpeg": "mp3" };

export function accepts(media: MediaPart, role: Role): boolean {
  const isAudio = media.data !== undefined && Object.hasOwn(AUDIO_FORMATS, media.mediaType ?? "");
  return (role === "user" || role === "tool") && (isCommonImage(media) || isInlinePdf(media) || isAudio);
}

export function write(message: Message): JsonObject[] {
  if (message.role === "assistant") return [writeReply(message)];
  const results = message.parts.filter(isResult).map(writeResult);
  const rest = message.parts.filter((part) => !isResult(part) && (part.type !== "opaque" || part.raw));
  if (rest.length === 0) return results;
  const role = message.role === "system" ? (message.raw?.role ?? "system") : "user";
  return [...results, { ...message.raw, role, content: writeContent(rest, writePart) }];
}

function writeReply({ raw, parts }: Message): JsonObject {
  const content = parts.filter((part) => part.type === "text" || (part.raw && !isCall(part)));
  const calls = parts.filter(isCall);
  const reasoning = parts.find(isReasoning);
  const reply: Record<string, unknown> = {
    ...(reasoning ? raw : without(raw, ...REASONING_FIELDS, "reasoning_details")),
    role: "assistant",
    content: content.length > 0 ? writeContent(content, writePart) : null,
  };
  if (reasoning?.edited) for (const field of REASONING_FIELDS) if (field in reply) reply[field] = reasoning.text;
  const legacy = raw?.function_call ? calls.pop() : undefined;
  if (legacy) reply.function_call = { name: legacy.name, arguments: legacy.arguments };
  return calls.length > 0 ? { ...reply, tool_calls: calls.map(writeCall) } : without(reply, "tool_calls");
}

const writeCall = unlessUnchanged((call: CallPart) => {
  const { raw, id, name } = call;
  if (raw && isUnknownCall(raw)) return { ...raw, id };
  if (call.freeform) return { ...raw, id, custom: { ...objectOf(raw?.custom), input: freeformInput(call) } };
  return { ...raw, id, type: "function", function: { ...objectOf(raw?.function), name, arguments: call.arguments } };
});

const writeResult = unlessUnchanged(({ raw, id, content }: ResultPart) => ({
  ...(raw?.role === "function" ? raw : { ...raw, role: "tool", tool_call_id: id }),
  content: writeContent(content, writePart),
}));

const writePart = unlessUnchanged((part: Part) => {
  if (part.type === "text") return { ...part.raw, type: "text", text: part.text };
  if (part.type !== "media") return { ...part.raw };
  if (part.kind === "image") {
    const detail = part.detail === "low" || part.detail === "high" ? part.detail : undefined;
    return { type: "image_url", image_url: withoutUndefined({ url: toMediaUrl(part), detail }) };
  }
  if (part.kind === "audio")
    return { type: "input_audio", input_audio: { data: part.data, format: AUDIO_FORMATS[part.mediaType ?? ""] } };
  return { type: "file", file: { filename: part.filename ?? "document.pdf", file_data: toMediaUrl(part) } };
});
