import { tryParseJson } from "../core/json.js";
import { head } from "../core/text.js";
import type { CountText } from "../tokens/tokenizer.js";
import { jsonShortener } from "./json.js";
import { isLog, isStackTrace, listingShortener, logShortener, stackShortener } from "./lines.js";
import { plainShortener, type Shortener } from "./plain.js";

type ContentType = "json" | "stack trace" | "log" | "text";

interface ClipSettings {
  readonly maxTokens: number;
  readonly count: CountText;
  /** Named in the marker, so that the original can be asked for. */
  readonly handle?: string;
  /** Whether to skip the detection of logs and stack traces. A source file that mentions errors is not a log. */
  readonly isPlain?: boolean;
  /** How many characters at the start of plain text are kept, whatever the limit. */
  readonly keepChars?: number;
}

const SAMPLE_CHARS = 2000;
const MAX_TRIES = 12;

/** A result that uses this share of the limit is close enough to stop trying. */
const CLOSE_ENOUGH = 0.9;

function chooseShortener(text: string, { handle, isPlain, keepChars }: ClipSettings): [ContentType, Shortener] {
  if (keepChars === undefined && /^\s*[[{]/.test(text) && tryParseJson(text) !== undefined)
    return ["json", jsonShortener(text, handle)];
  const lines = isPlain ? [] : text.split("\n");
  if (isStackTrace(lines)) return ["stack trace", stackShortener(lines, handle)];
  if (isLog(lines)) return ["log", logShortener(lines, handle)];
  const listing = keepChars === undefined ? listingShortener(text.split("\n"), handle) : undefined;
  return ["text", listing ?? plainShortener(text, handle, keepChars)];
}

/**
 * Shortens `text` in a way that suits its content type. It cuts by length and counts only the result, so the work
 * depends on the limit and not on the text. If even the marker is over the limit, it returns the shortest form that
 * there is.
 */
export function clipText(text: string, options: ClipSettings): { text: string; type: ContentType } {
  const { maxTokens, count } = options;
  const [type, shorten] = chooseShortener(text, options);
  const sample = head(text, SAMPLE_CHARS);
  let chars = Math.min(text.length, (maxTokens * sample.length) / Math.max(1, count(sample)));
  let best: { text: string; tokens: number } | undefined;
  for (let tries = 1; tries <= MAX_TRIES && chars >= 1; tries++) {
    const shortened = shorten(Math.floor(chars));
    const tokens = count(shortened);
    if (tokens <= maxTokens && tokens >= (best?.tokens ?? 0)) best = { text: shortened, tokens };
    if (best && (tries >= 3 || best.tokens >= CLOSE_ENOUGH * maxTokens)) break;
    // Each retry aims a little lower, so that uneven text cannot keep the search going.
    chars = Math.min(text.length, (chars * maxTokens * 0.97 ** (tries * tries)) / Math.max(1, tokens));
  }
  return { text: best?.text ?? shorten(0), type };
}
