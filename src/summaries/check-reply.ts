import { objectOf, stringOf } from "../core/json.js";
import { redact } from "../core/redact.js";
import { formatCount, quoted } from "../core/text.js";
import type { CountText } from "../tokens/tokenizer.js";

/** Providers' words for a reply that ended by itself. Any other, such as "length" or "tool_use", makes it no summary. */
const FINISHED = /^(|stop(_sequence|ped)?|end(_turn)?|eos(_token)?|completed?|finished|success|done|unknown)$/i;

/** Our count is an estimate, so a summary may be this much over its limit. */
const LIMIT_SLACK = 1.5;

/** The text of a summarizer's reply, with secrets redacted. It throws what is wrong with one that will not do. */
export function textOfReply(reply: unknown, maxTokens: number, count: CountText): string {
  const { text, finishReason } = objectOf(reply);
  const reason = stringOf(finishReason) ?? stringOf(objectOf(finishReason).unified) ?? "";
  if (!FINISHED.test(reason)) throw new Error(`it stopped early, with the reason ${quoted(reason)}`);
  if (typeof text !== "string") throw new Error("it returned no { text }");
  if (text.trim() === "") throw new Error("it returned nothing");
  if (text.length > 20 * maxTokens || count(text) > LIMIT_SLACK * maxTokens)
    throw new Error(`it wrote far more than its ${formatCount(maxTokens)} tokens`);
  return redact(text.trim()).toWellFormed();
}
