import type { JsonObject } from "../../core/json.js";
import type { MediaPart, Message, Part, Role } from "../../core/message.js";
import { isCommonImage, isInlinePdf, isOnWeb, parseArguments, unlessUnchanged, writeContent } from "../parts.js";

export function accepts(media: MediaPart, role: Role): boolean {
  const isPdfLink = isOnWeb(media) && (media.mediaType === "application/pdf" || /\.pdf($|\?)/i.test(media.url ?? ""));
  return (role === "user" || role === "tool") && (isCommonImage(media) || isInlinePdf(media) || isPdfLink);
}

export function write({ raw, role, parts }: Message): JsonObject[] {
  // When a system message is sent as a user message, its own fields would be rejected.
  const fields = raw?.role === "system" && role !== "system" ? {} : raw;
  return [{ ...fields, role: role === "tool" ? "user" : role, content: writeContent(parts, writeBlock) }];
}

export const writeBlock: (part: Part) => JsonObject = unlessUnchanged((part) => {
  switch (part.type) {
    case "text":
      return { ...part.raw, type: "text", text: part.text };
    case "call":
      return { ...part.raw, type: "tool_use", id: part.id, name: part.name, input: parseArguments(part) };
    case "result":
      return {
        ...part.raw,
        type: "tool_result",
        tool_use_id: part.id,
        content: writeContent(part.content, writeBlock),
        ...(part.isError && { is_error: true }),
      };
    case "media": {
      const { data, url, mediaType } = part;
      const source = data === undefined ? { type: "url", url } : { type: "base64", media_type: mediaType, data };
      return { type: part.kind, source };
    }
    case "reasoning":
    case "opaque":
      return { ...part.raw };
  }
});

/** Content as a list of blocks, whether it was written as a string or as a list. */
export function asBlocks(content: unknown): readonly unknown[] {
  if (typeof content === "string") return content === "" ? [] : [{ type: "text", text: content }];
  return Array.isArray(content) ? content : [];
}
