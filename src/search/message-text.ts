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

/** A file in base64 has every short word in it by chance, so each question would find it, and then read all of it. */
const withoutEncoded = (text: string): string =>
  text.length < MIN_ENCODED_CHARS || !text.includes("+")
    ? text
    : text.replace(BASE64_RUN, (run) => (isEncoded(run) ? "\n…\n" : run));

/** The model's own searches, and what they brought back, would crowd out the originals. */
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

/** What can be found of a part. */
export const partText = (part: Part): string => withoutEncoded(renderFindable(part));

export const messageText = ({ parts }: Message): string => parts.map(partText).filter(Boolean).join("\n");
