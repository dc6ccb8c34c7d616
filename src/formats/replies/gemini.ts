// Each event of Gemini's stream is a whole reply, with the next few parts.
import { isObject, type JsonObject, listOf, objectOf } from "../../core/json.js";
import { field } from "../gemini/spelling.js";
import { findFirstChoice, joinText, type ReplyAssembler } from "./assembler.js";

/** A part with a signature must be sent back as it came, so only plain text is joined. */
const isPlainText = (part: JsonObject): boolean =>
  typeof part.text === "string" && Object.keys(part).every((key) => key === "text" || key === "thought");

/** Vertex can be asked to stream a call's arguments, as a part for each few values. */
function isPieceOfCall(part: JsonObject): boolean {
  const call = objectOf(field(part, "functionCall"));
  return field(call, "partialArgs") !== undefined || field(call, "willContinue") === true;
}

export function assembleGemini(): ReplyAssembler {
  const parts: JsonObject[] = [];
  let stopReason: unknown;
  const addPart = (part: JsonObject): void => {
    const last = parts.at(-1);
    if (last && isPlainText(last) && isPlainText(part) && !last.thought === !part.thought)
      parts[parts.length - 1] = { ...last, text: joinText(last.text, part.text) };
    else if (!isPlainText(part) || part.text !== "") parts.push(part);
  };
  return {
    add({ candidates }) {
      const candidate = findFirstChoice(listOf(candidates)) ?? {};
      stopReason = field(candidate, "finishReason") ?? stopReason;
      for (const part of listOf(objectOf(candidate.content).parts).filter(isObject)) addPart(part);
    },
    stopReason: () => stopReason,
    held: () => parts,
    messages: () => (parts.some(isPieceOfCall) ? [] : [{ role: "model", parts }]),
  };
}

/** Code Assist wraps each of Gemini's events in `response`. */
export function assembleCodeAssist(): ReplyAssembler {
  const inner = assembleGemini();
  return { ...inner, add: ({ response }) => inner.add(objectOf(response)) };
}
