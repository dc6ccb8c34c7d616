import { isList, isObject, type JsonObject, listOf, objectOf, stringOf, toJsonText } from "../../core/json.js";
import { type Content, type Part, textPart } from "../../core/message.js";
import type { ParsedMessage } from "../codec.js";
import { expectObject, expectRole, expectString, readEach, readText, unexpected } from "../expect.js";
import { needsCall, withLinks } from "../links.js";
import { opaquePart, userSideRole } from "../parts.js";
import { isCachePoint } from "./cache-points.js";
import { readCitations, readSources } from "./citations.js";
import { readFile, toBase64 } from "./files.js";

const ROLES = ["user", "assistant", "system"] as const;

export function read(raw: JsonObject, path: string): ParsedMessage {
  const role = expectRole(raw.role, ROLES, path);
  if (!isList(raw.content))
    throw unexpected(raw.content, `${path}.content`, 'Converse takes an array of blocks, such as [{ text: "Hi" }].');
  // Bedrock runs its own tools inside a reply, and puts their results there.
  const serverCallIds = new Set(
    role === "assistant" ? raw.content.map((one) => objectOf(objectOf(one).toolResult).toolUseId) : [],
  );
  const blocks = readEach(raw.content, `${path}.content`, (block, at) =>
    isCachePoint(block) ? undefined : readBlock(block, at, serverCallIds),
  );
  // Clients move cache points, and that must not change handles. So a cache point is attached to the part before it.
  const { content } = raw;
  const parts = blocks.flatMap((part, at): Part[] => {
    const next = objectOf(content[at + 1]);
    if (!part) return [];
    return [isCachePoint(next) ? { ...part, raw: { ...part.raw, cachePoint: next.cachePoint } } : part];
  });
  return { role: role === "user" ? userSideRole(parts) : role, parts, joins: true };
}

/** `serverCallIds` has the ids of the calls whose results are in the same reply. */
function readBlock(raw: JsonObject, path: string, serverCallIds: ReadonlySet<unknown>): Part {
  if (raw.toolUse != null) {
    const call = expectObject(raw.toolUse, `${path}.toolUse`);
    const id = expectString(call.toolUseId, `${path}.toolUse.toolUseId`);
    if (call.type === "server_tool_use" || serverCallIds.has(id)) return { ...opaquePart(raw, "server_tool_use"), id };
    const name = expectString(call.name, `${path}.toolUse.name`);
    return { type: "call", id, name, arguments: toJsonText(call.input), raw };
  }
  if (raw.toolResult != null) {
    const result = expectObject(raw.toolResult, `${path}.toolResult`);
    const id = expectString(result.toolUseId, `${path}.toolResult.toolUseId`);
    if (serverCallIds.has(id))
      return { ...opaquePart(raw, stringOf(result.type) ?? "toolResult"), needs: needsCall(id), editable: true };
    const content = readEach(result.content, `${path}.toolResult.content`, readContentBlock);
    return { type: "result", id, content, isError: result.status === "error", raw };
  }
  const { reasoningText, redactedContent } = objectOf(raw.reasoningContent);
  if (redactedContent != null) return { type: "reasoning", text: "", signature: toBase64(redactedContent) ?? "", raw };
  if (!isObject(reasoningText)) return readContentBlock(raw, path);
  const { text, signature } = reasoningText;
  return { type: "reasoning", text: stringOf(text) ?? "", signature: stringOf(signature), raw };
}

/** The SDK gives a block that it does not know as `{ $unknown: [name, value] }`. */
const nameOf = (block: JsonObject): string | undefined =>
  stringOf(listOf(block.$unknown)[0]) ?? Object.keys(block).find((key) => block[key] !== undefined);

function readContentBlock(raw: JsonObject, path: string): Content {
  if (raw.type === "text")
    throw unexpected(raw.type, `${path}.type`, 'Converse\'s blocks have no type. Write text as { text: "Hi" }.');
  if (raw.text != null) return readText(raw, path);
  if (raw.json !== undefined) return { ...textPart(toJsonText(raw.json)), raw };
  const guarded = objectOf(raw.guardContent);
  if (isObject(guarded.text)) return { ...readText(guarded.text, `${path}.guardContent.text`), raw };
  const cited = listOf(objectOf(raw.citationsContent).content).map((block) => stringOf(objectOf(block).text) ?? "");
  if (cited.join("").trim() !== "") return { ...textPart(cited.join("")), ...withLinks(readCitations(raw)), raw };
  const file = readFile(raw) ?? readFile(guarded);
  const links = withLinks([], readSources(raw));
  if (file) return { ...file, ...links, raw };
  return { ...opaquePart(raw, nameOf(raw)), ...links, editable: isObject(raw.searchResult) || isObject(raw.document) };
}
