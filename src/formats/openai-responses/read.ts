import { type JsonObject, listOf, objectOf, scalarText, stringOf, without } from "../../core/json.js";
import type { Need } from "../../core/links.js";
import type { Content, Part, Role } from "../../core/message.js";
import type { ParsedMessage } from "../codec.js";
import { expectContent, expectRole, expectString, readContent, readText } from "../expect.js";
import { needsCall, readCaller, readFoundTools, readMentions, withLinks } from "../links.js";
import { readFileData } from "../openai-chat/read.js";
import { argumentsText, freeformArguments, mediaAt, opaquePart } from "../parts.js";
import { isReference, readReference } from "./references.js";

const ROLES = ["system", "developer", "user", "assistant"] as const;

/** Calls to the provider's own kinds of tool that the caller must answer. */
const CLIENT_CALLS = ["computer_call", "shell_call", "apply_patch_call"];

/** Answers that are rejected without their call. */
const ANSWER = /^((computer|(local_)?shell|apply_patch)_call|tool_search|program)_output$|^mcp_approval_response$/;

/** Items whose outputs are plain text. */
const EDITABLE = /^(((local_)?shell|apply_patch)_call|program)_output$|^(mcp|file_search|code_interpreter)_call$/;

export function read(raw: JsonObject, path: string): ParsedMessage {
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
  // A program's output is the provider's, and opens the reply that follows the program's last step.
  if (type === "program_output") return "assistant";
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
        ...withLinks(readCaller(raw)),
        raw,
      };
    case "function_call_output":
    case "custom_tool_call_output": {
      const standsAlone = raw.call_id == null && !freeform;
      return {
        type: "result",
        id: standsAlone ? "" : expectString(raw.call_id, `${path}.call_id`),
        content: readContent(raw.output, `${path}.output`, readPart),
        isError: false,
        freeform,
        standsAlone,
        ...withLinks(readCaller(raw)),
        raw,
      };
    }
    case "reasoning": {
      const texts = [...listOf(raw.summary), ...listOf(raw.content)].map((item) => stringOf(objectOf(item).text));
      return { type: "reasoning", text: texts.join("\n"), signature: stringOf(raw.encrypted_content) ?? "", raw };
    }
    default:
      return isReference(raw) ? readReference(raw) : readOwnItem(raw);
  }
}

/** The call that an item answers. An approved `mcp_call` answers the request for that approval. */
function readAnswered(type: string, raw: JsonObject): Need[] {
  if (type === "mcp_call")
    return needsCall(raw.approval_request_id, { field: ["approval_request_id"], mayBeMissing: true });
  return ANSWER.test(type) ? needsCall(raw.call_id ?? raw.approval_request_id) : [];
}

/** An item of one of the provider's own tools, or of a type that is not known. */
function readOwnItem(raw: JsonObject): Part {
  const type = scalarText(raw.type);
  const needs = readAnswered(type, raw);
  const isAnswer = ANSWER.test(type) || roleOfItem(raw) === "tool";
  const mentions = needs.length === 0 && readMentions(/_call$|^program$/.test(type) ? without(raw, "call_id") : raw);
  const provides = /^(tool_search_output|additional_tools)$/.test(type) ? readFoundTools(raw.tools) : [];
  return {
    ...opaquePart(raw),
    ...mentions,
    ...withLinks([...needs, ...readCaller(raw)], provides),
    id: isAnswer ? undefined : stringOf(raw.call_id ?? raw.id),
    awaitsAnswer: CLIENT_CALLS.includes(type) && !raw.async,
    editable: EDITABLE.test(type),
    anchor: type.includes("compaction") && type !== "compaction_trigger",
  };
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
