import * as z from "zod";
import { ThreadfoldError } from "./errors.js";
import { isObject } from "./json.js";
import { MAX_FIELD_CHARS } from "./limits.js";
import { abbreviate } from "./text.js";

export const must = (what: string) => ({ error: `must be ${what}` });

/** The schema of an options object, in which an unknown or misspelled name is an error. */
export function options<Shape extends z.ZodRawShape>(shape: Shape) {
  const known = `Known options: ${Object.keys(shape).join(", ")}`;
  return z.strictObject(shape, { error: ({ code }) => (code === "unrecognized_keys" ? known : "must be an object") });
}

export const flag = z.boolean(must("true or false")).optional();
export const count = z.int(must("a whole number, zero or more")).min(0).optional();
export const positive = z.int(must("a whole number, above zero")).positive().optional();
export const object = z.custom(isObject, must("an object")).optional();
export const name = z.string(must("a string")).max(MAX_FIELD_CHARS, must("at most a million characters")).optional();
export const anything = z.unknown().optional();

interface CheckSettings {
  /** Whether the message quotes the wrong value. Pass false if a value may be a secret. Defaults to true. */
  readonly showsValues?: boolean;
  readonly code?: "invalid_config" | "invalid_input";
}

/** Throws `invalid_config`, naming the first option that is wrong, and its value. */
export function checkOptions(given: unknown, schema: z.ZodType, settings: CheckSettings = {}): void {
  const { showsValues = true, code = "invalid_config" } = settings;
  const { error } = schema.safeParse(given, { reportInput: showsValues });
  const issue = error?.issues.find(({ code }) => code === "unrecognized_keys") ?? error?.issues[0];
  if (!issue) return;
  const isUnknown = issue.code === "unrecognized_keys";
  const path =
    z.core.toDotPath(isUnknown ? [...issue.path, ...issue.keys.slice(0, 1)] : issue.path) || "The options argument";
  const value = typeof issue.input === "string" ? JSON.stringify(abbreviate(issue.input, 40)) : issue.input;
  const found = typeof value === "string" || typeof value === "number" ? `, but it is ${value}` : "";
  const message = isUnknown ? `${path} is not an option. ${issue.message}.` : `${path} ${issue.message}${found}.`;
  throw new ThreadfoldError(code, message, { cause: error });
}
