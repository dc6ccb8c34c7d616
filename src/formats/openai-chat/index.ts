import { type JsonObject, objectOf } from "../../core/json.js";
import type { Codec } from "../codec.js";
import { reported, type Usage } from "../usage.js";
import { build, readEnvelope } from "./body.js";
import { read } from "./read.js";
import { readReply, sendable } from "./reply.js";
import { repair, rules } from "./rules.js";
import { accepts, write } from "./write.js";

function readUsage(raw: JsonObject): Usage | undefined {
  if (typeof raw.prompt_tokens !== "number") return undefined;
  const input = objectOf(raw.prompt_tokens_details);
  // Some compatible servers leave reasoning out of `completion_tokens`, but not out of the total.
  const outputTokens = Math.max(reported(raw.completion_tokens), reported(raw.total_tokens) - raw.prompt_tokens);
  return {
    inputTokens: raw.prompt_tokens,
    cacheReadTokens: reported(input.cached_tokens ?? raw.prompt_cache_hit_tokens),
    cacheWriteTokens: reported(input.cache_write_tokens),
    outputTokens,
    reasoningTokens: reported(objectOf(raw.completion_tokens_details).reasoning_tokens),
  };
}

/** OpenAI's Chat Completions, and the servers that copy it. */
export const openaiChat: Codec = {
  format: "openai-chat",
  history: (body) => ({ key: "messages", messages: body.messages }),
  readEnvelope,
  read,
  write,
  build,
  accepts,
  rules,
  repair,
  readReply,
  sendable,
  readUsage,
};
