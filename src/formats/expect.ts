import { ThreadfoldError } from "../core/errors.js";
import { isList, isObject, type JsonObject } from "../core/json.js";
import { type Part, type TextPart, textPart } from "../core/message.js";
import { abbreviate } from "../core/text.js";

function describe(value: unknown): string {
  if (value === undefined) return "missing";
  if (typeof value === "string") return JSON.stringify(abbreviate(value, 40));
  if (typeof value === "function") return "a function";
  if (typeof value === "object" && value !== null) return isList(value) ? "an array" : "an object";
  return String(value);
}

export function unexpected(value: unknown, path: string, remedy: string): ThreadfoldError {
  return new ThreadfoldError("invalid_input", `${path} is ${describe(value)}. ${remedy}`);
}

export function expectObject(value: unknown, path: string): JsonObject {
  if (isObject(value)) return value;
  throw unexpected(value, path, "Make it an object.");
}

export function expectString(value: unknown, path: string): string {
  if (typeof value === "string") return value;
  throw unexpected(value, path, "Make it a string.");
}

export function expectRole<R extends string>(value: unknown, roles: readonly R[], path: string): R {
  const role = roles.find((known) => known === value);
  if (role) return role;
  throw unexpected(value, `${path}.role`, `Use one of: ${roles.join(", ")}.`);
}

/** Reads each object of an array. A missing array is an empty one. */
export function readEach<T>(value: unknown, path: string, read: (raw: JsonObject, path: string) => T): T[] {
  if (value == null) return [];
  if (!isList(value)) throw unexpected(value, path, "Make it an array.");
  return Array.from(value, (item, at) => read(expectObject(item, `${path}[${at}]`), `${path}[${at}]`));
}

/** Reads content that is either a string or an array of parts. */
export function readContent<P extends Part>(
  value: unknown,
  path: string,
  read: (raw: JsonObject, path: string) => P,
): (P | TextPart)[] {
  if (typeof value === "string") return [textPart(value)];
  if (value == null || isList(value)) return readEach(value, path, read);
  throw unexpected(value, path, "Make it a string or an array of parts.");
}

export function readText(raw: JsonObject, path: string): TextPart {
  return { type: "text", text: expectString(raw.text, `${path}.text`), raw };
}

/** The fields of `body` that are set and not among `known`. */
export function otherFields(body: JsonObject, known: readonly string[]): string[] {
  return Object.keys(body).filter((key) => body[key] != null && !known.includes(key));
}

/** Throws if a message's text is in some other field, where it would go uncounted and the provider would reject it. */
export function expectContent(raw: JsonObject, path: string): void {
  const isElsewhere = raw.parts !== undefined || raw.text !== undefined;
  if (raw.content !== undefined || !(isElsewhere || raw.role === "user")) return;
  const hint =
    raw.parts === undefined ? "" : " Pass the AI SDK's UI messages through its convertToModelMessages first.";
  throw unexpected(undefined, `${path}.content`, `Put the message's text or parts there.${hint}`);
}
