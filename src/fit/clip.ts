import { clipText } from "../clip/clip-text.js";
import { MAX_CHARS, tooLong } from "../core/limits.js";
import { checkOptions } from "../core/options.js";
import { unexpected } from "../formats/expect.js";
import { loadMeter } from "../tokens/load-meter.js";
import { CLIP_OPTIONS, type ClipOptions } from "./options.js";

export interface ClipResult {
  readonly text: string;
  /** False when the output fitted, and `text` is the output itself. */
  readonly clipped: boolean;
}

/** No token is longer than this, so an output with more characters than this for each token allowed cannot fit. */
const MAX_CHARS_PER_TOKEN = 128;

/**
 * Shortens one tool output to `maxTokens`, by its content type. A log keeps its errors, warnings and end; JSON stays
 * valid, with its first and last items; a stack trace keeps both ends; other text keeps its head and tail.
 *
 * @throws {ThreadfoldError} `invalid_input`, `invalid_config` or `too_large`.
 */
export async function clip(output: string, options: ClipOptions): Promise<ClipResult> {
  checkOptions(options, CLIP_OPTIONS);
  if (typeof output !== "string")
    throw unexpected(output, "The output", "Pass a string; use JSON.stringify for a value.");
  if (output.length > MAX_CHARS) throw tooLong("The output");
  const { maxTokens, model, counter } = options;
  const { text: count } = await loadMeter(model, undefined, counter);
  const mayFit = counter !== undefined || output.length <= maxTokens * MAX_CHARS_PER_TOKEN;
  if (mayFit && count(output) <= maxTokens) return { text: output, clipped: false };

  const { text, type } = clipText(output.toWellFormed(), { maxTokens, count });
  const least = type !== "json" ? "…" : text.startsWith("[") ? "[]" : "{}";
  return { text: [text, least].find((form) => count(form) <= maxTokens) ?? "", clipped: true };
}
