import { head, oneLine, tail } from "../core/text.js";
import { placesOf, termsOf } from "./terms.js";

const EXCERPT_CHARS = 300;

/** What is shown ahead of the first word that matched. */
const LEAD_CHARS = 60;

/** One line from `text`, where it has the most of the query's terms. With none, its start. */
export function excerptOf(text: string, query: string): string {
  if (text.length <= EXCERPT_CHARS) return oneLine(text);
  let best = { at: 0, count: 0 };
  let near: { at: number; terms: string[] }[] = [];
  for (const place of placesOf(text, new Set(termsOf(query)))) {
    near = [...near.filter(({ at }) => place.at - at < EXCERPT_CHARS - 2 * LEAD_CHARS), place];
    const count = new Set(near.flatMap(({ terms }) => terms)).size;
    if (count > best.count) best = { at: near[0]?.at ?? 0, count };
  }
  const rest = tail(text, text.length - Math.max(0, best.at - LEAD_CHARS));
  return `${rest.length < text.length ? "…" : ""}${oneLine(head(rest, EXCERPT_CHARS))}${rest.length > EXCERPT_CHARS ? "…" : ""}`;
}
