import { type JsonObject, objectOf, stringOf, toJsonText } from "../../core/json.js";
import type { Content, MediaPart, Part } from "../../core/message.js";
import type { ParsedMessage } from "../codec.js";
import { expectContent, expectRole, expectString, readContent, readText } from "../expect.js";
import { findProvisions, readCaller, readCitations, readMentions, readToolChange, withLinks } from "../links.js";
import { inlineText, opaquePart, settingsPart, userSideRole } from "../parts.js";
import { isServerResult, readServerResult } from "./server-result.js";

const ROLES = ["user", "assistant", "system"] as const;

export function read(raw: JsonObject, path: string): ParsedMessage {
  const role = expectRole(raw.role, ROLES, path);
  expectContent(raw, path);
  const parts = readContent(raw.content, `${path}.content`, readBlock);
  // A system message may only change settings, in fields beside its content.
  if (role === "system" && parts.length === 0) return { role, parts: [settingsPart(raw)] };
  return { role: role === "user" ? userSideRole(parts) : role, parts, joins: true };
}

function readBlock(raw: JsonObject, path: string): Part {
  switch (raw.type) {
    case "thinking":
      return { type: "reasoning", text: stringOf(raw.thinking) ?? "", signature: stringOf(raw.signature) ?? "", raw };
    case "redacted_thinking":
      return { type: "reasoning", text: "", signature: stringOf(raw.data) ?? "", raw };
    case "tool_use":
      return {
        ...withLinks(readCaller(raw)),
        type: "call",
        id: expectString(raw.id, `${path}.id`),
        name: expectString(raw.name, `${path}.name`),
        arguments: toJsonText(raw.input),
        raw,
      };
    case "tool_result":
      return {
        type: "result",
        id: expectString(raw.tool_use_id, `${path}.tool_use_id`),
        content: readContent(raw.content, `${path}.content`, readContentBlock),
        isError: raw.is_error === true,
        running: raw.status === "running",
        raw,
      };
    case "server_tool_use":
    case "mcp_tool_use":
      return { ...opaquePart(raw), ...withLinks(readCaller(raw)), id: stringOf(raw.id), awaitsAnswer: true };
    case "compaction":
      return { ...opaquePart(raw), anchor: true };
    default:
      return isServerResult(raw) ? readServerResult(raw) : readContentBlock(raw, path);
  }
}

function readContentBlock(raw: JsonObject, path: string): Content {
  if (raw.type === "text") return { ...readText(raw, path), ...withLinks(readCitations(raw)) };
  const [source, provides] = [objectOf(raw.source), findProvisions(raw)];
  if (raw.type === "search_result" || (raw.type === "document" && source.type === "content"))
    return { ...opaquePart(raw), provides, editable: true };
  if (raw.type !== "image" && raw.type !== "document")
    return {
      ...opaquePart(raw),
      ...readMentions(raw),
      ...withLinks(readToolChange(raw), provides),
      id: stringOf(raw.id),
    };
  const data = stringOf(source.data);
  const media: MediaPart =
    source.type === "text"
      ? inlineText(data ?? "")
      : { type: "media", kind: raw.type, mediaType: stringOf(source.media_type), data, url: stringOf(source.url) };
  return { ...media, ...withLinks([], provides), filename: stringOf(raw.title), raw };
}
