import type { Note } from "./note.js";

/** How rare a term is in this conversation, from near 0 to 1. It needs no list of common words, so it suits any language. */
export type Rarity = (term: string) => number;

export function rarityAmong(notes: readonly Note[]): Rarity {
  const counts = new Map<string, number>();
  for (const { terms } of notes) for (const term of terms) counts.set(term, (counts.get(term) ?? 0) + 1);
  const scale = Math.log(notes.length + 2);
  return (term) => 1 - Math.log(counts.get(term) ?? 1) / scale;
}
