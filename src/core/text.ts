const splitsPair = (text: string, at: number): boolean => (text.codePointAt(at - 1) ?? 0) > 0xffff;

/** The first `chars` UTF-16 units of `text`, or one fewer where that would split a code point. */
export function head(text: string, chars: number): string {
  const end = Math.max(0, Math.floor(chars));
  return text.slice(0, splitsPair(text, end) ? end - 1 : end);
}

/** The last `chars` UTF-16 units of `text`, or one fewer where that would split a code point. */
export function tail(text: string, chars: number): string {
  const start = Math.max(0, text.length - Math.floor(chars));
  return text.slice(splitsPair(text, start) ? start + 1 : start);
}

/** Copies `text` for a cache. In V8, a slice keeps alive the whole string that it was cut from. */
export const detach = (text: string): string => ` ${text}`.slice(1);

export const abbreviate = (text: string, chars: number): string =>
  text.length > chars ? `${head(text, chars)}…` : text;

/** Collapses all whitespace to single spaces, including the line break U+0085, which `\s` does not match. */
export const oneLine = (text: string): string => text.replace(/[\s\u0085]+/g, " ").trim();

export const formatCount = (count: number): string => String(Math.round(count)).replace(/\B(?=(\d{3}){1,7}$)/g, ",");

export const dollars = (price: number): string => `$${price.toFixed(price < 1 ? 4 : 2)}`;

export const percent = (part: number, whole = 1): string => `${whole === 0 ? 0 : Math.round((100 * part) / whole)}%`;

export const plural = (count: number, noun: string): string => `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;

/** Shortens and quotes a user's text for an error message. */
export const quoted = (text: string): string => JSON.stringify(abbreviate(text, 80));

/** Writes each match of `unsafe`, a global pattern for single characters, as its JSON escape. */
export const escaped = (text: string, unsafe: RegExp): string =>
  text.replace(unsafe, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`);

/** A run of backticks that is longer than any in `text`, and at least `minLength` long. */
export const backticksAround = (text: string, minLength: number): string =>
  "`".repeat((text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), minLength));
