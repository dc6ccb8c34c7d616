import { type JsonObject, listOf, objectOf, scalarText, stringOf } from "../../core/json.js";
import type { Content, Part, Role } from "../../core/message.js";
import type { Reading } from "../codec.js";
import { expectContent, expectRole, expectString, readContent, readText } from "../expect.js";
import { readFileData } from "../openai-chat/read.js";
import { argumentsText, freeformArguments, mediaAt, opaquePart } from "../parts.js";

const ROLES = ["system", "developer", "user", "assistant"] as const;

/** Calls to the provider's own kinds of tool that the caller must answer. */
const CLIENT_CALLS = ["computer_call", "shell_call", "apply_patch_call"];

const isReference = ({ role, type, id }: JsonObject): boolean =>
  type === "item_reference" || (role === undefined && type == null && typeof id === "string");

export function read(raw: JsonObject, path: string): Reading {
  if (!isReference(raw) && (raw.type ?? "message") === "message") {
    const role = expectRole(raw.role, ROLES, path);
    expectContent(raw, path);
    const parts = readContent(raw.content, `${path}.content`, readPart);
    return { role: role === "developer" ? "system" : role, parts, joins: true };
  }
  return { role: roleOfItem(raw), parts: [readItem(raw, path)], joins: true };
}

function roleOfItem({ type, role }: JsonObject): Role {
  if (role === "system" || role === "developer" || /^(configuration|compaction_trigger)/.test(scalarText(type)))
    return "system";
  if (role === "user") return role;
  return /_(output|response)$/.test(scalarText(type)) ? "tool" : "assistant";
}

function readItem(raw: JsonObject, path: string): Part {
  const freeform = raw.type === "custom_tool_call" || raw.type === "custom_tool_call_output";
  switch (raw.type) {
    case "function_call":
    case "custom_tool_call":
      return {
        type: "call",
        id: expectString(raw.call_id, `${path}.call_id`),
        name: expectString(raw.name, `${path}.name`),
        arguments: freeform
          ? freeformArguments(expectString(raw.input, `${path}.input`))
          : argumentsText(raw.arguments),
        freeform,
        async: raw.async === true,
        raw,
      };
    case "function_call_output":
    case "custom_tool_call_output": {
      const id = expectString(raw.call_id, `${path}.call_id`);
      return {
        type: "result",
        id,
        content: readContent(raw.output, `${path}.output`, readPart),
        isError: false,
        freeform,
        raw,
      };
    }
    case "reasoning": {
      const texts = [...listOf(raw.summary), ...listOf(raw.content)].map((item) => stringOf(objectOf(item).text));
      return { type: "reasoning", text: texts.join("\n"), signature: stringOf(raw.encrypted_content) ?? "", raw };
    }
    case "compaction":
      return { ...opaquePart(raw), anchor: true };
    case "mcp_approval_request":
      return { ...opaquePart(raw), id: stringOf(raw.id) };
    default: {
      if (isReference(raw))
        return { ...opaquePart(raw, "item_reference"), hidesCall: /^(fc|ctc)_/.test(scalarText(raw.id)) };
      const callId = stringOf(raw.call_id);
      if (roleOfItem(raw) === "tool")
        return {
          ...opaquePart(raw),
          needs: callId ?? stringOf(raw.approval_request_id),
          editable: /^(\w*shell|apply_patch)_call_output$/.test(scalarText(raw.type)),
        };
      return {
        ...opaquePart(raw),
        id: callId,
        awaitsAnswer: CLIENT_CALLS.includes(scalarText(raw.type)) && !raw.async,
      };
    }
  }
}

function readPart(raw: JsonObject, path: string): Content {
  switch (raw.type) {
    case "input_text":
    case "output_text":
      return readText(raw, path);
    case "input_image":
      return { ...mediaAt(stringOf(raw.image_url), "image"), detail: stringOf(raw.detail), raw };
    case "input_file":
      return { ...readFileData(raw.file_data ?? raw.file_url), filename: stringOf(raw.filename), raw };
    default:
      return opaquePart(raw);
  }
}
