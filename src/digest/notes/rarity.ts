import type { Note } from "./note.js";

/** How rare a term is in this conversation, from near 0 to 1. It needs no list of common words, so it suits any language. */
export type Rarity = (term: string) => number;

function countTerms(notes: readonly Note[]): Map<string, { notes: number }> {
  const counts = new Map<string, { notes: number }>();
  for (const { terms } of notes)
    for (const term of terms) {
      const count = counts.get(term);
      if (count) count.notes++;
      else counts.set(term, { notes: 1 });
    }
  return counts;
}

/** The terms are counted on first use, because most of an agent's exchanges have nothing to compare. */
export function rarityAmong(notes: readonly Note[]): Rarity {
  const scale = Math.log(notes.length + 2);
  let counts: ReturnType<typeof countTerms> | undefined;
  return (term) => {
    counts ??= countTerms(notes);
    return 1 - Math.log(counts.get(term)?.notes ?? 1) / scale;
  };
}
