import {
  isObject,
  type JsonObject,
  listOf,
  numberOf,
  objectOf,
  scalarText,
  stringOf,
  tryParseJson,
  withoutUndefined,
} from "../../core/json.js";
import { isText, type Message } from "../../core/message.js";
import type { Envelope, History, HostedTool, Tool, ToolChoice } from "../codec.js";
import { expectObject, otherFields, readEach } from "../expect.js";
import { findVendor } from "../model-names.js";
import { NO_PARAMETERS, readTool, readToolChoice } from "../tools.js";
import { isCachePoint } from "./cache-points.js";
import { writeWithCachePoint } from "./write.js";

const KNOWN_FIELDS = ["modelId", "messages", "system", "toolConfig", "inferenceConfig"];

/** A prompt from Prompt management has its own system prompt, tools and first messages. The request's are added to those. */
export const isStoredPrompt = (model: string | undefined, body: JsonObject | undefined): boolean =>
  model === undefined ? body?.promptVariables != null : /^arn:[^/]*:prompt\//.test(model);

export function history(body: JsonObject): History {
  const isOptional = isStoredPrompt(stringOf(body.modelId), body);
  return { key: "messages", messages: body.messages ?? (isOptional ? [] : undefined) };
}

const readSystemText = (block: JsonObject): string | undefined =>
  stringOf(block.text ?? objectOf(objectOf(block.guardContent).text).text);

function readChoice({ toolConfig, additionalModelRequestFields }: JsonObject): ToolChoice | undefined {
  const choice = objectOf(objectOf(toolConfig).toolChoice);
  const claudeChoice = objectOf(objectOf(additionalModelRequestFields).tool_choice);
  const mode = ["auto", "any"].find((key) => choice[key] != null) ?? claudeChoice.type;
  return readToolChoice(mode, objectOf(choice.tool).name ?? claudeChoice.name);
}

export function readEnvelope(body: JsonObject): Envelope {
  const tools: Tool[] = [];
  const hostedTools: HostedTool[] = [];
  readEach(expectObject(body.toolConfig ?? {}, "toolConfig").tools, "toolConfig.tools", (raw, path) => {
    const { toolSpec, systemTool } = raw;
    if (isObject(toolSpec)) tools.push(readTool(toolSpec, objectOf(toolSpec.inputSchema).json, `${path}.toolSpec`));
    else if (!isCachePoint(raw))
      hostedTools.push({ name: scalarText(objectOf(systemTool).name ?? Object.keys(raw)[0]), definition: raw });
  });
  // Claude's own tools, such as computer use, are declared in the fields that Converse passes on to the model.
  const modelFields = objectOf(body.additionalModelRequestFields);
  for (const definition of listOf(modelFields.tools).filter(isObject))
    hostedTools.push({ name: scalarText(definition.name ?? definition.type), definition });
  const inference = objectOf(body.inferenceConfig);
  const { structure } = objectOf(objectOf(body.outputConfig).textFormat);
  const schema = stringOf(objectOf(objectOf(structure).jsonSchema).schema);
  return {
    model: stringOf(body.modelId),
    system: readEach(body.system, "system", readSystemText).filter((text) => text !== undefined),
    tools,
    hostedTools,
    toolChoice: readChoice(body),
    outputSchema: schema === undefined ? objectOf(modelFields.output_config).format : tryParseJson(schema),
    maxOutputTokens: numberOf(inference.maxTokens),
    thinks: Boolean(modelFields.thinking ?? modelFields.reasoning_config),
    otherFields: [...otherFields(body, KNOWN_FIELDS), ...otherFields(inference, ["maxTokens"])],
  };
}

/** Converse rejects an empty description. */
export function writeTool({ name, description, parameters = NO_PARAMETERS }: Tool): JsonObject {
  const inputSchema = { json: { ...parameters, type: "object" } };
  return { toolSpec: withoutUndefined({ name, description: description || undefined, inputSchema }) };
}

function writeChoice(choice: ToolChoice | undefined): JsonObject | undefined {
  if (typeof choice === "object") return { tool: { name: choice.name } };
  // `auto` is the default, and some models reject the field.
  return choice === "required" ? { any: {} } : undefined;
}

export function build({ model, tools, toolChoice, maxOutputTokens }: Envelope): JsonObject {
  // Converse has no tool choice "none". Claude accepts Anthropic's own field for that, and other models are sent no
  // tools.
  const isForbidden = toolChoice === "none";
  const hasTools = tools.length > 0 && (!isForbidden || findVendor(model) === "anthropic");
  return withoutUndefined({
    modelId: model,
    inferenceConfig: maxOutputTokens === undefined ? undefined : { maxTokens: maxOutputTokens },
    toolConfig: hasTools
      ? withoutUndefined({ tools: tools.map(writeTool), toolChoice: writeChoice(toolChoice) })
      : undefined,
    additionalModelRequestFields: hasTools && isForbidden ? { tool_choice: { type: "none" } } : undefined,
    messages: [],
  });
}

export function withPrompt(body: JsonObject, prompt: readonly Message[]): JsonObject {
  const added = prompt.flatMap(({ parts }) => parts.filter(isText)).flatMap(writeWithCachePoint);
  return { ...body, system: [...listOf(body.system), ...added] };
}
