import { ThreadfoldError } from "../../core/errors.js";
import {
  isObject,
  type JsonObject,
  numberOf,
  objectOf,
  scalarText,
  stringOf,
  withoutUndefined,
} from "../../core/json.js";
import { measure } from "../../core/values.js";
import type { Envelope, History, HostedTool, Tool } from "../codec.js";
import { expectObject, otherFields } from "../expect.js";
import { NO_PARAMETERS, readToolChoice } from "../tools.js";
import { findOutputSchema } from "./output.js";
import { continuesOnServer, listDeferring, readDeferral } from "./provider-options.js";
import { readSystemPrompt } from "./system-prompt.js";

const KNOWN_FIELDS = [
  "model",
  "messages",
  "prompt",
  "instructions",
  "system",
  "tools",
  "toolChoice",
  "maxOutputTokens",
];

/**
 * The symbol with which the SDK's `jsonSchema()` marks its results. It is a registered symbol, so no import is needed.
 */
const SCHEMA_MARK = Symbol.for("vercel.ai.schema");

export function history({ messages, prompt }: JsonObject): History {
  if (messages != null || prompt == null) return { key: "messages", messages };
  return { key: "prompt", messages: typeof prompt === "string" ? [{ role: "user", content: prompt }] : prompt };
}

/** The JSON Schema behind the SDK's own wrapper, a lazy one, a Standard Schema such as zod 4's, or plain JSON Schema. */
function toJsonSchema(schema: unknown, path: string): JsonObject | undefined {
  const wrapper = Object(schema);
  try {
    if ("~standard" in wrapper) return { ...wrapper["~standard"].jsonSchema.input({ target: "draft-07" }) };
    if (typeof schema === "function") return toJsonSchema(schema(), path);
    return [wrapper.jsonSchema, schema].find(isObject);
  } catch (cause) {
    const remedy = "Wrap it in the AI SDK's zodSchema() or jsonSchema().";
    throw new ThreadfoldError("invalid_input", `${path} gives no JSON Schema, so it cannot be counted. ${remedy}`, {
      cause,
    });
  }
}

/**
 * Checks `value` against the size limits. The body as a whole is not checked, because its fields may be live objects.
 */
function checkSize<T>(value: T, path: string): T {
  measure(value, path);
  return value;
}

export function readEnvelope(body: JsonObject, chosenModel?: string): Envelope {
  const model = stringOf(body.model) ?? stringOf(objectOf(body.model).modelId);
  const deferring = listDeferring(chosenModel ?? model, stringOf(objectOf(body.model).provider));
  const tools: Tool[] = [];
  const hostedTools: HostedTool[] = [];
  for (const [name, value] of Object.entries(body.tools == null ? {} : expectObject(body.tools, "tools"))) {
    const tool = expectObject(value, `tools.${name}`);
    const { type, args, description, inputSchema } = tool;
    if (scalarText(type).startsWith("provider"))
      hostedTools.push({ name, definition: checkSize(objectOf(args), `tools.${name}.args`) });
    else {
      const path = `tools.${name}.inputSchema`;
      const parameters = checkSize(toJsonSchema(inputSchema, path), path);
      tools.push({ name, description: stringOf(description), parameters, ...readDeferral(tool, deferring) });
    }
  }
  return {
    model,
    system: readSystemPrompt(body),
    tools,
    hostedTools,
    toolChoice: readToolChoice(body.toolChoice, objectOf(body.toolChoice).toolName),
    outputSchema: checkSize(findOutputSchema(body), "responseFormat.schema"),
    maxOutputTokens: numberOf(body.maxOutputTokens),
    continuesServerState: continuesOnServer(body),
    otherFields: otherFields(body, KNOWN_FIELDS),
  };
}

const sdkSchema = (jsonSchema: unknown): JsonObject => ({ [SCHEMA_MARK]: true, jsonSchema, validate: undefined });

/** The body names no model, because in the SDK the model is an object that the caller creates. */
export function build({ tools, toolChoice, maxOutputTokens }: Envelope): JsonObject {
  const declared = tools.map(({ name, description, parameters = NO_PARAMETERS }) => [
    name,
    withoutUndefined({
      description,
      inputSchema: sdkSchema(parameters),
    }),
  ]);
  return withoutUndefined({
    tools: tools.length > 0 ? Object.fromEntries(declared) : undefined,
    toolChoice: typeof toolChoice === "object" ? { type: "tool", toolName: toolChoice.name } : toolChoice,
    maxOutputTokens,
    messages: [],
  });
}

/** The options whose values are plain data. Strings, numbers and flags are data too. Anything else is a live object. */
const DATA_FIELDS = [
  "messages",
  "prompt",
  "instructions",
  "system",
  "toolChoice",
  "activeTools",
  "stopSequences",
  "responseFormat",
  "providerOptions",
];

const mapTools = (body: JsonObject, change: (tool: JsonObject, name: string) => JsonObject): JsonObject =>
  isObject(body.tools)
    ? {
        ...body,
        tools: Object.fromEntries(
          Object.entries(body.tools).map(([name, tool]) => [name, change(objectOf(tool), name)]),
        ),
      }
    : body;

export function atRest(body: JsonObject): JsonObject {
  const isData = ([key, value]: [string, unknown]) =>
    key === "tools" || DATA_FIELDS.includes(key) || Object(value) !== value;
  return mapTools(Object.fromEntries(Object.entries(body).filter(isData)), (tool, name) => {
    const { type, id, args, description, strict, deferLoading, providerOptions } = tool;
    const inputSchema = toJsonSchema(tool.inputSchema, `tools.${name}.inputSchema`);
    return withoutUndefined({ type, id, args, description, inputSchema, strict, deferLoading, providerOptions });
  });
}

export const fromRest = (body: JsonObject): JsonObject =>
  mapTools(body, (tool) => ({ ...tool, inputSchema: sdkSchema(tool.inputSchema ?? NO_PARAMETERS) }));
