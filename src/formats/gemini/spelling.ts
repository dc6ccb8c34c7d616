import type { JsonObject } from "../../core/json.js";

export const snakeCase = (name: string): string => name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);

/** Gemini accepts every field in camelCase or snake_case. This returns the form of `name` that `object` uses. */
export function keyIn(object: JsonObject | undefined, name: string): string {
  return object && object[name] == null && object[snakeCase(name)] != null ? snakeCase(name) : name;
}

export const field = (object: JsonObject, name: string): unknown => object[keyIn(object, name)] ?? undefined;
