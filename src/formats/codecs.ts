import { objectOf } from "../core/json.js";
import { aiSdk } from "./ai-sdk/index.js";
import { anthropic } from "./anthropic/index.js";
import { bedrockConverse } from "./bedrock-converse/index.js";
import type { Codec, Format, Reply } from "./codec.js";
import { gemini } from "./gemini/index.js";
import { openaiChat } from "./openai-chat/index.js";
import { openaiResponses } from "./openai-responses/index.js";
import type { Usage } from "./usage.js";

export const CODECS: Readonly<Record<Format, Codec>> = {
  "openai-chat": openaiChat,
  "openai-responses": openaiResponses,
  anthropic,
  gemini,
  // This must come before the AI SDK, which would mistake Converse's usage for its own.
  "bedrock-converse": bedrockConverse,
  "ai-sdk": aiSdk,
};

/** The codec for `format`. It defaults to Chat Completions, which is the most common. */
export const codecFor = (format: Format | undefined): Codec => CODECS[format ?? "openai-chat"];

/** Reads the usage object of any provider's reply. `undefined` if `raw` is not one. */
export function readUsage(raw: unknown): Usage | undefined {
  return Object.values(CODECS)
    .map((codec) => codec.readUsage(objectOf(raw)))
    .find((usage) => usage !== undefined);
}

/** Splits any provider's whole reply into its messages and usage. `undefined` if `raw` is not a reply. */
export function readReply(raw: unknown): (Reply & { readonly format: Format }) | undefined {
  for (const codec of Object.values(CODECS)) {
    const reply = codec.readReply(objectOf(raw));
    if (reply) return { ...reply, format: codec.format };
  }
  return undefined;
}
