import { type JsonObject, objectOf, tryParseJson, without, withoutUndefined } from "../../core/json.js";
import {
  isResult,
  isText,
  type MediaPart,
  type Message,
  type Part,
  type ResultPart,
  type Role,
  textOf,
} from "../../core/message.js";
import { isOnWeb, parseArguments, unlessUnchanged, writeContent } from "../parts.js";

export function accepts(media: MediaPart, role: Role): boolean {
  const hasType = media.kind === "image" || media.mediaType !== undefined;
  return role !== "system" && hasType && (media.data !== undefined || isOnWeb(media));
}

export function write({ raw, role, parts }: Message): JsonObject[] {
  if (role === "system") return [{ ...raw, role, content: textOf(parts, "\n\n") }];
  const results = role === "tool" ? parts : parts.filter(isResult);
  const rest = role === "tool" ? [] : parts.filter((part) => !isResult(part));
  return [
    ...(results.length > 0 ? [{ ...raw, role: "tool", content: results.map(writePart) }] : []),
    ...(rest.length > 0 ? [{ ...raw, role, content: writeContent(rest, writePart) }] : []),
  ];
}

const writePart: (part: Part) => JsonObject = unlessUnchanged((part) => {
  switch (part.type) {
    case "text":
    case "reasoning":
      return { ...part.raw, type: part.type, text: part.text };
    case "call":
      return { ...part.raw, type: "tool-call", toolCallId: part.id, toolName: part.name, input: parseArguments(part) };
    case "result":
      return { ...part.raw, type: "tool-result", toolCallId: part.id, toolName: part.name, output: writeOutput(part) };
    case "media": {
      // A bare kind, such as "image", is a media type only from version 7 on.
      const { data, url, kind, mediaType = `${kind}/*`, filename } = part;
      return withoutUndefined({ type: "file", mediaType, filename, data: data ?? url });
    }
    case "opaque":
      return { ...part.raw };
  }
});

function writeOutput({ raw, content, isError }: ResultPart): JsonObject {
  const original = objectOf(raw?.output);
  const fields = without(original, "reason");
  if (!content.every(isText) || original.type === "content")
    return { ...fields, type: "content", value: content.map(writePart) };
  const text = textOf(content, "\n\n");
  if (original.type === "execution-denied") return { ...original, reason: text };
  const value = original.type === "json" || original.type === "error-json" ? tryParseJson(text) : undefined;
  return value === undefined ? { ...fields, type: isError ? "error-text" : "text", value: text } : { ...fields, value };
}
