import { isList, type JsonObject, listOf, objectOf } from "../../core/json.js";
import type { Codec, Reply } from "../codec.js";
import { reported, type Usage } from "../usage.js";
import { atRest, build, history, isCallable, readEnvelope, withPrompt } from "./body.js";
import { read } from "./read.js";
import { repair, rules } from "./rules.js";
import { field } from "./spelling.js";
import { accepts, write } from "./write.js";

function readUsage(raw: JsonObject): Usage | undefined {
  const inputTokens = field(raw, "initialPromptTokenCount") ?? field(raw, "promptTokenCount");
  if (typeof inputTokens !== "number") return undefined;
  const reasoningTokens = reported(field(raw, "thoughtsTokenCount"));
  return {
    inputTokens,
    cacheReadTokens: reported(field(raw, "cachedContentTokenCount")),
    cacheWriteTokens: 0,
    outputTokens: reported(field(raw, "candidatesTokenCount")) + reasoningTokens,
    reasoningTokens,
  };
}

function readReply(raw: JsonObject): Reply | undefined {
  if (!isList(raw.candidates)) return undefined;
  return { messages: listOf(objectOf(raw.candidates[0]).content), usage: field(raw, "usageMetadata") };
}

/** Gemini's `generateContent`: the REST body in camelCase or snake_case, or the SDK's parameters. */
export const gemini: Codec = {
  format: "gemini",
  history,
  readEnvelope,
  liveFields: ({ config }) => (listOf(objectOf(config).tools).some(isCallable) ? ["config"] : []),
  read,
  write,
  build,
  withPrompt,
  accepts,
  rules,
  repair,
  atRest,
  readReply,
  readUsage,
};
