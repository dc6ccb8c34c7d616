import { isBytes, isObject, type JsonObject, objectOf, scalarText, stringOf, toJsonText } from "../../core/json.js";
import { type Content, type MediaKind, type MediaPart, type Part, textPart } from "../../core/message.js";
import { toBuffer } from "../../core/values.js";
import type { Reading } from "../codec.js";
import { expectContent, expectObject, expectRole, expectString, readContent, readEach, readText } from "../expect.js";
import { inlineText, kindOf, mediaAt, opaquePart } from "../parts.js";

const ROLES = ["system", "user", "assistant", "tool"] as const;
const SIGNATURE_FIELDS = ["signature", "redactedData", "reasoningEncryptedContent", "thoughtSignature"];

export function read(raw: JsonObject, path: string): Reading {
  const role = expectRole(raw.role, ROLES, path);
  expectContent(raw, path);
  if (role === "tool") return { role, parts: readEach(raw.content, `${path}.content`, readToolPart) };
  return { role, parts: readContent(raw.content, `${path}.content`, readPart) };
}

/** A part with an item id is sent as a reference to the stored item, so an edit would never reach the model. A call is not. */
function signatureOf(raw: JsonObject): string | undefined {
  const options = Object.values(objectOf(raw.providerOptions)).map(objectOf);
  const signature = options.flatMap((option) => SIGNATURE_FIELDS.map((key) => stringOf(option[key]))).join("");
  return signature || (raw.type !== "tool-call" && options.some((option) => option.itemId) ? "" : undefined);
}

function readPart(raw: JsonObject, path: string): Part {
  const signature = signatureOf(raw);
  switch (raw.type) {
    case "reasoning":
      return { type: "reasoning", text: stringOf(raw.text) ?? "", signature, raw };
    case "tool-call": {
      const id = expectString(raw.toolCallId, `${path}.toolCallId`);
      if (raw.providerExecuted) return { ...opaquePart(raw), id };
      const name = expectString(raw.toolName, `${path}.toolName`);
      return { type: "call", id, name, arguments: toJsonText(raw.input ?? {}), signature, raw };
    }
    case "tool-result":
      return { ...opaquePart(raw), needs: stringOf(raw.toolCallId) };
    case "tool-approval-request":
      return { ...opaquePart(raw), id: stringOf(raw.approvalId), needs: stringOf(raw.toolCallId) };
    default:
      return { signature, ...readContentPart(raw, path) };
  }
}

function readToolPart(raw: JsonObject, path: string): Part {
  if (raw.type !== "tool-result") return { ...opaquePart(raw), needs: stringOf(raw.approvalId) };
  const output = expectObject(raw.output, `${path}.output`);
  return {
    type: "result",
    id: expectString(raw.toolCallId, `${path}.toolCallId`),
    name: stringOf(raw.toolName),
    content: readOutput(output, `${path}.output`),
    isError: /^(error|execution-denied)/.test(scalarText(output.type)),
    raw,
  };
}

function readOutput({ type, value, reason }: JsonObject, path: string): Content[] {
  if (type === "content") return readEach(value, `${path}.value`, readContentPart);
  if (type === "execution-denied") return [textPart(stringOf(reason) ?? "The user denied this call.")];
  const isText = type === "text" || type === "error-text";
  return [textPart(isText ? expectString(value, `${path}.value`) : toJsonText(value))];
}

function readContentPart(raw: JsonObject, path: string): Content {
  if (raw.type === "text") return readText(raw, path);
  if (!/^(image|file|media)(-|$)/.test(scalarText(raw.type))) return opaquePart(raw);
  const mediaType = stringOf(raw.mediaType);
  const kind = kindOf(mediaType, scalarText(raw.type).startsWith("image") ? "image" : "document");
  const media = readSource(raw.image ?? raw.data ?? raw.url, kind);
  const fullType = mediaType && /^[^/]+\/[^*]/.test(mediaType) ? mediaType : undefined;
  return {
    ...media,
    mediaType: media.mediaType ?? fullType ?? imageTypeOf(media),
    filename: stringOf(raw.filename),
    raw,
  };
}

function readSource(source: unknown, kind: MediaKind): MediaPart {
  if (isObject(source))
    return typeof source.text === "string" ? inlineText(source.text) : readSource(source.data ?? source.url, kind);
  if (isBytes(source)) return { type: "media", kind, data: toBuffer(source).toString("base64") };
  const text = source instanceof URL ? source.href : stringOf(source);
  return text === undefined || /^[a-z][a-z\d]{0,9}:/i.test(text)
    ? mediaAt(text, kind)
    : { type: "media", kind, data: text };
}

/** The SDK lets an image go without its type. These are the formats' first bytes, in base64. */
const IMAGE_TYPES = Object.entries({ iVBOR: "image/png", "/9j/": "image/jpeg", R0lG: "image/gif", UklG: "image/webp" });

function imageTypeOf({ kind, data }: MediaPart): string | undefined {
  return kind === "image" ? IMAGE_TYPES.find(([start]) => data?.startsWith(start))?.[1] : undefined;
}
