import { stringsIn, tryParseJson } from "../core/json.js";
import type { Message, Part } from "../core/message.js";
import { renderPart } from "../formats/render.js";
import { isRecallCall, withoutRecallAnswers } from "./recall-answer.js";

const MIN_ENCODED_CHARS = 2048;
const BASE64_RUN = new RegExp(
  `(?<![A-Za-z0-9+/=\\r\\n])[A-Za-z0-9+/=\\r\\n]{${MIN_ENCODED_CHARS}}[A-Za-z0-9+/=\\r\\n]*`,
  "g",
);

/** PEM wraps base64 at 64 characters and MIME at 76. A list of words or hashes has shorter lines, or no plus sign. */
const isEncoded = (run: string): boolean => run.includes("+") && run.length >= 60 * run.split("\n").length;

/**
 * Removes base64. An encoded file contains every short word by chance, so every question would match it and then read
 * all of it.
 */
const withoutEncoded = (text: string): string =>
  text.length < MIN_ENCODED_CHARS || !text.includes("+")
    ? text
    : text.replace(BASE64_RUN, (run) => (isEncoded(run) ? "\n…\n" : run));

/** The recall tool's calls and answers are not searchable, because they would crowd out the original messages. */
function renderFindable(part: Part): string {
  if (part.type === "result") {
    const rest = withoutRecallAnswers(part);
    return rest !== part && rest.content.length === 0 ? "" : renderPart(rest);
  }
  if (part.type !== "call") return renderPart(part);
  // In JSON text, an escaped line break would stick to the word after it.
  return isRecallCall(part)
    ? ""
    : [part.name, ...stringsIn(tryParseJson(part.arguments) ?? part.arguments, true)].join("\n");
}

/** The searchable text of a part. */
export const partText = (part: Part): string => withoutEncoded(renderFindable(part));

export const messageText = ({ parts }: Message): string => parts.map(partText).filter(Boolean).join("\n");
