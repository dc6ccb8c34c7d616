import { HumanMessage } from "@langchain/core/messages";
import { isLangChainTool } from "@langchain/core/tools";
import { toJsonSchema } from "@langchain/core/utils/json_schema";
import { isInteropZodSchema } from "@langchain/core/utils/types";
import type { ModelRequest } from "langchain";
import { type JsonObject, listOf, numberOf, objectOf, stringOf, withoutUndefined } from "../../core/json.js";
import { oncePer } from "../../core/once.js";
import { sameValue } from "../../core/values.js";
import type { Fitted } from "../model-call.js";
import { hasUnparsedCall } from "./read.js";
import { fromMessage } from "./write.js";

type Request = ModelRequest<Record<string, unknown>, unknown>;
type Tool = Request["tools"][number];

/** Writing out a zod schema takes longer than fitting a turn, so each tool's is remembered. */
const declareTool = oncePer((one: Tool): [string, JsonObject] => {
  if (isLangChainTool(one))
    return [one.name, { description: one.description, inputSchema: { ...toJsonSchema(one.schema) } }];
  const { name, type, function: declared } = objectOf(one);
  return [String(name ?? objectOf(declared).name ?? type), { type: "provider", args: one }];
});

/** A chat model, one that is bound, and one from `initChatModel` each keep their settings in a place of their own. */
function readModelSettings(model: unknown): JsonObject {
  const { bound, _defaultConfig } = objectOf(model);
  return bound ? readModelSettings(bound) : objectOf(_defaultConfig ?? model);
}

/** OpenAI's search is a built-in tool, which also makes LangChain call the Responses API. */
const isOpenAiSearch = (one: Tool): boolean => objectOf(one).type === "tool_search";

/** The provider that obeys `extras.defer_loading`. LangChain's other packages and APIs send the whole tool. */
function findDeferring({ model, tools }: Request): "anthropic" | "openai" | undefined {
  const settings = readModelSettings(model);
  if (tools.some(isOpenAiSearch) || settings.useResponsesApi === true) return "openai";
  // A chat model lists its package there. One from `initChatModel` may name its provider.
  const [, , provider = settings.modelProvider ?? "anthropic"] = listOf(settings.lc_namespace);
  return provider === "anthropic" ? provider : undefined;
}

function declareTools(request: Request): JsonObject {
  const provider = findDeferring(request);
  const declarations = request.tools.map((one) => {
    const [name, declared] = declareTool(one);
    const isDeferred = provider && "extras" in one && objectOf(one.extras).defer_loading === true;
    return [name, isDeferred ? { ...declared, providerOptions: { [provider]: { deferLoading: true } } } : declared];
  });
  return Object.fromEntries(declarations);
}

/** A structured output is given as a schema, or as a strategy that holds one. */
const toOutputSchema = oncePer((format: object): unknown =>
  isInteropZodSchema(format) ? toJsonSchema(format) : (objectOf(format).schema ?? format),
);

export function buildBody(request: Request, messages: readonly JsonObject[]): JsonObject {
  const { model, systemMessage, responseFormat } = request;
  const settings = readModelSettings(model);
  const maxOutputTokens = numberOf(settings.maxTokens ?? settings.maxOutputTokens) ?? 0;
  return withoutUndefined({
    model: stringOf(settings.model ?? settings.modelName),
    instructions: systemMessage.text || undefined,
    messages,
    allowSystemInMessages: true,
    tools: declareTools(request),
    responseFormat: responseFormat && { schema: [responseFormat].flat().map((one) => toOutputSchema(one)) },
    maxOutputTokens: maxOutputTokens > 0 ? maxOutputTokens : undefined,
  });
}

/**
 * Builds LangChain's request from the fitted one. `given` are its messages as they went into the body. A message that
 * was not cut is passed on as the same object.
 */
export function fittedRequest(request: Request, given: readonly JsonObject[], { body, history }: Fitted): Request {
  const messages = history.flatMap(({ message, index, isErased }) => {
    const original = request.messages[index];
    // The original's other fields may hold erased content, so only its content blocks are reused.
    if (isErased) return fromMessage(message, original && new HumanMessage({ content: original.content }));
    const isAsGiven = original && sameValue(message, given[index]) && !hasUnparsedCall(original);
    return isAsGiven ? original : fromMessage(message, original);
  });
  return { ...request, messages, systemPrompt: stringOf(body.instructions) ?? request.systemPrompt };
}
