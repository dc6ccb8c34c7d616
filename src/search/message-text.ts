import { stringsIn, tryParseJson } from "../core/json.js";
import { type Message, type Part, textOf } from "../core/message.js";
import { renderPart } from "../formats/render.js";
import { isRecallTool, RECALL_MARK } from "./recall-tool-name.js";

/** What can be found of a part. The model's own searches, and what they brought back, would crowd out the originals. */
export function partText(part: Part): string {
  if (part.type === "result" && textOf(part.content).startsWith(RECALL_MARK)) return "";
  if (part.type !== "call") return renderPart(part);
  // In JSON text, an escaped line break would stick to the word after it.
  return isRecallTool(part.name)
    ? ""
    : [part.name, ...stringsIn(tryParseJson(part.arguments) ?? part.arguments, true)].join("\n");
}

export const messageText = ({ parts }: Message): string => parts.map(partText).filter(Boolean).join("\n");
