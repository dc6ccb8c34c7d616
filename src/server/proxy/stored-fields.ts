import { type JsonObject, withEach } from "../../core/json.js";
import { withBlankBillingLine } from "../../formats/anthropic/billing-line.js";

const PLAIN_FIELDS = [
  /^(model|messages|input|contents|instructions|system(_?instruction)?|tools|functions|tool_?(choice|config))$/i,
  /^((generation|inference|output)_?config|response_format|text|thinking|reasoning(_effort)?|verbosity|truncation)$/i,
  /^(stop(_sequences)?|stream_options|include|service_tier|safety_?settings|context_management|cache_control)$/i,
];
const PLAIN_TOOL_FIELDS = [
  /^(type|name|description|function|custom|format|parameters|input_schema|function_?declarations|tools|cache_control)$/i,
];

const isSwitchOrNumber = (value: unknown): boolean =>
  value === null || typeof value === "boolean" || typeof value === "number";

const only = (object: JsonObject, names: readonly RegExp[]): JsonObject =>
  Object.fromEntries(
    Object.entries(object).filter(([name, value]) => isSwitchOrNumber(value) || names.some((one) => one.test(name))),
  );

/** Keeps only the fields that are known never to hold an API key. The client resends the rest with each request. */
export const pickStoredFields = (body: JsonObject): JsonObject =>
  withEach(withBlankBillingLine(only(body, PLAIN_FIELDS)), "tools", (tool) => only(tool, PLAIN_TOOL_FIELDS));
