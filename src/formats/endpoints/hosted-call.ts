// Vertex's rawPredict and Bedrock's invoke pass the body to the model that the path names, so the model's vendor
// decides the format.

import { isList, isObject, type JsonObject, listOf } from "../../core/json.js";
import { assembleAnthropic } from "../replies/anthropic.js";
import { assembleChat } from "../replies/openai-chat.js";
import { anthropicUsageIn } from "./anthropic.js";
import type { ModelCall, NoCall } from "./endpoint.js";
import { chatUsageIn } from "./openai.js";

const CHAT_ROLE = /^(system|developer|user|assistant|tool|function)$/;

/** These models write no reply, so there is nothing that the proxy could have fitted. */
const NOT_GENERATIVE = /embed|rerank/i;

function isChatMessage(message: unknown): boolean {
  if (!isObject(message) || typeof message.role !== "string" || !CHAT_ROLE.test(message.role)) return false;
  const isPart = (part: unknown) => typeof part === "string" || (isObject(part) && typeof part.type === "string");
  return listOf(message.content).every(isPart);
}

export function readHostedCall(request: JsonObject, model: string | undefined): ModelCall | NoCall {
  const { messages } = request;
  if (!isList(messages)) return NOT_GENERATIVE.test(model ?? "") ? "no-model-call" : "unknown-body";
  if (request.anthropic_version !== undefined || /claude/i.test(model ?? ""))
    return { format: "anthropic", request, model, usageIn: anthropicUsageIn, assemble: assembleAnthropic };
  return messages.every(isChatMessage)
    ? { format: "openai-chat", request, model, usageIn: chatUsageIn, assemble: assembleChat }
    : "unknown-body";
}
