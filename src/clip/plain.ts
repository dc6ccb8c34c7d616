import { head, plural, tail } from "../core/text.js";

/** Returns a version of one text that is about `chars` long, with a marker for what is missing. */
export type Shortener = (chars: number) => string;

export const marker = (count: number, noun: string, handle?: string): string =>
  `[… ${plural(count, noun)} clipped${handle ? ` from ${handle}` : ""}]`;

const MARKER_CHARS = 40;
const HEAD_SHARE = 0.65;

/** A cut moves to the nearest line break if that loses no more than this share of the kept text. */
const SNAP_SHARE = 0.2;

export function plainShortener(text: string, handle?: string, keepChars = 0): Shortener {
  // `keepChars` counts code points, each of which can take two UTF-16 units.
  const kept = [...head(text, 2 * keepChars)].slice(0, keepChars).join("").length;
  return (chars) => {
    const available = Math.max(0, chars - MARKER_CHARS);
    let start = head(text, Math.max(kept, available * HEAD_SHARE));
    let end = tail(text, Math.max(0, available - start.length));
    const [lastBreak, firstBreak] = [start.lastIndexOf("\n"), end.indexOf("\n")];
    if (lastBreak >= Math.max(kept, start.length * (1 - SNAP_SHARE))) start = start.slice(0, lastBreak);
    if (firstBreak >= 0 && firstBreak <= end.length * SNAP_SHARE) end = end.slice(firstBreak + 1);
    const missing = text.length - start.length - end.length;
    return missing <= 0 ? text : [start, marker(missing, "character", handle), end].filter(Boolean).join("\n");
  };
}
