import { type JsonObject, listOf, objectOf, scalarText, stringOf, toJsonText } from "../../core/json.js";
import type { CallPart, Content, Part, ReasoningPart } from "../../core/message.js";
import type { ParsedMessage } from "../codec.js";
import {
  expectContent,
  expectObject,
  expectRole,
  expectString,
  otherFields,
  readContent,
  readEach,
  readText,
} from "../expect.js";
import { realSignature } from "../gemini/signature.js";
import { argumentsText, freeformArguments, mediaAt, opaquePart, settingsPart } from "../parts.js";

const ROLES = ["system", "developer", "user", "assistant", "tool", "function"] as const;

/** Compatible servers return reasoning as text under one of these names. Gateways add `reasoning_details`. */
export const REASONING_FIELDS = ["reasoning_content", "reasoning"];

export function read(raw: JsonObject, path: string): ParsedMessage {
  const role = expectRole(raw.role, ROLES, path);
  expectContent(raw, path);
  const content = readContent(raw.content, `${path}.content`, readPart);
  const name = stringOf(raw.name);
  switch (role) {
    case "system":
    case "developer":
      // Some servers accept a system message with only tools or settings. Those are fields of the message, so the part
      // has no `raw`.
      if (content.length === 0 && otherFields(raw, ["role", "content", "name"]).length > 0)
        return { role: "system", name, parts: [{ ...settingsPart(raw), raw: undefined }] };
      return { role: "system", name, parts: content };
    case "user":
      return { role, name, parts: content };
    case "assistant":
      return { role, name, parts: [...readReasoning(raw), ...content, ...readActions(raw, path)] };
    case "tool":
    case "function": {
      const id = role === "tool" ? expectString(raw.tool_call_id, `${path}.tool_call_id`) : "";
      return { role: "tool", parts: [{ type: "result", id, name, content, isError: false, raw }] };
    }
  }
}

function readPart(raw: JsonObject, path: string): Content {
  switch (raw.type) {
    case "text":
      return readText(raw, path);
    case "image_url": {
      const { url = raw.image_url, detail } = objectOf(raw.image_url);
      return { ...mediaAt(stringOf(url), "image"), detail: stringOf(detail), raw };
    }
    case "input_audio": {
      const { data, format } = objectOf(raw.input_audio);
      return { type: "media", kind: "audio", mediaType: `audio/${scalarText(format)}`, data: stringOf(data), raw };
    }
    case "file": {
      const { file_data, filename } = objectOf(raw.file);
      return { ...readFileData(file_data), filename: stringOf(filename), raw };
    }
    default:
      return opaquePart(raw);
  }
}

/** OpenAI's `file_data` is a data URL, or a PDF in bare base64. */
export function readFileData(value: unknown) {
  const data = stringOf(value);
  return mediaAt(
    data === undefined || /^(data|https?):/.test(data) ? data : `data:application/pdf;base64,${data}`,
    "document",
  );
}

function readReasoning(raw: JsonObject): ReasoningPart[] {
  const text = REASONING_FIELDS.map((field) => stringOf(raw[field])).find((value) => value !== undefined);
  const details = listOf(raw.reasoning_details).map(objectOf);
  if (details.length === 0) return text === undefined ? [] : [{ type: "reasoning", text }];
  const joined = (...keys: string[]) => details.flatMap((detail) => keys.map((key) => stringOf(detail[key]))).join("");
  return [{ type: "reasoning", text: text ?? joined("text", "summary"), signature: joined("signature", "data") }];
}

function readActions(raw: JsonObject, path: string): Part[] {
  const parts: Part[] = readEach(raw.tool_calls, `${path}.tool_calls`, readCall);
  if (raw.function_call != null)
    parts.push({ ...readFunction(raw.function_call, `${path}.function_call`), id: "", async: true });
  // These two are fields next to `content`, so their parts have no `raw`.
  for (const field of ["refusal", "audio"])
    if (raw[field]) parts.push({ ...opaquePart({ [field]: raw[field] }, field), raw: undefined });
  return parts;
}

export const isUnknownCall = ({ type, function: declared }: JsonObject): boolean =>
  typeof type === "string" && type !== "function" && type !== "custom" && declared == null;

function readCall(raw: JsonObject, path: string): CallPart {
  const id = expectString(raw.id, `${path}.id`);
  const signature = realSignature(objectOf(objectOf(raw.extra_content).google).thought_signature);
  // A call of an unknown type is paired with its result, and passed through unchanged.
  if (isUnknownCall(raw))
    return { type: "call", id, name: scalarText(raw.type), arguments: toJsonText(raw), signature: "", raw };
  if (raw.type !== "custom") return { ...readFunction(raw.function, `${path}.function`), id, signature, raw };
  const custom = expectObject(raw.custom, `${path}.custom`);
  const input = freeformArguments(expectString(custom.input, `${path}.custom.input`));
  return {
    type: "call",
    id,
    name: expectString(custom.name, `${path}.custom.name`),
    arguments: input,
    freeform: true,
    raw,
  };
}

function readFunction(value: unknown, path: string): Omit<CallPart, "id"> {
  const raw = expectObject(value, path);
  return { type: "call", name: expectString(raw.name, `${path}.name`), arguments: argumentsText(raw.arguments) };
}
