import { head } from "../core/text.js";
import type { CountText } from "./tokenizer.js";

/** A page has at most this many characters per token. Text that packs more into each token gets shorter pages. */
export const PAGE_CHARS_PER_TOKEN = 12;

/**
 * The longest prefix of `text` within `maxTokens`, ending at a line break if one is near. It is never empty, so paging
 * always ends.
 */
export function pageOf(text: string, maxTokens: number, count: CountText): string {
  if (text.length <= maxTokens * PAGE_CHARS_PER_TOKEN && count(text) <= maxTokens) return text;
  let [fits, over] = [0, Math.min(text.length, maxTokens * PAGE_CHARS_PER_TOKEN + 1)];
  while (over - fits > Math.max(1, fits / 50)) {
    const middle = (fits + over) >> 1;
    if (count(head(text, middle)) <= maxTokens) fits = middle;
    else over = middle;
  }
  const page = head(text, fits) || String.fromCodePoint(text.codePointAt(0) ?? 0);
  const lines = page.slice(0, page.lastIndexOf("\n") + 1);
  return lines.length > page.length * 0.8 && count(lines) <= maxTokens ? lines : page;
}
