import { type JsonObject, numberOf, objectOf, scalarText, stringOf, withoutUndefined } from "../../core/json.js";
import type { Envelope, HostedTool, Tool, ToolChoice } from "../codec.js";
import { otherFields, readEach } from "../expect.js";
import { findVendor } from "../model-names.js";
import { readTool, readToolChoice } from "../tools.js";

const KNOWN_FIELDS = ["model", "messages", "tools", "functions", "tool_choice", "max_tokens", "max_completion_tokens"];

export function readEnvelope(body: JsonObject): Envelope {
  const tools: Tool[] = readEach(body.functions, "functions", (raw, path) => readTool(raw, raw.parameters, path));
  const hostedTools: HostedTool[] = [];
  readEach(body.tools, "tools", (raw, path) => {
    const declared = objectOf(raw.function);
    if (raw.function) tools.push(readTool(declared, declared.parameters, `${path}.function`));
    else hostedTools.push({ name: stringOf(objectOf(raw.custom).name) ?? scalarText(raw.type), definition: raw });
  });
  return {
    model: stringOf(body.model),
    system: [],
    tools,
    hostedTools,
    toolChoice: readToolChoice(body.tool_choice, objectOf(objectOf(body.tool_choice).function).name),
    outputSchema: objectOf(body.response_format).json_schema,
    maxOutputTokens: numberOf(body.max_completion_tokens) ?? numberOf(body.max_tokens),
    otherFields: otherFields(body, KNOWN_FIELDS),
  };
}

const writeChoice = (choice: ToolChoice | undefined) =>
  typeof choice === "object" ? { type: "function", function: { name: choice.name } } : choice;

export function build({ model, tools, toolChoice, maxOutputTokens }: Envelope): JsonObject {
  const declared = tools.map(({ name, description, parameters }) => ({
    type: "function",
    function: withoutUndefined({ name, description, parameters }),
  }));
  // OpenAI's reasoning models reject `max_tokens`, and many compatible servers know no other name.
  const outputLimit = model === undefined || findVendor(model) === "openai" ? "max_completion_tokens" : "max_tokens";
  return withoutUndefined({
    model,
    messages: [],
    tools: declared.length > 0 ? declared : undefined,
    tool_choice: writeChoice(toolChoice),
    [outputLimit]: maxOutputTokens,
  });
}
