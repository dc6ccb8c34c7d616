import { objectOf, stringOf } from "../core/json.js";
import { redact } from "../core/redact.js";
import { formatCount, quoted } from "../core/text.js";
import type { CountText } from "../tokens/tokenizer.js";

/** Providers' words for a reply that ended by itself. Any other, such as "length" or "tool_use", makes it no summary. */
const FINISHED = /^(|stop(_sequence|ped)?|end(_turn)?|eos(_token)?|completed?|finished|success|done|unknown)$/i;

/** Our count is an estimate, so a summary may be this much over its limit. */
const LIMIT_SLACK = 1.5;

function finishReasonIn(reply: unknown): string {
  const { finishReason } = objectOf(reply);
  return stringOf(finishReason) ?? stringOf(objectOf(finishReason).unified) ?? "";
}

/** Whether a reply ran into a limit on its length. */
export const isCutOff = (reply: unknown): boolean => /^(length|max_(output_)?tokens)$/i.test(finishReasonIn(reply));

/** Returns the text of a summarizer's reply, with secrets redacted. Throws the reason if the reply is unusable. */
export function readSummaryText(reply: unknown, maxTokens: number, count: CountText): string {
  const { text } = objectOf(reply);
  const reason = finishReasonIn(reply);
  if (!FINISHED.test(reason)) throw new Error(`it stopped early, with the reason ${quoted(reason)}`);
  if (typeof text !== "string") throw new Error("it returned no { text }");
  if (text.trim() === "") throw new Error("it returned nothing");
  if (text.length > 20 * maxTokens || count(text) > LIMIT_SLACK * maxTokens)
    throw new Error(`it wrote far more than its ${formatCount(maxTokens)} tokens`);
  return redact(text.trim()).toWellFormed();
}
