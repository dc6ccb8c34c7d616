import { ERASED, mapFields } from "../../core/erase-text.js";
import { isObject, type JsonObject, listOf, objectOf, without } from "../../core/json.js";
import { PLACEHOLDER_SIGNATURE } from "../gemini/signature.js";

const GEMINI_FIELDS = ["thoughtSignature", "thought_signature"];
const ITEM_OPTIONS = ["itemId", "reasoningEncryptedContent"];
const SIGNED_OPTIONS = ["signature", "redactedData", "thoughtSignature", ...ITEM_OPTIONS];
const OPTION_FIELDS = ["providerOptions", "providerMetadata"];

export const BASE64 = /^[\w+/=\r\n-]*$/;

/** Whether a signature, or a piece of one, has been replaced by the erasure marker. */
export const isErasedSignature = (signature: unknown): boolean =>
  typeof signature === "string" && signature.includes(ERASED) && BASE64.test(signature.replaceAll(ERASED, ""));

/** Removes `keys` from each provider's options on a part of an AI SDK message. */
function withoutOptions(part: JsonObject, keys: readonly string[]): JsonObject {
  const strip = (provider: string, options: unknown): [string, unknown] => [
    provider,
    isObject(options) && keys.some((key) => key in options) ? without(options, ...keys) : options,
  ];
  return mapFields(part, (key, value) => [
    key,
    OPTION_FIELDS.includes(key) && isObject(value) ? mapFields(value, strip) : value,
  ]);
}

/**
 * The fields that replace a call's Gemini signature with the placeholder, because Gemini 3 requires one even after an
 * edit.
 */
export function placeholderFor(call: JsonObject): JsonObject {
  if (objectOf(objectOf(call.extra_content).google).thought_signature)
    return { extra_content: { google: { thought_signature: PLACEHOLDER_SIGNATURE } } };
  const key = call.functionCall || call.function_call ? GEMINI_FIELDS.find((name) => call[name]) : undefined;
  return key ? { [key]: PLACEHOLDER_SIGNATURE } : {};
}

/** A part, in any format, without the fields that sign its content or hold an encrypted copy of it. */
export function unsign(part: JsonObject): JsonObject {
  const unsigned = without(part, "signature", "encrypted_content", ...GEMINI_FIELDS);
  return { ...withoutOptions(unsigned, SIGNED_OPTIONS), ...placeholderFor(part) };
}

export const hasItemId = (part: unknown): boolean =>
  OPTION_FIELDS.some((key) => Object.values(objectOf(objectOf(part)[key])).some((options) => objectOf(options).itemId));

export const withoutItemId = (part: JsonObject): JsonObject => withoutOptions(part, ITEM_OPTIONS);

/**
 * The AI SDK sends a part that has an item id as a reference to OpenAI's stored copy. Parts can share an id, and OpenAI
 * rejects the items of one reply without each other. So if one part of a message lost its id, this removes the ids of
 * all.
 */
export function detachParts(original: JsonObject, erased: JsonObject): JsonObject {
  const parts = listOf(erased.content);
  if (!listOf(original.content).some((part, at) => hasItemId(part) && !hasItemId(parts[at]))) return erased;
  return { ...erased, content: parts.map((part) => (isObject(part) ? withoutItemId(part) : part)) };
}

/**
 * Removes the id by which the server could restore a Responses item. An item of a reply gets the marker as its id,
 * which tells repair to remove the ids from the rest of that reply.
 */
export function detachItem(original: JsonObject, erased: JsonObject, isReply: boolean): JsonObject {
  const isLinked = isReply && (original.id != null || original.type === "reasoning");
  return isLinked ? { ...erased, id: ERASED } : without(erased, "id");
}
