// A body may carry credentials for third parties: an MCP server's token, a tool's headers, a gateway's key. They are
// sent with the request, and never stored or exported.
import { isList, isObject, type JsonObject } from "../core/json.js";
import { sameValue } from "../core/values.js";

/** These are matched against a name in lower case, without its separators. */
const SECRET_NAME =
  /(authorization|authentication|headers|cookies?|credentials?|secrets?|pass(word|wd|phrase)|token|connectionstring)$|(api|access|secret|private|subscription|virtual|auth|account|master|license|encryption)key(s|string|id)?$|^(auth|env|bearer|jwt)$/;
const MODEL_TOKEN = /(stop|eos|bos|pad|unk|start|end|special|continuation|resume|page)token$/;
const SECRET_PARAMETER = /^(key|code|sig)$|signature$/;

/** Fields that the model reads. A `password` inside one is the name of a tool's parameter, and not a secret. */
const FOR_THE_MODEL =
  /^(system(instruction)?|instructions|inputexamples|(prompt)?variables|prediction|guidedjson)$|schema$/;

const normalize = (name: string): string => name.toLowerCase().replace(/[^a-z]/g, "");
const isSecretName = (name: string): boolean => SECRET_NAME.test(name) && !MODEL_TOKEN.test(name);

function cleanUrl(text: string): string {
  const url = /^[a-z]+:\/\/\S+$/i.test(text) ? URL.parse(text) : null;
  if (!url) return text;
  const secrets = [...url.searchParams.keys()].filter(
    (name) => isSecretName(normalize(name)) || SECRET_PARAMETER.test(normalize(name)),
  );
  if (secrets.length === 0 && !url.username && !url.password) return text;
  for (const name of secrets) url.searchParams.delete(name);
  url.username = url.password = "";
  return url.href;
}

function cleanFields(object: JsonObject, areToolNames = false): JsonObject {
  const fields = Object.entries(object).flatMap(([key, value]): [string, unknown][] => {
    const name = areToolNames ? "" : normalize(key);
    if (FOR_THE_MODEL.test(name) || (name === "parameters" && "name" in object)) return [[key, value]];
    if (isSecretName(name) && (typeof value === "string" || isObject(value) || isList(value))) return [];
    // The AI SDK's tools are keyed by their names.
    return [[key, isObject(value) ? cleanFields(value, name === "tools") : clean(value)]];
  });
  return Object.fromEntries(fields);
}

function clean(value: unknown): unknown {
  if (typeof value === "string") return cleanUrl(value);
  if (value instanceof URL) return new URL(cleanUrl(value.href));
  if (isList(value)) return value.map(clean);
  return isObject(value) ? cleanFields(value) : value;
}

/**
 * `body` without the fields whose names suggest a credential, and without credentials in URLs. Returns `body` itself if
 * it has none.
 */
export function withoutCredentials(body: JsonObject): JsonObject {
  const cleaned = cleanFields(body);
  return sameValue(cleaned, body) ? body : cleaned;
}
