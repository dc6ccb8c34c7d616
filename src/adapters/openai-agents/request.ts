import type { ModelRequest } from "@openai/agents";
import { isRecallTool } from "../../compaction/digest/recall-hint.js";
import { type JsonObject, withoutUndefined } from "../../core/json.js";
import { sameValue } from "../../core/values.js";
import type { Fitted } from "../model-call.js";
import { callNames, fromMessage } from "./write.js";

const toolsOf = ({ tools }: ModelRequest, hidesRecall: boolean): ModelRequest["tools"] =>
  hidesRecall ? tools.filter(({ name }) => !isRecallTool(name)) : tools;

export function bodyOf(request: ModelRequest, input: readonly JsonObject[], hidesRecall: boolean): JsonObject {
  const { systemInstructions, handoffs, outputType, modelSettings } = request;
  const tools = toolsOf(request, hidesRecall).map((one) => {
    if (one.type !== "function") return { type: one.type, name: one.name };
    return {
      type: one.type,
      name: one.name,
      description: one.description,
      parameters: one.parameters,
      strict: one.strict,
    };
  });
  const transfers = handoffs.map(({ toolName: name, toolDescription: description, inputJsonSchema: parameters }) => {
    return { type: "function", name, description, parameters };
  });
  return withoutUndefined({
    instructions: systemInstructions,
    input,
    tools: [...tools, ...transfers],
    text: outputType === "text" ? undefined : { format: outputType },
    max_output_tokens: modelSettings.maxTokens,
    store: modelSettings.store,
  });
}

/** `given` are the `items` as they went into the body. One that was not cut is handed on itself. */
export function fittedRequest(
  request: ModelRequest,
  items: readonly JsonObject[],
  given: readonly JsonObject[],
  fitted: Fitted,
): ModelRequest;
export function fittedRequest(
  request: ModelRequest,
  items: readonly JsonObject[],
  given: readonly JsonObject[],
  fitted: Fitted,
): object {
  const { see, nameOf } = callNames();
  const input = fitted.history.map(({ message, index }) => {
    see(message);
    return sameValue(message, given[index]) ? items[index] : fromMessage(message, items[index], nameOf);
  });
  return {
    ...request,
    systemInstructions: fitted.body.instructions,
    input,
    tools: toolsOf(request, fitted.hidesRecall),
  };
}
