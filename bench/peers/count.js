// The count that the budget is judged by. A peer that takes a counter is given this one, so it can fill the budget exactly.
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { sum } from "../measure.js";
import { callsOf, imagesOf, textOf } from "./chat.js";

const AS_TEXT = { disallowedSpecial: new Set() };

// The overheads are low on purpose, so that no peer is over budget because of a guess of ours.
const PER_REQUEST = 3;
const PER_MESSAGE = 4;
const PER_CALL = 3;
/** The least that OpenAI charges for an image. */
const PER_IMAGE = 85;

export const countText = (text) => countTokens(text, AS_TEXT);

export const countMessage = (message) =>
  PER_MESSAGE +
  countText(textOf(message)) +
  PER_IMAGE * imagesOf(message).length +
  sum(callsOf(message), (call) => PER_CALL + countText(call.function.name) + countText(call.function.arguments));

/** What a request costs before its first message. */
export const countEnvelope = (tools = []) =>
  PER_REQUEST +
  sum(tools, ({ function: { name, description = "", parameters = {} } }) =>
    sum([`${name} ${description}`, JSON.stringify(parameters)], countText),
  );

/** Remembers `compute` for each key. Each replay makes its own, so none gains from another's work. */
export function once(compute, known = new Map()) {
  return (key) => {
    if (!known.has(key)) known.set(key, compute(key));
    return known.get(key);
  };
}
