import { MAX_CHARS } from "../core/limits.js";
import { copyValue, measure } from "../core/values.js";
import { pathOf } from "../formats/request.js";
import { type Entry, readEntry } from "../request/entries.js";
import type { Route } from "../request/route.js";

export interface SizedEntry extends Entry {
  readonly chars: number;
}

/** Parses the route's history, and reuses any message that is already `known` at the same index. */
export function readHistory(
  { request, destination }: Route,
  known: readonly (SizedEntry | undefined)[] = [],
): SizedEntry[] {
  let charsLeft = MAX_CHARS;
  const read = (message: unknown, seq: number): SizedEntry => {
    const path = pathOf(request, seq);
    const chars = measure(message, path, charsLeft);
    const given = copyValue(message);
    return { given, chars, ...readEntry(given, request.codec, destination, seq, path) };
  };
  return request.history.map((message, at) => {
    const entry = known[at] ?? read(message, at + 1);
    charsLeft -= entry.chars;
    return entry;
  });
}
