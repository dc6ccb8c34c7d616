import {
  isList,
  isObject,
  type JsonObject,
  listOf,
  numberOf,
  objectOf,
  stringOf,
  without,
  withoutUndefined,
} from "../../core/json.js";
import { isText, type Message } from "../../core/message.js";
import { measure } from "../../core/values.js";
import type { Envelope, History, HostedTool, Tool, ToolChoice } from "../codec.js";
import { otherFields, readEach } from "../expect.js";
import { readTool, readToolChoice } from "../tools.js";
import { field, keyIn, snakeCase } from "./spelling.js";

const KNOWN_FIELDS = ["model", "contents", "config", "generationConfig", "systemInstruction", "tools", "toolConfig"]
  .concat("maxOutputTokens")
  .flatMap((name) => [name, snakeCase(name)]);

const isTurn = (value: unknown): boolean => isObject(value) && ("parts" in value || "role" in value);
const isPart = (value: unknown): boolean => typeof value === "string" || (isObject(value) && !isTurn(value));

/** The SDK also takes a string, one part, a list of parts or one turn. */
function toTurns(contents: unknown): unknown {
  const items = listOf(contents);
  if (items.length === 0 || !items.every(isPart)) return isTurn(contents) ? [contents] : contents;
  return [{ role: "user", parts: items.map((part) => (typeof part === "string" ? { text: part } : part)) }];
}

export const history = (body: JsonObject): History => ({ key: "contents", messages: toTurns(body.contents) });

/** The SDK keeps under `config` what the REST body keeps at its top and under `generationConfig`. */
export const mergeSettings = (body: JsonObject): JsonObject => ({
  ...body,
  ...objectOf(field(body, "generationConfig")),
  ...objectOf(body.config),
});

/**
 * Gemini's own schemas write their types in capitals and their limits as strings, and mark a nullable value with a
 * flag.
 */
function toJsonSchema(schema: unknown): unknown {
  if (isList(schema)) return schema.map(toJsonSchema);
  if (!isObject(schema)) return schema;
  const converted = Object.fromEntries(Object.entries(schema).map(([key, inner]) => [key, toJsonSchema(inner)]));
  if (typeof schema.type !== "string") return converted;
  for (const [key, value] of Object.entries(converted))
    if (/^(min|max)[A-Z]/.test(key) && typeof value === "string") converted[key] = Number(value);
  const type = schema.type.toLowerCase();
  return withoutUndefined({
    ...converted,
    type: schema.nullable === true ? [type, "null"] : type,
    nullable: undefined,
  });
}

/** The SDK takes tools that it runs itself, such as an MCP client, and asks them for their declarations later. */
export const isCallable = (tool: unknown): boolean => typeof objectOf(tool).callTool === "function";

export function readEnvelope(body: JsonObject): Envelope {
  const settings = mergeSettings(body);
  // With a live tool, `config` was skipped by the size check, so check its data here.
  if (listOf(settings.tools).some(isCallable)) measure(atRest(body).config, "config");
  const tools: Tool[] = [];
  const hostedTools: HostedTool[] = [];
  readEach(listOf(settings.tools), "tools", (group, groupPath) => {
    if (isCallable(group)) {
      hostedTools.push({ name: "callable tool", definition: {} });
      return;
    }
    const key = keyIn(group, "functionDeclarations");
    readEach(group[key], `${groupPath}.${key}`, (raw, path) =>
      tools.push(readTool(raw, field(raw, "parametersJsonSchema") ?? toJsonSchema(raw.parameters), path)),
    );
    for (const name of otherFields(group, [key])) hostedTools.push({ name, definition: objectOf(group[name]) });
  });
  const calling = objectOf(field(objectOf(field(settings, "toolConfig")), "functionCallingConfig"));
  const mode = stringOf(calling.mode)?.toLowerCase();
  const [only, ...others] = listOf(field(calling, "allowedFunctionNames"));
  const promptParts = listOf(toTurns(field(settings, "systemInstruction"))).flatMap((turn) =>
    listOf(objectOf(turn).parts),
  );
  return {
    model: stringOf(body.model),
    system: promptParts.flatMap((part) => stringOf(objectOf(part).text) ?? []),
    tools,
    hostedTools,
    toolChoice: readToolChoice(mode, mode === "any" && others.length === 0 ? only : undefined),
    outputSchema: field(settings, "responseJsonSchema") ?? field(settings, "responseSchema"),
    maxOutputTokens: numberOf(field(settings, "maxOutputTokens")),
    otherFields: otherFields(settings, KNOWN_FIELDS),
  };
}

function writeChoice(choice: ToolChoice): JsonObject {
  if (typeof choice === "object") return { mode: "ANY", allowedFunctionNames: [choice.name] };
  return { mode: choice === "required" ? "ANY" : choice.toUpperCase() };
}

/** Builds the REST body, whose model goes in the URL. */
export function build({ tools, toolChoice, maxOutputTokens }: Envelope): JsonObject {
  const functionDeclarations = tools.map(({ name, description, parameters }) =>
    withoutUndefined({ name, description, parametersJsonSchema: parameters }),
  );
  return withoutUndefined({
    tools: tools.length > 0 ? [{ functionDeclarations }] : undefined,
    toolConfig: toolChoice && { functionCallingConfig: writeChoice(toolChoice) },
    generationConfig: maxOutputTokens === undefined ? undefined : { maxOutputTokens },
    contents: [],
  });
}

export function withPrompt(body: JsonObject, prompt: readonly Message[]): JsonObject {
  const added = prompt.flatMap((message) => message.parts.filter(isText)).map(({ text }) => text);
  const parts = [...readEnvelope(body).system, ...added].map((text) => ({ text }));
  if (isObject(body.config)) return { ...body, config: { ...body.config, systemInstruction: { parts } } };
  return { ...body, [keyIn(body, "systemInstruction")]: { parts } };
}

export function atRest(body: JsonObject): JsonObject {
  if (!isObject(body.config)) return body;
  const config = without(body.config, "abortSignal", "httpOptions");
  const { tools } = config;
  return { ...body, config: isList(tools) ? { ...config, tools: tools.filter((tool) => !isCallable(tool)) } : config };
}
