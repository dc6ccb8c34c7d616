import { ERASED } from "../../core/erase-text.js";
import { type JsonObject, listOf, objectOf, stringOf, withEach, without } from "../../core/json.js";
import { isCall, type Message } from "../../core/message.js";
import type { Target } from "../codec.js";
import { bodyRepair, type Repair } from "../repair/repair.js";
import { isStoredPrompt, writeTool } from "./body.js";
import { isCachePoint, repairCachePoints } from "./cache-points.js";

/** The tools that the history used are not declared instead, because the caller may no longer be able to run them. */
const PLACEHOLDER_TOOL = { name: "no_tools", description: "No tool can be used now. Never call this." };

/** Converse rejects a history with calls unless the request declares a tool. Any tool will do. */
export function completeBody(
  body: JsonObject,
  messages: readonly Message[],
  target: Target,
  repairs: Repair[],
): JsonObject {
  if (
    listOf(objectOf(body.toolConfig).tools).length > 0 ||
    isStoredPrompt(stringOf(body.modelId) ?? target.model, body)
  )
    return body;
  if (!messages.some(({ parts }) => parts.some((part) => isCall(part) || part.raw?.toolUse))) return body;
  repairs.push(bodyRepair("toolConfig", "the history has calls, and no tool is declared", "declared a placeholder"));
  return { ...body, toolConfig: { tools: [writeTool(PLACEHOLDER_TOOL)] } };
}

function repairTools(body: JsonObject, repairs: Repair[]): JsonObject {
  if (body.toolConfig == null) return body;
  const tools = listOf(objectOf(body.toolConfig).tools);
  if (tools.length === 0) {
    repairs.push(bodyRepair("toolConfig", "it has no tools", "removed it"));
    return without(body, "toolConfig");
  }
  const isFaulty = (tool: unknown): boolean => objectOf(objectOf(tool).toolSpec).description === "";
  if (!tools.some(isFaulty)) return body;
  repairs.push(bodyRepair("toolConfig", "a tool's description is empty", "removed the description"));
  const toolConfig = withEach(objectOf(body.toolConfig), "tools", (tool) =>
    isFaulty(tool) ? { ...tool, toolSpec: without(objectOf(tool.toolSpec), "description") } : tool,
  );
  return { ...body, toolConfig };
}

function repairSystem(body: JsonObject, repairs: Repair[]): JsonObject {
  const isBlank = (block: unknown): boolean => stringOf(objectOf(block).text)?.trim() === "";
  if (!listOf(body.system).some(isBlank)) return body;
  repairs.push(bodyRepair("system", "the system prompt has a blank block", "dropped the block"));
  const system = listOf(body.system).filter((block) => !isBlank(block));
  return system.every(isCachePoint) ? without(body, "system") : { ...body, system };
}

/** With Claude's manual thinking, a turn of calls must open with thinking. If that was erased, turn thinking off. */
function repairThinking(body: JsonObject, repairs: Repair[]): JsonObject {
  const fields = objectOf(body.additionalModelRequestFields);
  if (objectOf(fields.thinking).type !== "enabled" || fields.context_management) return body;
  const messages = listOf(body.messages).map(objectOf);
  const hasResult = ({ content }: JsonObject) => listOf(content).some((block) => objectOf(block).toolResult);
  const turn = messages.slice(messages.findLastIndex((message) => message.role === "user" && !hasResult(message)) + 1);
  const [opening] = listOf(turn.find(({ role }) => role === "assistant")?.content);
  if (objectOf(opening).text !== ERASED || !turn.some(hasResult)) return body;
  repairs.push(bodyRepair("thinking", "the thinking that opened this turn was erased", "turned it off for the turn"));
  return { ...body, additionalModelRequestFields: without(fields, "thinking") };
}

export function repairBody(original: JsonObject, _target: Target, repairs: Repair[]): JsonObject {
  const passes = [repairTools, repairSystem, repairThinking, repairCachePoints];
  return passes.reduce((body, pass) => pass(body, repairs), original);
}
