// The Agents SDK's items in the format of the Responses API. They are nearly the same, under other names.
import {
  isBytes,
  isList,
  type JsonObject,
  listOf,
  objectOf,
  stringOf,
  without,
  withoutUndefined,
} from "../../core/json.js";
import { toBuffer } from "../../core/values.js";

/**
 * An image or a file is a URL, base64, bytes or an id, alone or in an object. A session is given bytes as a data URL.
 */
function readFileSource(source: unknown): {
  readonly url?: string;
  readonly id?: unknown;
  readonly filename?: unknown;
} {
  const { data, mediaType = "application/octet-stream", url, id, fileId, filename } = objectOf(source);
  const inline = isBytes(data) ? toBuffer(data).toString("base64") : stringOf(data);
  const inlineUrl = inline === undefined || inline.startsWith("data:") ? inline : `data:${mediaType};base64,${inline}`;
  return { url: stringOf(source) ?? stringOf(url) ?? inlineUrl, id: id ?? fileId, filename };
}

/** A part that is not known here is counted and carried as it is. */
export function toPart(part: JsonObject): JsonObject {
  switch (part.type) {
    case "text":
    case "input_text":
      return { type: "input_text", text: part.text };
    case "output_text":
      return { type: "output_text", text: part.text };
    case "image":
    case "input_image": {
      const { url, id } = readFileSource(part.image);
      return withoutUndefined({ type: "input_image", image_url: url, file_id: id, detail: part.detail });
    }
    case "file":
    case "input_file": {
      const { url, id, filename = part.filename } = readFileSource(part.file);
      const key = /^https?:/i.test(url ?? "") ? "file_url" : "file_data";
      return withoutUndefined({ type: "input_file", [key]: url, file_id: id, filename });
    }
    default:
      return part;
  }
}

const toContent = (content: unknown): unknown =>
  typeof content === "string" ? content : listOf(content).map((part) => toPart(objectOf(part)));

const toTextParts = (parts: unknown, type: string) =>
  isList(parts) ? parts.map((part) => ({ type, text: objectOf(part).text })) : undefined;

/** The runner removes the id from a call or a result before saving it, so the id is left out here too. */
export function toMessage(item: JsonObject): JsonObject {
  const { type = "message", id, callId: call_id, output } = item;
  const { callerId } = objectOf(item.caller);
  const program = callerId !== undefined && { caller: { type: "program", caller_id: callerId } };
  switch (type) {
    case "message": {
      const { role, phase, status, content } = item;
      if (role !== "assistant") return { role, content: toContent(content) };
      return withoutUndefined({ type, id, role, phase, status, content: toContent(content) });
    }
    case "function_call":
      return withoutUndefined({
        type,
        call_id,
        name: item.name,
        namespace: item.namespace,
        arguments: item.arguments,
        ...program,
      });
    case "function_call_result": {
      const text = objectOf(output).type === "text" ? objectOf(output).text : undefined;
      return { type: "function_call_output", call_id, output: toContent(text ?? output), ...program };
    }
    case "reasoning": {
      const { encryptedContent, encrypted_content = encryptedContent } = objectOf(item.providerData);
      const [summary = [], content] = [
        toTextParts(item.content, "summary_text"),
        toTextParts(item.rawContent, "reasoning_text"),
      ];
      return withoutUndefined({ type, id, summary, content, encrypted_content });
    }
    case "computer_call_result":
      return {
        type: "computer_call_output",
        call_id,
        output: { type: "computer_screenshot", image_url: objectOf(output).data },
      };
    case "hosted_tool_call": {
      const data = objectOf(item.providerData);
      const kind = String(item.name).startsWith("mcp_approval_") ? item.name : (data.type ?? type);
      return withoutUndefined({ ...data, type: kind, id: data.id ?? id, output });
    }
    default: {
      const isSearch = String(type).startsWith("tool_search_");
      return withoutUndefined({ ...without(item, "callId", isSearch ? "id" : ""), call_id: call_id ?? item.call_id });
    }
  }
}
