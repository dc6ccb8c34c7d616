import { isList, type JsonObject, listOf, objectOf } from "../../core/json.js";
import type { Codec, Reply } from "../codec.js";
import { atRest, build, fromRest, history, readEnvelope } from "./body.js";
import { read } from "./read.js";
import { rules } from "./rules.js";
import { allowPromptInHistory, withPrompt } from "./system-prompt.js";
import { readStepUsage, readUsage } from "./usage.js";
import { accepts, write } from "./write.js";

/** A result's own `usage` is the sum over its steps. Only the last step's usage gives the size of a request. */
function readReply(result: JsonObject): Reply | undefined {
  const { responseMessages, finalStep, steps } = result;
  // Before version 7, the messages of all steps are in `response`.
  const messages = responseMessages ?? (isList(steps) ? objectOf(result.response).messages : undefined);
  if (!isList(messages)) return undefined;
  const step = objectOf(finalStep ?? listOf(steps).at(-1));
  return { messages, usage: step.usage ? readStepUsage(step) : undefined };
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
  completeBody: allowPromptInHistory,
  atRest,
  fromRest,
  readReply,
  readUsage,
};
