import { detach } from "../core/text.js";
import { type CountText, cachingWords } from "./word-cache.js";

export type { CountText };

/** Disallows no special tokens, so that one such as the end-of-text marker is counted as ordinary text. */
const AS_TEXT = { disallowedSpecial: new Set<string>() };

/**
 * Encoding time grows faster than linearly on a long unbroken run of characters, so such runs are counted in slices.
 */
const SLICE_CHARS = 512;
const UNBROKEN_RUN = /[\p{L}\p{M}]{128}|[^\s\p{L}\p{N}]{128}|\s{128}/uy;

function countInSlices(count: CountText): CountText {
  return (text) => {
    let tokens = 0;
    let from = 0;
    for (let at = SLICE_CHARS; at < text.length; at += SLICE_CHARS) {
      UNBROKEN_RUN.lastIndex = at;
      if (!UNBROKEN_RUN.test(text)) continue;
      tokens += count(text.slice(from, at));
      from = at;
    }
    return tokens + count(text.slice(from));
  };
}

let o200k: Promise<CountText> | undefined;

/** OpenAI's o200k encoding. It takes about 0.2 s to load, so it is loaded on first use. */
export function loadTokenizer(): Promise<CountText> {
  o200k ??= import("gpt-tokenizer/encoding/o200k_base").then(({ countTokens }) =>
    // The encoder caches slices of its input, which would keep the caller's whole string alive.
    cachingWords(countInSlices((text) => countTokens(detach(text), AS_TEXT))),
  );
  return o200k;
}
