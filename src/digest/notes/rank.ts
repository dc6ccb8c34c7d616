import { sum } from "../../core/sum.js";
import type { Note } from "./note.js";
import { rarityAmong } from "./rarity.js";

/** What was decided early still holds, so age takes away at most this much, and half of that after one room. */
const AGE_SHARE = 0.4;

/** "Do that" has only the commonest words, which are no terms. */
const NO_TERMS_RARITY = 0.5;

/** Below this, room is better spent on more of the newest exchanges. */
const MIN_PRIORITY = 0.1;

/** The notes that are worth quoting, the best for each token first. */
export function rankNotes(notes: readonly Note[], now: number, room: number): Note[] {
  const rarity = rarityAmong(notes);
  const priorityOf = ({ terms, weight, position, force }: Note): number => {
    const mean = terms.length === 0 ? NO_TERMS_RARITY : sum(terms, rarity) / terms.length;
    const freshness = 1 - AGE_SHARE + AGE_SHARE / (1 + Math.max(0, now - position) / room);
    // Rules on one subject share their words, and are worth no less for it.
    return weight * freshness * (force === "standing" ? Math.sqrt(mean) : mean * mean);
  };
  return notes
    .map((note) => ({ note, priority: priorityOf(note) }))
    .filter(({ priority }) => priority >= MIN_PRIORITY)
    .sort((a, b) => b.priority - a.priority || b.note.id - a.note.id)
    .map(({ note }) => note);
}
