import { type JsonObject, scalarText } from "../../core/json.js";
import type { Part } from "../../core/message.js";
import { findProvisions, needsCall, readCaller, withLinks } from "../links.js";
import { opaquePart } from "../parts.js";

const SERVER_RESULT =
  /^(web_search|web_fetch|(bash_|text_editor_)?code_execution|tool_search|advisor|mcp)_tool_result$/;

export const isServerResult = ({ type }: JsonObject): boolean => SERVER_RESULT.test(scalarText(type));

/**
 * Only a server result's encrypted fields are verified, so it can be clipped. Its smallest form is the tool's own
 * error.
 */
export function readServerResult(raw: JsonObject): Part {
  const error = { type: `${scalarText(raw.type)}_error`, error_code: "unavailable" };
  return {
    ...opaquePart(raw),
    ...withLinks([...needsCall(raw.tool_use_id), ...readCaller(raw)], findProvisions(raw.content)),
    editable: true,
    stub: { ...raw, content: raw.type === "mcp_tool_result" ? "[The result was removed.]" : error },
  };
}
