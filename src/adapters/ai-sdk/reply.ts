import { isObject, type JsonObject, withoutUndefined } from "../../core/json.js";
import { readStepUsage, readUsage } from "../../formats/ai-sdk/usage.js";
import type { Usage } from "../../formats/usage.js";
import type { Called, FinalReply } from "../model-call.js";
import { UNSAVED } from "../saved-items.js";
import { strictMessage, type Wrapping } from "./prompt.js";

type Generated = Awaited<ReturnType<Wrapping["doGenerate"]>>;
type Streamed = Awaited<ReturnType<Wrapping["doStream"]>>;
type StreamPart = Streamed["stream"] extends ReadableStream<infer Part> ? Part : never;
type Content = Generated["content"][number];
type Words = Extract<Content, { type: "text" | "reasoning" }>;

/** Version 5 has plain numbers, where later ones have a total and its parts. */
function toUsage(step: Pick<Generated, "usage" | "providerMetadata">): Partial<Usage> | undefined {
  const { inputTokens, outputTokens } = step.usage;
  if (!isObject(inputTokens)) return readUsage(readStepUsage(step));
  return {
    inputTokens: inputTokens.total,
    cacheReadTokens: inputTokens.cacheRead,
    cacheWriteTokens: inputTokens.cacheWrite,
    outputTokens: outputTokens.total,
    reasoningTokens: outputTokens.reasoning,
  };
}

/** In version 5 the reason is a string. */
const isError = (reason: Generated["finishReason"] | string): boolean =>
  (typeof reason === "string" ? reason : reason.unified) === "error";

function toParts(content: Content): JsonObject[] {
  const { providerMetadata: providerOptions } = content;
  if (content.type === "text" || content.type === "reasoning")
    return [withoutUndefined({ type: content.type, text: content.text, providerOptions })];
  if (content.type !== "file") return [];
  return [withoutUndefined({ type: "file", data: content.data, mediaType: content.mediaType, providerOptions })];
}

/**
 * Returns the reply's text and files, or `undefined` if it calls one of the app's tools and so does not end the turn.
 */
function finalReply(content: readonly Content[]): FinalReply | undefined {
  if (content.some((one) => one.type === "tool-call" && !one.providerExecuted)) return undefined;
  const parts = content.flatMap(toParts);
  if (parts.length === 0) return undefined;
  return { message: strictMessage({ role: "assistant", content: parts }), metadata: UNSAVED };
}

export async function recordGenerated({ result, expectCall, finish }: Called<Generated>): Promise<Generated> {
  for (const one of result.content) if (one.type === "tool-call") expectCall(one.toolName, one.toolCallId);
  await finish(toUsage(result), finalReply(result.content));
  return result;
}

/** Passes each part on as it comes. The reply is stored before the part that ends it. */
export function recordStreamed({ result, expectCall, finish, fail }: Called<Streamed>): Streamed {
  const content: Content[] = [];
  const open = new Map<string, Words>();
  const addWords = (type: Words["type"], part: { id: string; delta?: string } & Pick<Words, "providerMetadata">) => {
    const key = `${type} ${part.id}`;
    const words: Words = open.get(key) ?? { type, text: "" };
    if (!open.has(key)) content.push(words);
    words.text += part.delta ?? "";
    words.providerMetadata = part.providerMetadata ?? words.providerMetadata;
    open.set(key, words);
    return key;
  };
  const see = async (part: StreamPart): Promise<unknown> => {
    switch (part.type) {
      case "text-start":
      case "text-delta":
        return addWords("text", part);
      case "reasoning-start":
      case "reasoning-delta":
        return addWords("reasoning", part);
      case "text-end":
        return open.delete(addWords("text", part));
      case "reasoning-end":
        return open.delete(addWords("reasoning", part));
      case "tool-call":
        expectCall(part.toolName, part.toolCallId);
        return content.push(part);
      case "file":
        return content.push(part);
      case "error":
        return fail(part.error);
      case "finish":
        return finish(toUsage(part), isError(part.finishReason) ? undefined : finalReply(content));
      default:
        return undefined;
    }
  };
  const recorder = new TransformStream<StreamPart, StreamPart>({
    async transform(part, controller) {
      await see(part).catch((error) => controller.enqueue({ type: "error", error }));
      controller.enqueue(part);
    },
  });
  return { ...result, stream: result.stream.pipeThrough(recorder) };
}
