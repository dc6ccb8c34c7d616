import type { ModelRequest } from "@openai/agents";
import { type JsonObject, without, withoutUndefined } from "../../core/json.js";
import { sameValue } from "../../core/values.js";
import type { Fitted } from "../model-call.js";
import { fromMessage, trackCallNames } from "./write.js";

export function buildBody(request: ModelRequest, input: readonly JsonObject[]): JsonObject {
  const { systemInstructions, handoffs, outputType, modelSettings } = request;
  const tools = request.tools.map((one) => {
    if (one.type !== "function") return { type: one.type, name: one.name };
    const declared = {
      type: one.type,
      name: one.name,
      description: one.description,
      parameters: one.parameters,
      strict: one.strict,
      ...(one.deferLoading && { defer_loading: true }),
    };
    return one.namespace && one.deferLoading ? { type: "namespace", name: one.namespace, tools: [declared] } : declared;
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

/** The index of the reasoning that led to a call. Without that item, the provider refuses the call's id. */
function findReasoning(items: readonly JsonObject[], call: number): number | undefined {
  for (let at = call - 1; at >= 0; at--) {
    const { type, role } = items[at] ?? {};
    if (type === "reasoning") return at;
    if (role !== "assistant" && !String(type).endsWith("_call")) break;
  }
  return undefined;
}

/**
 * Builds the SDK's request from the fitted one. `given` are the `items` as they went into the body. An item that was
 * not cut is passed on as the same object.
 */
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
  const { see, nameOf } = trackCallNames();
  const sent = new Set(fitted.history.map(({ index }) => index));
  const input = fitted.history.map(({ message, index, isErased }) => {
    see(message);
    const original = isErased ? without(items[index], "providerData", "rawContent") : items[index];
    const item = !isErased && sameValue(message, given[index]) ? original : fromMessage(message, original, nameOf);
    return item?.type === "function_call" && !sent.has(findReasoning(items, index) ?? index)
      ? without(item, "id")
      : item;
  });
  return {
    ...request,
    systemInstructions: fitted.body.instructions,
    input,
  };
}
