import { clipText } from "../clip/clip-text.js";
import { MAX_CHARS, tooLong } from "../core/limits.js";
import { checkOptions } from "../core/options.js";
import { unexpected } from "../formats/expect.js";
import { loadMeter } from "../tokens/load-meter.js";
import { CLIP_OPTIONS, type ClipOptions } from "./options.js";

export interface ClipResult {
  /** The output, shortened if it had to be. It is always within `maxTokens`. */
  readonly text: string;
  /** Whether anything was cut. If not, `text` is the output unchanged. */
  readonly clipped: boolean;
}

/** No token is longer than this, so an output with more characters than this for each token allowed cannot fit. */
const MAX_CHARS_PER_TOKEN = 128;

/**
 * Shortens one tool output to at most `maxTokens`, and returns the text and whether it was cut. What stays depends on
 * the content. A log keeps its errors, warnings and end. JSON stays valid, with its first and last items. A stack trace
 * and other text keep their start and end.
 *
 * @throws {ThreadfoldError} `invalid_input` if `output` is not a string, `invalid_config` for a wrong option, or
 * `too_large` past 256 MB.
 *
 * @example
 * ```ts
 * import { clip } from "threadfold";
 *
 * const output = JSON.stringify(Array.from({ length: 1000 }, (_, id) => ({ id })));
 * const { text, clipped } = await clip(output, { maxTokens: 40 });
 * console.log(clipped, text);
 * ```
 * ```text
 * true [{"id":0},{"id":1},{"id":2},"[… 994 items clipped]",{"id":997},{"id":998},{"id":999}]
 * ```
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
