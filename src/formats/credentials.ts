import { type JsonObject, withEach } from "../core/json.js";

/** Every key that a request shows to its provider, however it is sent. */
export function credentialsIn(headers: JsonObject, query: URLSearchParams): string[] {
  const keys = [
    ...["authorization", "x-api-key", "api-key", "x-goog-api-key"].flatMap((name) => headers[name] ?? []),
    ...["key", "access_token"].flatMap((name) => query.getAll(name)),
  ];
  return [...new Set(keys.map((key) => String(key).replace(/^Bearer +/i, "")))].sort();
}

const PLAIN_FIELDS =
  /^(model|messages|input|contents|instructions|system(_?instruction)?|tools|functions|tool_?(choice|config)|max_\w*tokens|generation_?config|response_format|text|thinking|reasoning|store)$/i;
const PLAIN_TOOL_FIELDS =
  /^(type|name|description|function|custom|parameters|input_schema|function_?declarations|tools)$/i;

const only = (object: JsonObject, names: RegExp): JsonObject =>
  Object.fromEntries(Object.entries(object).filter(([name]) => names.test(name)));

/** The fields that decide a request's size and rules. Any other may hold a key, for an MCP server or a gateway. */
export const withoutCredentials = (body: JsonObject): JsonObject =>
  withEach(only(body, PLAIN_FIELDS), "tools", (tool) => only(tool, PLAIN_TOOL_FIELDS));
