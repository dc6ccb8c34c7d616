import { type JsonObject, numberOf, objectOf, scalarText, stringOf, withoutUndefined } from "../../core/json.js";
import { type Message, textOf, textPart } from "../../core/message.js";
import type { Envelope, History, HostedTool, Tool } from "../codec.js";
import { expectString, otherFields, readEach } from "../expect.js";
import { NO_PARAMETERS, readTool, readToolChoice } from "../tools.js";

const KNOWN_FIELDS = ["model", "input", "instructions", "tools", "tool_choice", "max_output_tokens"];

/** A stored prompt supplies the messages of a body that has none. */
const continuesServerState = (body: JsonObject): boolean =>
  Boolean(body.previous_response_id || body.conversation || (body.prompt && body.input == null));

export function history(body: JsonObject): History {
  if (typeof body.input === "string") return { key: "input", messages: [{ role: "user", content: body.input }] };
  return { key: "input", messages: body.input ?? (continuesServerState(body) ? [] : undefined) };
}

export function readEnvelope(body: JsonObject): Envelope {
  const tools: Tool[] = [];
  const hostedTools: HostedTool[] = [];
  const namespaces: string[] = [];
  const readDeclared = (raw: JsonObject, path: string, isMember = false): void => {
    const isDeferred = raw.defer_loading === true;
    if (raw.type === "namespace") {
      namespaces.push(`${scalarText(raw.name)} ${scalarText(raw.description)}`);
      readEach(raw.tools, `${path}.tools`, (member, memberPath) => readDeclared(member, memberPath, true));
    } else if (raw.type === "function") {
      // Outside a namespace, the model is shown a deferred function's name and description.
      const deferral = isDeferred && ({ deferred: isMember ? "all" : "schema" } as const);
      tools.push({ ...readTool(raw, raw.parameters, path), ...deferral });
    } else {
      const deferral = isDeferred && ({ deferred: "all" } as const);
      hostedTools.push({ name: scalarText(raw.name ?? raw.type), definition: raw, ...deferral });
    }
  };
  readEach(body.tools, "tools", readDeclared);
  return {
    model: stringOf(body.model),
    system: body.instructions == null ? [] : [expectString(body.instructions, "instructions")],
    tools,
    hostedTools,
    namespaces,
    toolChoice: readToolChoice(body.tool_choice, objectOf(body.tool_choice).name),
    outputSchema: objectOf(objectOf(body.text).format).schema,
    maxOutputTokens: numberOf(body.max_output_tokens),
    continuesServerState: continuesServerState(body),
    otherFields: otherFields(body, KNOWN_FIELDS),
  };
}

export function build({ model, tools, toolChoice, maxOutputTokens }: Envelope): JsonObject {
  // Strict mode is this API's default, and it rejects most schemas that were written for another API.
  const declared = tools.map(({ name, description, parameters = NO_PARAMETERS }) =>
    withoutUndefined({ type: "function", name, description, parameters, strict: false }),
  );
  return withoutUndefined({
    model,
    tools: declared.length > 0 ? declared : undefined,
    tool_choice: typeof toolChoice === "object" ? { type: "function", name: toolChoice.name } : toolChoice,
    max_output_tokens: maxOutputTokens,
    input: [],
  });
}

export function withPrompt(body: JsonObject, prompt: readonly Message[]): JsonObject {
  const parts = [...readEnvelope(body).system.map(textPart), ...prompt.flatMap((message) => message.parts)];
  return { ...body, instructions: textOf(parts, "\n\n") };
}
