// Ollama's own chat API, fitted as Chat Completions. Its types: https://github.com/ollama/ollama/blob/main/api/types.go

import { isList, isObject, type JsonObject, listOf, objectOf, withoutUndefined } from "../../core/json.js";
import { assembleOllama } from "../replies/ollama.js";
import type { Endpoint, ModelCall, NoCall, UsageReader } from "./endpoint.js";
import { translateMessages, translateReply } from "./ollama-messages.js";

const usageIn: UsageReader = ({ prompt_eval_count, prompt_eval_cached_count, eval_count }) =>
  typeof prompt_eval_count === "number" && {
    prompt_tokens: prompt_eval_count,
    completion_tokens: eval_count ?? 0,
    prompt_tokens_details: { cached_tokens: prompt_eval_cached_count ?? 0 },
  };

/** A negative `num_predict` means no limit. */
const positive = (value: unknown): number | undefined =>
  typeof value === "number" && Number.isSafeInteger(value) && value > 0 ? value : undefined;

/** This is outside `readCall`, because a closure made there would keep the whole history alive. */
const assemblerAfter = (madeIds: number) => () => assembleOllama((message) => translateReply(message, madeIds));

function readCall(body: JsonObject): ModelCall | NoCall {
  const { model, messages, tools, format } = body;
  // A call with no messages only loads or unloads the model.
  if (listOf(messages).length === 0) return "no-model-call";
  const options = objectOf(body.options);
  const [window, predicted] = [positive(options.num_ctx), positive(options.num_predict)];
  const history = isList(messages) ? translateMessages(messages) : undefined;
  const request = withoutUndefined({
    model,
    messages: history?.chat ?? messages,
    tools: tools ?? undefined,
    // Ollama allows a `num_predict` as large as its window, which would leave no budget.
    max_tokens: predicted && Math.min(predicted, Math.ceil((window ?? Number.POSITIVE_INFINITY) / 2)),
    response_format: isObject(format) ? { type: "json_schema", json_schema: format } : undefined,
  });
  const toBody = (fitted: JsonObject): JsonObject =>
    withoutUndefined({
      ...body,
      messages: history?.toOllama(listOf(fitted.messages)),
      tools: fitted.tools ?? tools,
      format: objectOf(fitted.response_format).json_schema ?? format,
    });
  const assemble = assemblerAfter(history?.madeIds ?? 0);
  return { format: "openai-chat", request, window, acceptsAnyHistory: true, toBody, usageIn, assemble };
}

export const ollamaChat: Endpoint = {
  path: /\/api\/chat$/,
  readCall,
  writeError: ({ message }) => ({ body: { error: message } }),
};
