import { type JsonObject, numberOf, objectOf, scalarText, stringOf, withoutUndefined } from "../../core/json.js";
import { isText, type Message } from "../../core/message.js";
import type { Envelope, HostedTool, Tool, ToolChoice } from "../codec.js";
import { otherFields, readContent, readEach, readText } from "../expect.js";
import { writeContent } from "../parts.js";
import { NO_PARAMETERS, readTool, readToolChoice } from "../tools.js";
import { isBillingLine } from "./billing-line.js";
import { asBlocks, writeBlock } from "./write.js";

const KNOWN_FIELDS = ["model", "messages", "system", "tools", "tool_choice", "max_tokens"];

/** Anthropic requires an output limit. Every Claude model allows this one. */
const DEFAULT_MAX_TOKENS = 4096;

export function readEnvelope(body: JsonObject): Envelope {
  const tools: Tool[] = [];
  const hostedTools: HostedTool[] = [];
  readEach(body.tools, "tools", (raw, path) => {
    const deferral = raw.defer_loading === true && ({ deferred: "all" } as const);
    if ((raw.type ?? "custom") === "custom") tools.push({ ...readTool(raw, raw.input_schema, path), ...deferral });
    else hostedTools.push({ name: scalarText(raw.name ?? raw.type), definition: raw, ...deferral });
  });
  const choice = objectOf(body.tool_choice);
  return {
    model: stringOf(body.model),
    system: readContent(body.system, "system", readText)
      .map((part) => part.text)
      .filter((text) => !isBillingLine(text)),
    tools,
    hostedTools,
    toolChoice: readToolChoice(choice.type, choice.name),
    outputSchema: objectOf(body.output_config).format ?? body.output_format,
    maxOutputTokens: numberOf(body.max_tokens),
    thinks: Boolean(body.thinking ?? objectOf(body.output_config).task_budget),
    continuesServerState: objectOf(body.thread).type === "continue",
    resumesReply: Boolean(objectOf(body.resumption).token ?? body.fallback_credit_token),
    otherFields: otherFields(body, KNOWN_FIELDS),
  };
}

function writeChoice(choice: ToolChoice | undefined): JsonObject | undefined {
  if (typeof choice === "object") return { type: "tool", name: choice.name };
  return choice && { type: choice === "required" ? "any" : choice };
}

export function build({ model, tools, toolChoice, maxOutputTokens }: Envelope): JsonObject {
  const declared = tools.map(({ name, description, parameters = NO_PARAMETERS }) =>
    withoutUndefined({ name, description, input_schema: { ...parameters, type: "object" } }),
  );
  return withoutUndefined({
    model,
    max_tokens: maxOutputTokens ?? DEFAULT_MAX_TOKENS,
    tools: declared.length > 0 ? declared : undefined,
    tool_choice: writeChoice(toolChoice),
    messages: [],
  });
}

export function withPrompt(body: JsonObject, prompt: readonly Message[]): JsonObject {
  const parts = prompt.flatMap((message) => message.parts.filter(isText));
  const system = body.system ? [...asBlocks(body.system), ...parts.map(writeBlock)] : writeContent(parts, writeBlock);
  return { ...body, system };
}
