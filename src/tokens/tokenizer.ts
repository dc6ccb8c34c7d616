export type CountText = (text: string) => number;

/** With none disallowed, a special token such as the end-of-text marker is ordinary text. */
const AS_TEXT = { disallowedSpecial: new Set<string>() };

/** Encoding time grows faster than the length of a run with no break in it, so long runs are counted in slices. */
const SLICE_CHARS = 512;
const UNBROKEN_RUN = /[\p{L}\p{M}]{128}|[^\s\p{L}\p{N}]{128}|\s{128}/uy;

function slicing(count: CountText): CountText {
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
    slicing((text) => countTokens(text, AS_TEXT)),
  );
  return o200k;
}

/** No o200k token spans these line breaks, so the counts on either side add up to the count of the whole. */
const CLEAN_BREAK = /\n(?!\/)(?=[^\S\r\n]*\S)/g;

/** A remembered line keeps alive the whole text that it was cut from, so the limit is on those texts. */
const MAX_REMEMBERED_CHARS = 2 * 2 ** 20;
const MAX_LINE_CHARS = 4000;

/** The same counts, but each distinct line is encoded once. Files are read again, and every digest quotes the last. */
export function rememberingLines(count: CountText): CountText {
  const counts = new Map<string, number>();
  let rememberedChars = 0;
  return (text) => {
    const sizeBefore = counts.size;
    let tokens = 0;
    for (let from = 0; from < text.length; ) {
      CLEAN_BREAK.lastIndex = from;
      const to = CLEAN_BREAK.test(text) ? CLEAN_BREAK.lastIndex : text.length;
      const line = text.slice(from, to);
      const known = line.length > MAX_LINE_CHARS ? count(line) : counts.get(line);
      const lineTokens = known ?? count(line);
      if (known === undefined) counts.set(line, lineTokens);
      tokens += lineTokens;
      from = to;
    }
    if (counts.size > sizeBefore) rememberedChars += text.length;
    if (rememberedChars > MAX_REMEMBERED_CHARS) {
      counts.clear();
      rememberedChars = 0;
    }
    return tokens;
  };
}
