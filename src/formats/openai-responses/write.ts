import type { JsonObject } from "../../core/json.js";
import type { MediaPart, Message, Part, Role } from "../../core/message.js";
import {
  freeformInput,
  isCommonImage,
  isInlinePdf,
  isOnWeb,
  toMediaUrl,
  unlessUnchanged,
  writeContent,
} from "../parts.js";

export function accepts(media: MediaPart, role: Role): boolean {
  const isFileLink = media.kind === "document" && isOnWeb(media);
  return (role === "user" || role === "tool") && (isCommonImage(media) || isInlinePdf(media) || isFileLink);
}

/** Calls, results and reasoning are items of their own. Each run of other parts is one message. */
export function write({ raw, role, parts }: Message): JsonObject[] {
  const isMessage = raw?.content !== undefined && raw.role !== undefined;
  const items: JsonObject[] = [];
  let run: Part[] = [];
  const closeRun = (): void => {
    const wireRole = role === "system" ? (raw?.role ?? role) : role === "tool" ? "user" : role;
    if (run.length > 0) items.push({ ...(isMessage && raw), role: wireRole, content: writeContent(run, writePart) });
    run = [];
  };
  for (const part of parts) {
    if (part.type === "text" || part.type === "media" || (part.type === "opaque" && isMessage)) run.push(part);
    else {
      closeRun();
      items.push(writeItem(part));
    }
  }
  closeRun();
  return items;
}

const writeItem = unlessUnchanged((part: Part) => {
  if (part.type === "call") {
    const call = {
      ...part.raw,
      type: part.freeform ? "custom_tool_call" : "function_call",
      call_id: part.id,
      name: part.name,
    };
    return part.freeform ? { ...call, input: freeformInput(part) } : { ...call, arguments: part.arguments };
  }
  if (part.type !== "result") return { ...part.raw };
  const type = part.freeform ? "custom_tool_call_output" : "function_call_output";
  return {
    ...part.raw,
    type,
    ...(!part.standsAlone && { call_id: part.id }),
    output: writeContent(part.content, writePart),
  };
});

const writePart = unlessUnchanged((part: Part) => {
  if (part.type === "text") return { type: "input_text", ...part.raw, text: part.text };
  if (part.type !== "media") return { ...part.raw };
  if (part.kind === "image") return { type: "input_image", image_url: toMediaUrl(part), detail: part.detail ?? "auto" };
  if (part.data === undefined) return { type: "input_file", file_url: part.url };
  return { type: "input_file", filename: part.filename ?? "document.pdf", file_data: toMediaUrl(part) };
});
