import { type JsonObject, listOf, objectOf, stringOf, toJsonText } from "../../core/json.js";
import { type Content, type Part, type ResultPart, textPart } from "../../core/message.js";
import type { ParsedMessage } from "../codec.js";
import { expectObject, expectRole, expectString, readEach, readText } from "../expect.js";
import { opaquePart, toMediaKind, userSideRole } from "../parts.js";
import { realSignature } from "./signature.js";
import { field, keyIn } from "./spelling.js";

/** Older clients send results with the role "function" or "tool". */
const ROLES = ["user", "model", "function", "tool"] as const;

/** The usual names for the one field of a response that only wraps text. */
const WRAPPERS = ["output", "error", "result", "content", "return_value"];

export function read(raw: JsonObject, path: string): ParsedMessage {
  const role = expectRole(raw.role ?? "user", ROLES, path);
  if (raw.parts === undefined && raw.content !== undefined) expectObject(raw.parts, `${path}.parts`);
  const parts = readEach(listOf(raw.parts), `${path}.parts`, readPart);
  return { role: role === "model" ? "assistant" : userSideRole(parts), parts, joins: true };
}

function readPart(raw: JsonObject, path: string): Part {
  const signature = realSignature(field(raw, "thoughtSignature"));
  if (field(raw, "functionResponse")) return readResponse(raw, `${path}.${keyIn(raw, "functionResponse")}`);
  if (field(raw, "functionCall")) {
    const callPath = `${path}.${keyIn(raw, "functionCall")}`;
    const call = expectObject(field(raw, "functionCall"), callPath);
    const name = expectString(call.name, `${callPath}.name`);
    return { type: "call", id: stringOf(call.id) ?? "", name, arguments: toJsonText(call.args ?? {}), signature, raw };
  }
  if (raw.thought) return { type: "reasoning", text: stringOf(raw.text) ?? "", signature, raw };
  return { ...readContentPart(raw, path), signature };
}

function readContentPart(raw: JsonObject, path: string): Content {
  if (raw.text != null) return readText(raw, path);
  const source = field(raw, "inlineData") ?? field(raw, "fileData");
  if (!source) {
    const label = Object.keys(raw).find((key) => key !== keyIn(raw, "thoughtSignature"));
    return { ...opaquePart(raw, label), editable: field(raw, "codeExecutionResult") !== undefined };
  }
  const file = objectOf(source);
  const mediaType = stringOf(field(file, "mimeType"));
  const url = stringOf(field(file, "fileUri"));
  // Gemini also accepts URL-safe base64, which other providers reject.
  const data = stringOf(file.data)?.replaceAll("-", "+").replaceAll("_", "/");
  return { type: "media", kind: toMediaKind(mediaType), mediaType, data, url, raw };
}

export function findWrapperKey(response: JsonObject): string | undefined {
  const [key = "", ...others] = Object.keys(response);
  return others.length === 0 && WRAPPERS.includes(key) && typeof response[key] === "string" ? key : undefined;
}

function readResponse(raw: JsonObject, path: string): ResultPart {
  const result = expectObject(field(raw, "functionResponse"), path);
  const response = objectOf(result.response);
  const text =
    stringOf(response[findWrapperKey(response) ?? ""] ?? result.response) ?? toJsonText(result.response ?? {});
  return {
    type: "result",
    id: stringOf(result.id) ?? "",
    name: expectString(result.name, `${path}.name`),
    content: [textPart(text), ...readEach(result.parts, `${path}.parts`, readContentPart)],
    isError: Boolean(response.error),
    raw,
  };
}
