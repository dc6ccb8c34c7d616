import { isList, type JsonObject, objectOf } from "../../core/json.js";
import type { Codec, Reply } from "../codec.js";
import { reported, type Usage } from "../usage.js";
import { atRest, build, fromRest, history, readEnvelope, withPrompt } from "./body.js";
import { read } from "./read.js";
import { rules } from "./rules.js";
import { accepts, write } from "./write.js";

/** It also reads a `Usage` of our own, which has the same names with no nesting. */
function readUsage(raw: JsonObject): Usage | undefined {
  if (typeof raw.inputTokens !== "number") return undefined;
  const input = objectOf(raw.inputTokenDetails);
  return {
    inputTokens: raw.inputTokens,
    cacheReadTokens: reported(input.cacheReadTokens ?? raw.cachedInputTokens ?? raw.cacheReadTokens),
    cacheWriteTokens: reported(input.cacheWriteTokens ?? raw.cacheWriteTokens),
    outputTokens: reported(raw.outputTokens),
    reasoningTokens: reported(objectOf(raw.outputTokenDetails).reasoningTokens ?? raw.reasoningTokens),
  };
}

/** A result's own `usage` adds up its steps. Only the last step's is the size of a request. */
function readReply({ responseMessages, finalStep }: JsonObject): Reply | undefined {
  return isList(responseMessages) ? { messages: responseMessages, usage: objectOf(finalStep).usage } : undefined;
}

/** The Vercel AI SDK's `ModelMessage`, in the options of `generateText` and `streamText`. */
export const aiSdk: Codec = {
  format: "ai-sdk",
  history,
  readEnvelope,
  liveFields: (body) => Object.keys(body).filter((key) => key !== "instructions" && key !== "system"),
  read,
  write,
  build,
  withPrompt,
  accepts,
  rules,
  atRest,
  fromRest,
  readReply,
  readUsage,
};
