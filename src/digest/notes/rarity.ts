import type { Note } from "./note.js";

/** How rare a term is in this conversation, from near 0 to 1. It needs no list of common words, so it suits any language. */
export type Rarity = (term: string) => number;

function rarityByTerm(notes: readonly Note[]): Map<string, { notes: number; rarity: number }> {
  const found = new Map<string, { notes: number; rarity: number }>();
  for (const { terms } of notes)
    for (const term of terms) {
      const known = found.get(term);
      if (known) known.notes++;
      else found.set(term, { notes: 1, rarity: 1 });
    }
  const scale = Math.log(notes.length + 2);
  for (const one of found.values()) if (one.notes > 1) one.rarity = 1 - Math.log(one.notes) / scale;
  return found;
}

/** The terms are counted on first use, because most of an agent's exchanges have nothing to compare. */
export function rarityAmong(notes: readonly Note[]): Rarity {
  let byTerm: ReturnType<typeof rarityByTerm> | undefined;
  return (term) => {
    byTerm ??= rarityByTerm(notes);
    return byTerm.get(term)?.rarity ?? 1;
  };
}
