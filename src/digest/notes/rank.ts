import { sum } from "../../core/sum.js";
import type { Note } from "./note.js";
import { rarityAmong } from "./rarity.js";

/**
 * Early decisions still apply, so age removes at most this share of a note's priority. Half of that is lost after one
 * room of tokens.
 */
const AGE_SHARE = 0.4;

/** The rarity of a sentence such as "Do that", whose words are all too common to be terms. */
const NO_TERMS_RARITY = 0.5;

/** A note with a lower priority is skipped, because the room is better spent on more of the newest exchanges. */
const MIN_PRIORITY = 0.1;

/** The notes that are worth quoting, with the most value per token first. */
export function rankNotes(notes: readonly Note[], now: number, room: number): Note[] {
  const rarity = rarityAmong(notes);
  const scorePriority = ({ terms, weight, position, force }: Note): number => {
    const mean = terms.length === 0 ? NO_TERMS_RARITY : sum(terms, rarity) / terms.length;
    const freshness = 1 - AGE_SHARE + AGE_SHARE / (1 + Math.max(0, now - position) / room);
    // Rules on one subject share their words but are worth no less for it, so rarity matters less for them.
    return weight * freshness * (force === "standing" ? Math.sqrt(mean) : mean * mean);
  };
  return notes
    .map((note) => ({ note, priority: scorePriority(note) }))
    .filter(({ priority }) => priority >= MIN_PRIORITY)
    .sort((a, b) => b.priority - a.priority || b.note.id - a.note.id)
    .map(({ note }) => note);
}
