// What may share a turn with a result depends on the model: https://github.com/pydantic/pydantic-ai/pull/6098
import { edit, isResult, type Message, textPart } from "../../core/message.js";
import { findVendor } from "../model-names.js";
import { type Repair, repairAt } from "../repair/repair.js";
import { isTextDocument } from "./files.js";

const NEEDS_RESULTS_ALONE = /\bmeta\.|\bmistral\.(?!ministral-3|mistral-large-3)/;

/**
 * Puts a short reply between tool results and any user content after them, because Bedrock joins consecutive user
 * messages.
 */
export function separateResults(
  messages: readonly Message[],
  model: string | undefined,
  repairs: Repair[],
): readonly Message[] {
  const needsAlone = NEEDS_RESULTS_ALONE.test(model ?? "");
  if (!needsAlone && findVendor(model) !== "anthropic") return messages;
  let turnHasResults = false;
  return messages.flatMap((message): Message | Message[] => {
    const results = message.parts.filter(isResult);
    const rest = message.parts.filter((part) => !isResult(part));
    turnHasResults = message.role !== "assistant" && (turnHasResults || results.length > 0);
    if (
      !turnHasResults ||
      message.role !== "user" ||
      !(needsAlone ? rest.length > 0 : rest.some(({ raw }) => isTextDocument(raw)))
    )
      return message;
    turnHasResults = false;
    const parts = [textPart("Noted.")];
    const fault = "this model rejects other content in a message with a tool result";
    repairs.push({ ...repairAt(message, undefined, fault, "put a short reply between them"), added: parts });
    const reply: Message = { seq: message.seq, role: "assistant", from: "threadfold", parts };
    if (results.length === 0) return [reply, message];
    return [edit(message, { role: "tool", parts: results }), reply, edit(message, { parts: rest })];
  });
}
