// The SDK's `output` option holds its schema behind a promise, but a body is read synchronously. So the schema is
// loaded first.
import { isObject, type JsonObject, objectOf } from "../../core/json.js";

const formats = new WeakMap<object, unknown>();

/** Version 5 has only `experimental_output`. */
const outputOf = (body: JsonObject): unknown => body.output ?? body.experimental_output;

/** Lets a caller skip the await for other bodies, which must be read before the user's code can change them. */
export const hasOutput = (body: unknown): boolean => isObject(outputOf(objectOf(body)));

/** Waits for the schema of the `output` in a body, if it has one, so that it can be counted. */
export async function loadOutputSchema(body: unknown): Promise<void> {
  const output = outputOf(objectOf(body));
  if (isObject(output) && !formats.has(output)) formats.set(output, await output.responseFormat);
}

export const findOutputSchema = (body: JsonObject): unknown =>
  objectOf(body.responseFormat ?? formats.get(objectOf(outputOf(body)))).schema;
