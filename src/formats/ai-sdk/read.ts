import { isBytes, isObject, type JsonObject, objectOf, scalarText, stringOf, toJsonText } from "../../core/json.js";
import { ANY_ID } from "../../core/links.js";
import { type Content, type MediaKind, type MediaPart, type Part, textPart } from "../../core/message.js";
import { toBuffer } from "../../core/values.js";
import { isServerResult, readServerResult } from "../anthropic/server-result.js";
import type { ParsedMessage } from "../codec.js";
import { expectContent, expectObject, expectRole, expectString, readContent, readEach, readText } from "../expect.js";
import { findProvisions, needsCall, readFoundTools, readMentions, withLinks } from "../links.js";
import { inlineText, mediaAt, opaquePart, settingsPart, toMediaKind } from "../parts.js";
import { listProviderOptions, readAddedTools, readNeeds } from "./provider-options.js";

const ROLES = ["system", "user", "assistant", "tool"] as const;
const SIGNATURE_FIELDS = ["signature", "redactedData", "reasoningEncryptedContent", "thoughtSignature"];

export function read(raw: JsonObject, path: string): ParsedMessage {
  const role = expectRole(raw.role, ROLES, path);
  expectContent(raw, path);
  if (role === "tool") return { role, parts: readEach(raw.content, `${path}.content`, readToolPart) };
  if (role === "system" && raw.providerOptions) return { role, parts: readSystem(raw, path) };
  return { role, parts: readContent(raw.content, `${path}.content`, readPart) };
}

/** A system message's options may set the reasoning effort, or add and remove tools, with or without any text. */
function readSystem(raw: JsonObject, path: string): Part[] {
  const [first, ...rest] = readContent(raw.content, `${path}.content`, readPart);
  const links = withLinks([], readAddedTools(raw));
  if (raw.content !== "") return first ? [{ ...first, ...links }, ...rest] : [];
  const changesTools = listProviderOptions(raw).some(({ toolChanges }) => toolChanges);
  return [{ ...settingsPart(raw), ...links, isSetting: !changesTools }];
}

/**
 * A part with an item id counts as signed, because it is sent as a reference and an edit would never reach the model.
 * Calls are the exception.
 */
function readSignature(raw: JsonObject): string | undefined {
  const options = listProviderOptions(raw);
  const signature = options.flatMap((option) => SIGNATURE_FIELDS.map((key) => stringOf(option[key]))).join("");
  return signature || (raw.type !== "tool-call" && options.some((option) => option.itemId) ? "" : undefined);
}

function readPart(raw: JsonObject, path: string): Part {
  const signature = readSignature(raw);
  switch (raw.type) {
    case "reasoning":
      return { type: "reasoning", text: stringOf(raw.text) ?? "", signature, raw };
    case "tool-call": {
      const [id, needs] = [expectString(raw.toolCallId, `${path}.toolCallId`), readNeeds(raw)];
      // A middleware sees the response to an approval of such a call, but not the request for it.
      if (raw.providerExecuted)
        return { ...opaquePart(raw), ...withLinks(needs, [{ kind: "approval", id: ANY_ID }]), id };
      const name = expectString(raw.toolName, `${path}.toolName`);
      const async = listProviderOptions(raw).some((options) => options.async === true);
      const input = toJsonText(raw.input ?? {});
      return { type: "call", id, name, arguments: input, signature, async, ...withLinks(needs), raw };
    }
    case "tool-result":
      return readProviderResult(raw);
    case "tool-approval-request": {
      const id = stringOf(raw.approvalId);
      return { ...opaquePart(raw), ...withLinks(needsCall(raw.toolCallId), [{ kind: "approval", id: id ?? "" }]), id };
    }
    default: {
      // LangChain's adapter passes Anthropic's own blocks on in this format.
      if (isServerResult(raw)) return readServerResult(raw);
      const part = { signature, ...readContentPart(raw, path), ...withLinks(readNeeds(raw)) };
      return isCompaction(raw) ? { ...part, signature: part.signature ?? "", anchor: true } : part;
    }
  }
}

/** OpenAI's compaction is a custom part, and Anthropic's is a text part. */
const isCompaction = (raw: JsonObject): boolean =>
  scalarText(raw.kind).endsWith(".compaction") || listProviderOptions(raw).some(({ type }) => type === "compaction");

function readProviderResult(raw: JsonObject): Part {
  const { value } = objectOf(raw.output);
  const provides = [...findProvisions(value), ...readFoundTools(objectOf(value).tools)];
  // Anthropic's adapter turns this into the error of whichever of its tools was called.
  const type = scalarText(objectOf(value).type)
    .replace(/^encrypted_/, "")
    .replace(/_result$/, "_tool_result_error");
  const error = { type: "error-json", value: { type, errorCode: "unavailable" } };
  return {
    ...opaquePart(raw),
    ...withLinks([...needsCall(raw.toolCallId), ...readNeeds(raw)], provides),
    editable: readSignature(raw) === undefined,
    stub: scalarText(raw.toolCallId).startsWith("srvtoolu_") ? { ...raw, output: error } : undefined,
  };
}

function readToolPart(raw: JsonObject, path: string): Part {
  if (raw.type === "tool-approval-response") {
    const id = stringOf(raw.approvalId) ?? "";
    return { ...opaquePart(raw), needs: [{ kind: "approval", id, mayBeMissing: raw.providerExecuted === true }] };
  }
  if (raw.type !== "tool-result") return { ...opaquePart(raw), ...readMentions(raw) };
  const output = expectObject(raw.output, `${path}.output`);
  const found = /search/i.test(scalarText(raw.toolName)) ? readFoundTools(objectOf(output.value).tools) : [];
  return {
    type: "result",
    id: expectString(raw.toolCallId, `${path}.toolCallId`),
    name: stringOf(raw.toolName),
    content: readOutput(output, `${path}.output`),
    isError: /^(error|execution-denied)/.test(scalarText(output.type)),
    ...withLinks(readNeeds(raw), [...found, ...readAddedTools(raw)]),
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
  if (!/^(image|file|media)(-|$)/.test(scalarText(raw.type)))
    return { ...opaquePart(raw), ...withLinks([], findProvisions(raw)), id: stringOf(raw.toolCallId ?? raw.id) };
  const mediaType = stringOf(raw.mediaType);
  const kind = toMediaKind(mediaType, scalarText(raw.type).startsWith("image") ? "image" : "document");
  const media = readSource(raw.image ?? raw.data ?? raw.url, kind);
  const fullType = mediaType && /^[^/]+\/[^*]/.test(mediaType) ? mediaType : undefined;
  return {
    ...media,
    ...withLinks([], media.kind === "document" ? [{ kind: "document", id: readTitle(raw) }] : []),
    mediaType: media.mediaType ?? fullType ?? detectImageType(media),
    filename: stringOf(raw.filename),
    raw,
  };
}

/** The title by which Claude cites a file. */
const readTitle = (raw: JsonObject): string =>
  stringOf(objectOf(objectOf(raw.providerOptions).anthropic).title ?? raw.filename) ?? ANY_ID;

function readSource(source: unknown, kind: MediaKind): MediaPart {
  if (isObject(source))
    return typeof source.text === "string" ? inlineText(source.text) : readSource(source.data ?? source.url, kind);
  if (isBytes(source)) return { type: "media", kind, data: toBuffer(source).toString("base64") };
  const text = source instanceof URL ? source.href : stringOf(source);
  return text === undefined || /^[a-z][a-z\d]{0,9}:/i.test(text)
    ? mediaAt(text, kind)
    : { type: "media", kind, data: text };
}

/** The SDK allows an image with no media type, so the type is recognised from these first bytes, in base64. */
const IMAGE_TYPES = Object.entries({ iVBOR: "image/png", "/9j/": "image/jpeg", R0lG: "image/gif", UklG: "image/webp" });

function detectImageType({ kind, data }: MediaPart): string | undefined {
  return kind === "image" ? IMAGE_TYPES.find(([start]) => data?.startsWith(start))?.[1] : undefined;
}
