// The SDK passes a middleware its prompt as `ModelMessage`s in a normalized form. This file converts between that
// prompt and a request body.
import type { LanguageModelMiddleware } from "ai";
import { type JsonObject, listOf, objectOf, withoutUndefined } from "../../core/json.js";
import { listDeferring, withoutIgnoredDeferral } from "../../formats/ai-sdk/provider-options.js";
import type { Fitted } from "../model-call.js";
import { convertFilesFor, tagFiles } from "./files.js";

export type Wrapping = Parameters<NonNullable<LanguageModelMiddleware["wrapGenerate"]>>[0];
export type Params = Wrapping["params"];

/** The system prompt goes in the body, so that one which changes on each turn does not rewind the thread. */
export function buildBody({ model, params }: Pick<Wrapping, "model" | "params">): JsonObject {
  const { prompt, maxOutputTokens, toolChoice, responseFormat } = params;
  const start = Math.max(
    0,
    prompt.findIndex(({ role }) => role !== "system"),
  );
  const deferring = listDeferring(model.modelId, model.provider);
  const tools = params.tools?.map(({ name, ...tool }) => [name, withoutIgnoredDeferral(tool, deferring)]);
  return withoutUndefined({
    model: model.modelId,
    instructions: start > 0 ? prompt.slice(0, start) : undefined,
    messages: prompt.slice(start).map(tagFiles),
    allowSystemInMessages: true,
    tools: tools && Object.fromEntries(tools),
    toolChoice: toolChoice && (toolChoice.type === "tool" ? toolChoice : toolChoice.type),
    responseFormat,
    maxOutputTokens,
  });
}

/**
 * The SDK drops empty text and handles approvals itself. An approval that it `passedOn` to the provider has lost its
 * `providerExecuted` flag.
 */
function isSent(part: JsonObject, passedOn: ReadonlySet<unknown> | undefined): boolean {
  const { type, text, providerOptions, providerExecuted, approvalId } = part;
  if (type === "tool-approval-response") return providerExecuted === true || passedOn?.has(approvalId) === true;
  return type !== "tool-approval-request" && (type !== "text" || text !== "" || providerOptions != null);
}

/** `message` as version 7 of the SDK would put it in a prompt. */
export function strictMessage(message: JsonObject, passedOn?: ReadonlySet<unknown>): JsonObject {
  const { role, content } = message;
  if (role === "system") return message;
  if (typeof content === "string") return { ...message, content: [{ type: "text", text: content }] };
  return tagFiles({ ...message, content: listOf(content).filter((part) => isSent(objectOf(part), passedOn)) });
}

export function fittedParams(wrapping: Wrapping, fitted: Fitted): Params;
export function fittedParams({ model, params }: Wrapping, { body, history }: Fitted): object {
  const given = new Set<unknown>(params.prompt);
  const answers = params.prompt.flatMap(({ role, content }) => (role === "tool" ? content : []));
  const approvals = new Set(answers.map((part) => objectOf(part).approvalId));
  const messages = history.map(({ message }) =>
    given.has(message) ? message : convertFilesFor(model.specificationVersion, strictMessage(message, approvals)),
  );
  return { ...params, prompt: [...listOf(body.instructions), ...messages] };
}
