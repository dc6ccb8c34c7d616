import { sum } from "../../core/sum.js";
import type { Note } from "./note.js";
import { rarityAmong } from "./rarity.js";

/** A note's share of a handle and a label, which makes a very short one dear for what it says. */
const FRAME_TOKENS = 12;

/** A sentence with fewer terms than this, such as "Thanks, Ana!", is a courtesy, unless it is an answer. */
const SUBSTANCE_TERMS = 7;

/** What was decided early still holds, so age takes away at most this much, and half of that after one room. */
const AGE_SHARE = 0.4;

/** Below this, room is better spent on more of the newest exchanges. */
const MIN_PRIORITY = 0.1;

/** The notes that are worth quoting, the best for each token first. */
export function rankNotes(notes: readonly Note[], now: number, room: number): Note[] {
  const rarity = rarityAmong(notes);
  const priorityOf = ({
    id,
    terms,
    tokens,
    weight,
    position,
    isStanding,
    speaker,
    needs,
    startsMessage,
    endsMessage,
  }: Note): number => {
    const mean = terms.length === 0 ? 0.5 : sum(terms, rarity) / terms.length;
    const freshness = 1 - AGE_SHARE + AGE_SHARE / (1 + Math.max(0, now - position) / room);
    const isAnswer = speaker !== "assistant" && startsMessage && endsMessage && needs.some((other) => other < id);
    const substance =
      isAnswer || isStanding ? 1 : Math.min(1, terms.length / SUBSTANCE_TERMS) * (tokens / (tokens + FRAME_TOKENS));
    // Rules on one subject share their words, and are worth no less for it.
    return weight * freshness * substance * (isStanding ? Math.sqrt(mean) : mean ** 2);
  };
  return notes
    .map((note) => ({ note, priority: priorityOf(note) }))
    .filter(({ priority }) => priority >= MIN_PRIORITY)
    .sort((a, b) => b.priority - a.priority || b.note.id - a.note.id)
    .map(({ note }) => note);
}
