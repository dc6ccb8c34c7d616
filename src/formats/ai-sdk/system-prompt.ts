// Where the system prompt goes depends on the SDK's major version, which a body seldom shows. Version 7 reads
// `instructions`, or else `system`. Version 6 reads only `system`, and version 5 accepts only a string there. Each
// ignores options that it does not know.
import { type JsonObject, listOf, objectOf, stringOf } from "../../core/json.js";
import { type Message, textOf } from "../../core/message.js";
import type { Target } from "../codec.js";
import { write } from "./write.js";

/**
 * A model object works with its own major version of the SDK and later ones: `v2` from version 5, `v3` from 6 and `v4`
 * from 7.
 */
const specificationOf = ({ model }: JsonObject): unknown => objectOf(model).specificationVersion;

export const readSystemPrompt = ({ instructions, system }: JsonObject): string[] =>
  listOf(instructions ?? system).flatMap((item) => stringOf(item) ?? stringOf(objectOf(item).content) ?? []);

function listPromptKeys(body: JsonObject): string[] {
  const keys = ["instructions", "system"];
  const given = keys.filter((key) => body[key] != null);
  if (given.length > 0) return given;
  return specificationOf(body) === "v4" ? ["instructions"] : keys;
}

export function withPrompt(body: JsonObject, prompt: readonly Message[]): JsonObject {
  const hasOptions = prompt.some((message) => message.raw?.providerOptions);
  const parts = prompt.flatMap((message) => message.parts);
  const text = textOf(parts, "\n\n");
  const extend = (key: string): unknown => {
    const given = body[key];
    if (!hasOptions && given == null) return text;
    if (!hasOptions && key === "system" && typeof given === "string") return `${given}\n\n${text}`;
    const before = typeof given === "string" ? [{ role: "system", content: given }] : listOf(given);
    return [...before, ...prompt.flatMap(write)];
  };
  return { ...body, ...Object.fromEntries(listPromptKeys(body).map((key) => [key, extend(key)])) };
}

/** Whether the opening system messages stay in the history, the only place where version 5 takes their options. */
export function keepsPromptInHistory(body: JsonObject): boolean {
  // Nothing is added to a body that is only a history, so `allowSystemInMessages` could not be set on it.
  if (Object.keys(body).length <= 1) return false;
  if (body.allowSystemInMessages != null || body.instructions != null) return false;
  if (specificationOf(body) !== undefined) return specificationOf(body) === "v2";
  return listOf(body.messages ?? body.prompt)
    .map(objectOf)
    .some(({ role, providerOptions }) => role === "system" && providerOptions != null);
}

/**
 * Version 7 can also run a version 5 model, and it rejects system messages in the history unless this option is set.
 */
export function allowPromptInHistory(body: JsonObject, messages: readonly Message[], target: Target): JsonObject {
  const staysInHistory = !target.converted && messages[0]?.role === "system" && keepsPromptInHistory(target.body ?? {});
  return staysInHistory ? { ...body, allowSystemInMessages: true } : body;
}
