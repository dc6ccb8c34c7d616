import { isObject, type JsonObject, stringOf } from "../core/json.js";
import type { Tool, ToolChoice } from "./codec.js";
import { expectString } from "./expect.js";

/** What a tool with no parameters declares, in formats that insist on a schema. */
export const NO_PARAMETERS = { type: "object", properties: {} } as const;

export function readTool(raw: JsonObject, schema: unknown, path: string): Tool {
  return {
    name: expectString(raw.name, `${path}.name`),
    description: stringOf(raw.description),
    parameters: isObject(schema) ? schema : undefined,
  };
}

export function readToolChoice(mode: unknown, name: unknown): ToolChoice | undefined {
  if (typeof name === "string") return { name };
  if (mode === "any") return "required";
  return mode === "auto" || mode === "none" || mode === "required" ? mode : undefined;
}
