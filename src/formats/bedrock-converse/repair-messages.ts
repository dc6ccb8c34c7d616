import { type JsonObject, objectOf, without } from "../../core/json.js";
import {
  edit,
  isCall,
  isReasoning,
  isResult,
  type Message,
  mapParts,
  type Part,
  textOf,
  textPart,
} from "../../core/message.js";
import type { Target } from "../codec.js";
import { findVendor } from "../model-names.js";
import { createReplacer, dropped, type Repair } from "../repair/repair.js";
import { repairDocuments } from "./repair-documents.js";
import { separateResults } from "./separate-results.js";

const NO_OUTPUT = "[no output]";

/** The API reference's pattern for `ToolUseBlock.name`. A model may call a tool by a name that breaks it. */
const TOOL_NAME = /^[\w-]{1,64}$/;

function repairBlocks(message: Message, model: string | undefined, repairs: Repair[]): Message {
  const replace = createReplacer(message, repairs);
  const repairContent = (part: Part): Part | undefined => {
    if (isReasoning(part) && !part.signature && findVendor(model) === "anthropic") {
      repairs.push(dropped(message, part, "a thinking block has no signature"));
      return undefined;
    }
    if (isCall(part) && !TOOL_NAME.test(part.name)) {
      const name = part.name.slice(0, 64).replace(/[^\w-]/g, "_") || "_";
      return replace(part, "a call's name has a form that Bedrock refuses", `renamed it ${name}`, edit(part, { name }));
    }
    if (!isResult(part) || part.content.some(({ type }) => type !== "text") || textOf(part.content).trim()) return part;
    const isEmptyAsGiven = part.raw && !part.edited && !part.isError;
    if (isEmptyAsGiven) return part;
    return replace(part, "a result is blank", "put a note in it", edit(part, { content: [textPart(NO_OUTPUT)] }));
  };
  const repairStatus = (part: Part): Part | undefined => {
    const result = objectOf(part.raw?.toolResult);
    if (!isResult(part) || !(part.isError || result.status)) return part;
    const raw: JsonObject = { ...part.raw, toolResult: without(result, "status") };
    return replace(part, "this model takes no status on a result", "removed it", edit(part, { isError: false, raw }));
  };
  const repaired = mapParts(message, repairContent);
  return /\bwriter\./.test(model ?? "") ? mapParts(repaired, repairStatus) : repaired;
}

export function repair(messages: readonly Message[], { model }: Target, repairs: Repair[]): readonly Message[] {
  const repaired = messages.map((message) => repairBlocks(message, model, repairs));
  return separateResults(repairDocuments(repaired, repairs), model, repairs);
}
