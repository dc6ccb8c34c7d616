import { sum } from "../core/sum.js";
import { head, oneLine, tail } from "../core/text.js";
import { indexTerms, type Term, visitWords } from "./index-terms.js";
import type { TermWeights } from "./rank.js";

const EXCERPT_CHARS = 300;

/** How many characters are shown before the first word that matched. */
const LEAD_CHARS = 60;

/**
 * The line numbers that a tool puts in front of a file's lines. Removing them gives copies of the file the same
 * excerpt.
 */
const LINE_NUMBER = /^ {0,8}\d{1,7}(?:\t|→| ?\| )/gm;

interface Match {
  readonly at: number;
  readonly terms: readonly Term[];
}

function findMatches(text: string, weights: TermWeights): Match[] {
  const matches: Match[] = [];
  const add = (at: number, all: readonly Term[]): void => {
    if (all.some((term) => weights.has(term))) matches.push({ at, terms: all.filter((term) => weights.has(term)) });
  };
  visitWords(text, (terms, start, end) => {
    if (end - start <= LEAD_CHARS) add(start, terms);
    // A long run with no spaces counts as one word, so search it piece by piece.
    else if (terms.some((term) => weights.has(term)))
      for (let at = start; at < end; at += LEAD_CHARS / 2)
        add(at, [...indexTerms(text.slice(at, Math.min(end, at + LEAD_CHARS)))]);
  });
  return matches;
}

/** A one-line excerpt from where the query's terms weigh most, or from the start if none of them occurs. */
export function makeExcerpt(numbered: string, weights: TermWeights): string {
  const text = numbered.replace(LINE_NUMBER, "");
  if (text.length <= EXCERPT_CHARS) return oneLine(text);
  let best = { at: 0, weight: 0 };
  let near: Match[] = [];
  for (const match of findMatches(text, weights)) {
    near = [...near.filter(({ at }) => match.at - at < EXCERPT_CHARS - 2 * LEAD_CHARS), match];
    const weight = sum(new Set(near.flatMap(({ terms }) => terms)), (term) => weights.get(term) ?? 0);
    if (weight > best.weight) best = { at: near[0]?.at ?? 0, weight };
  }
  const rest = tail(text, text.length - Math.max(0, best.at - LEAD_CHARS));
  return `${rest.length < text.length ? "…" : ""}${oneLine(head(rest, EXCERPT_CHARS))}${rest.length > EXCERPT_CHARS ? "…" : ""}`;
}
