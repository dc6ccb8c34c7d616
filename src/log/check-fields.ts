import { ThreadfoldError } from "../core/errors.js";
import { type JsonObject, objectOf } from "../core/json.js";
import { MAX_FIELD_CHARS } from "../core/limits.js";
import { formatCount } from "../core/text.js";
import { copyValue, measure } from "../core/values.js";
import { expectString } from "../formats/expect.js";

function checkSize(chars: number, path: string, maxChars: number): void {
  if (chars > maxChars)
    throw new ThreadfoldError(
      "too_large",
      `${path} is over the limit of ${formatCount(maxChars)} characters. Shorten it.`,
    );
}

/** Checks the type and length of an id, a key or a query. */
export function checkText(value: unknown, path: string, maxChars = MAX_FIELD_CHARS): string {
  const text = expectString(value, path);
  checkSize(text.length, path, maxChars);
  return text;
}

/** A copy of the caller's metadata or policy, so that they may go on to change theirs. */
export function copyField(value: object, path: string): JsonObject {
  checkSize(measure(value, path), path, MAX_FIELD_CHARS);
  return objectOf(copyValue(value));
}
