import { ERASED, eraseInFile, eraseText, mapFields } from "../../core/erase-text.js";
import { isBytes, isList, isObject, type JsonObject, stringOf, without } from "../../core/json.js";
import { mapItems } from "../../core/map-items.js";
import { toBuffer } from "../../core/values.js";
import { findMediaType } from "../bedrock-converse/files.js";
import { findWrapperKey } from "../gemini/read.js";
import { DATA_URL } from "../parts.js";
import { BASE64, unsign } from "./signatures.js";

/** The formats' own keys have no digits or punctuation, except for two of Converse's. Any other key is the user's. */
const FORMAT_KEY = /^([a-z_]+|s3Location|\$unknown)$/i;

/** Fields whose values come from a list that the provider defines. */
const ENUM_FIELD =
  /^(role|type|status|phase|detail|format|ttl|language|outcome|execution|error_code|qualifiers|(media|mime)_?type)$/i;
const ENUM_VALUE = /^[\w./+*-]{1,100}$/;

const MEDIA_TYPE_FIELDS = ["mediaType", "media_type", "mimeType", "mime_type"];
const TEXT_TYPE = /^text\/|^application\/(.*[+-])?(json|ndjson|xml|yaml|toml|javascript|csv|sql|sh)(;|$)/;
const FILE_FIELD = /^(data|image|file_data|result|bytes)$/;
const SIGNATURE_FIELD = /^encrypted_|signature$|^redacted(Data|Content)$|EncryptedContent$/i;
const ID_FIELD = /^(id|name|namespace|toolName|server_label|server_name)$|_id$|Id$/;
const DATA_FIELD = /^(input|args|arguments|metadata|json)$/;

/** A shorter text appears in an id, a tool's name or an index by chance, as "1" and "call" do in `call_1`. */
const MIN_CHARS_IN_ID = 6;

/** A shorter text appears in base64 by chance, or is part of a file's own syntax, as "endstream" is in a PDF. */
const MIN_CHARS_IN_BINARY = 12;

/** The marker for an id or a name. It has no brackets, so every provider accepts it there. */
const ERASED_IN_ID = "erased";

interface FieldContext {
  readonly owner: JsonObject;
  readonly key: string;
  /** The type of the file that this field belongs to. */
  readonly mediaType: string | undefined;
}

export const isId = (key: string, value: string): boolean => ID_FIELD.test(key) && !/\s/.test(value);

/** Erases `text` in an id. The result depends only on the id, so a call and its result stay paired. */
export function eraseInId(id: string, { owner, key }: Pick<FieldContext, "owner" | "key">, text: string): string {
  const isSpeaker = key === "name" && owner.role !== undefined && owner.role !== "tool" && owner.role !== "function";
  const isBuiltIn = key === "name" && owner.type === "server_tool_use";
  const isChance = text.length < MIN_CHARS_IN_ID && !isSpeaker && !(id === text && /name$/i.test(key));
  if (isBuiltIn || isChance || ERASED_IN_ID.includes(text)) return id;
  const erased = eraseText(id, text);
  if (erased === id) return id;
  if (/^file_?id$/i.test(key)) return ERASED;
  const valid = erased.replaceAll(ERASED, ERASED_IN_ID);
  return valid.includes(text) ? ERASED_IN_ID : valid;
}

/** A binary file cannot be edited, so one that holds the text is erased whole. */
function eraseInBytes(bytes: Buffer, mediaType: string | undefined, text: string): Buffer | typeof ERASED {
  if (TEXT_TYPE.test(mediaType ?? "")) return eraseInFile(bytes, text);
  return text.length >= MIN_CHARS_IN_BINARY && bytes.includes(text) ? ERASED : bytes;
}

function eraseInBase64(data: string, mediaType: string | undefined, text: string): string {
  if (data.includes(ERASED) || !BASE64.test(data)) return eraseText(data, text);
  if (text.length >= MIN_CHARS_IN_BINARY && data.includes(text)) return ERASED;
  const bytes = Buffer.from(data, "base64");
  const erased = eraseInBytes(bytes, mediaType, text);
  return erased === bytes ? data : erased === ERASED ? ERASED : erased.toString("base64");
}

function eraseInStringField(value: string, context: FieldContext, text: string): string {
  const { owner, key, mediaType } = context;
  if (ENUM_FIELD.test(key) && ENUM_VALUE.test(value)) return value;
  if (isId(key, value)) return eraseInId(value, context, text);
  if (SIGNATURE_FIELD.test(key) || (key === "data" && owner.type === "redacted_thinking"))
    return eraseInBase64(value, undefined, text) === value ? value : ERASED;
  const [prefix, typeInUrl] = DATA_URL.exec(value) ?? [];
  if (prefix) return prefix + eraseInBase64(value.slice(prefix.length), typeInUrl, text);
  const isFile =
    FILE_FIELD.test(key) && owner.type !== "text" && (key !== "result" || owner.type === "image_generation_call");
  return isFile ? eraseInBase64(value, mediaType, text) : eraseText(value, text);
}

/** Whether `value` is the user's own JSON, in which no key or word means anything to the format. */
function isUserData(value: unknown, { owner, key }: FieldContext): boolean {
  if (key === "response") return !isObject(value) || findWrapperKey(value) === undefined;
  return key === "value" ? owner.type !== "content" : DATA_FIELD.test(key);
}

function eraseInField(value: unknown, context: FieldContext, text: string): unknown {
  if (isUserData(value, context)) return eraseText(value, text);
  if (typeof value === "string") return eraseInStringField(value, context, text);
  if (isList(value)) return mapItems(value, (item) => eraseInField(item, context, text));
  if (isObject(value)) return eraseInFields(value, text, context.mediaType);
  if (value instanceof URL) {
    const erased = eraseInStringField(value.href, context, text);
    return erased === value.href ? value : erased;
  }
  if (!isBytes(value)) return text.length < MIN_CHARS_IN_ID ? value : eraseText(value, text);
  const bytes = toBuffer(value);
  const erased = eraseInBytes(bytes, context.mediaType, text);
  return erased === bytes ? value : erased;
}

/**
 * Erases `text` in a message or a part of any format, and leaves its structure alone. Structure is told from content by
 * field names, so this also works on parts that no codec knows. Anything that changes loses its signature.
 */
export function eraseInFields(owner: JsonObject, text: string, outerMediaType?: string): JsonObject {
  const converseType = findMediaType("document", owner.format);
  const mediaType =
    MEDIA_TYPE_FIELDS.map((key) => stringOf(owner[key])).find(Boolean) ?? converseType ?? outerMediaType;
  const erased = mapFields(owner, (key, value) => [
    FORMAT_KEY.test(key) ? key : eraseText(key, text),
    eraseInField(value, { owner, key, mediaType }, text),
  ]);
  if (erased === owner) return owner;
  // Anthropic verifies a citation against its source.
  const hasEditedCitations = isList(owner.citations) && erased.citations !== owner.citations;
  return unsign(hasEditedCitations ? without(erased, "citations") : erased);
}
