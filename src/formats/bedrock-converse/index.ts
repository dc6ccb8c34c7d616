import { isObject, type JsonObject, objectOf } from "../../core/json.js";
import type { Codec, Reply } from "../codec.js";
import { reported, type Usage } from "../usage.js";
import { build, history, readEnvelope, withPrompt } from "./body.js";
import { markCache } from "./cache-points.js";
import { accepts } from "./files.js";
import { read } from "./read.js";
import { completeBody, repairBody } from "./repair-body.js";
import { repair } from "./repair-messages.js";
import { rules } from "./rules.js";
import { write } from "./write.js";

/**
 * Fields that mark the AI SDK's usage or threadfold's. Their `inputTokens` includes cached tokens, and Converse's does
 * not.
 */
const FOREIGN_USAGE_FIELD = /^(\w+TokenDetails|cachedInputTokens|cache(Read|Write)Tokens|reasoningTokens)$/;

function readUsage(raw: JsonObject): Usage | undefined {
  if (typeof raw.inputTokens !== "number" || Object.keys(raw).some((key) => FOREIGN_USAGE_FIELD.test(key)))
    return undefined;
  const cacheReadTokens = reported(raw.cacheReadInputTokens);
  const cacheWriteTokens = reported(raw.cacheWriteInputTokens);
  return {
    inputTokens: raw.inputTokens + cacheReadTokens + cacheWriteTokens,
    cacheReadTokens,
    cacheWriteTokens,
    outputTokens: reported(raw.outputTokens),
    reasoningTokens: 0,
  };
}

function readReply(raw: JsonObject): Reply | undefined {
  // The AI SDK's result has an `output` too, which may throw when it is read.
  const message = "responseMessages" in raw ? undefined : objectOf(raw.output).message;
  return isObject(message) ? { messages: [message], usage: raw.usage } : undefined;
}

/** Amazon Bedrock's Converse and ConverseStream: the SDK's input, or the REST body, whose model is in the URL. */
export const bedrockConverse: Codec = {
  format: "bedrock-converse",
  history,
  readEnvelope,
  read,
  write,
  build,
  withPrompt,
  accepts,
  rules,
  repair,
  completeBody,
  repairBody,
  markCache,
  readReply,
  readUsage,
};
