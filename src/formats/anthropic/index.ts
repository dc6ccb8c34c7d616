import { type JsonObject, listOf, objectOf } from "../../core/json.js";
import type { Codec } from "../codec.js";
import { reported, type Usage } from "../usage.js";
import { build, readEnvelope, withPrompt } from "./body.js";
import { markCache } from "./cache-markers.js";
import { read } from "./read.js";
import { readReply, sendable } from "./reply.js";
import { repair, repairBody, rules } from "./rules.js";
import { accepts, write } from "./write.js";

function readUsage(raw: JsonObject): Usage | undefined {
  if (typeof raw.input_tokens !== "number") return undefined;
  // Server tools run the model several times. The totals add up those runs, and only the last gives the context's size.
  const last = objectOf(listOf(raw.iterations).findLast((one) => objectOf(one).type === "message") ?? raw);
  const cacheReadTokens = reported(last.cache_read_input_tokens);
  const cacheWriteTokens = reported(last.cache_creation_input_tokens);
  return {
    inputTokens: reported(last.input_tokens) + cacheReadTokens + cacheWriteTokens,
    cacheReadTokens,
    cacheWriteTokens,
    outputTokens: reported(raw.output_tokens),
    reasoningTokens: reported(objectOf(raw.output_tokens_details).thinking_tokens),
  };
}

/** Anthropic's Messages API. */
export const anthropic: Codec = {
  format: "anthropic",
  history: (body) => ({ key: "messages", messages: body.messages }),
  readEnvelope,
  read,
  write,
  build,
  withPrompt,
  accepts,
  rules,
  repair,
  repairBody,
  markCache,
  readReply,
  sendable,
  readUsage,
};
