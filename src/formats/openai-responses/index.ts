import { isObject, type JsonObject, objectOf } from "../../core/json.js";
import type { Codec } from "../codec.js";
import { reported, type Usage } from "../usage.js";
import { build, history, readEnvelope, withPrompt } from "./body.js";
import { read } from "./read.js";
import { readReply, sendable } from "./reply.js";
import { repair, rules } from "./rules.js";
import { accepts, write } from "./write.js";

function readUsage(raw: JsonObject): Usage | undefined {
  // Anthropic's usage has `input_tokens` too, but no details.
  if (typeof raw.input_tokens !== "number" || !isObject(raw.input_tokens_details)) return undefined;
  return {
    inputTokens: raw.input_tokens,
    cacheReadTokens: reported(raw.input_tokens_details.cached_tokens),
    cacheWriteTokens: reported(raw.input_tokens_details.cache_write_tokens),
    outputTokens: reported(raw.output_tokens),
    reasoningTokens: reported(objectOf(raw.output_tokens_details).reasoning_tokens),
  };
}

/** OpenAI's Responses API, in which each item of `input` is one message. */
export const openaiResponses: Codec = {
  format: "openai-responses",
  history,
  readEnvelope,
  read,
  write,
  build,
  withPrompt,
  accepts,
  rules,
  repair,
  readReply,
  sendable,
  readUsage,
};
