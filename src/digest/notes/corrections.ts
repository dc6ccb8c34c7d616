// Code cannot tell whether a later sentence contradicts an earlier one, only that it is about the same thing. So nothing
// is dropped as outdated: the earlier one is never quoted without the later one, and the reader sees which came last.
import { sum } from "../../core/sum.js";
import { cuesIn } from "./cues.js";
import type { Note } from "./note.js";
import type { Rarity } from "./rarity.js";
import { LITERAL } from "./weights.js";

/**
 * Two sentences are about one thing if they share this much of the shorter one, by the rarity of their terms. It takes
 * less where both are rules or have a value in them, and least where the user says "instead" or "scratch that".
 */
const LEAST_SHARE = { plain: 0.65, withValues: 0.3, withCue: 0.17, assistant: 0.45 };

/** The rarity of what they share must add up to two terms' worth, or with a cue to one rare term's. */
const LEAST_RARITY = { plain: 1, withCue: 0.6 };

/** A commoner term is only part of how the speaker puts things. */
const TOPIC_RARITY = 0.3;

/** One sentence corrects at most this many, and looks at this many of the latest that have each of its terms. */
const MAX_CORRECTED = 3;
const MAX_CANDIDATES = 25;

/** "Sorry, make that Tuesday" shares no word with what it corrects, but is brief and comes in the next turn. */
const NEXT_TURN = { seqs: 2, tokens: 20 };

/** A sentence of this weight was a request for work, or was taken as a fact. */
const STATEMENT_WEIGHT = 1.8;

export interface Correction {
  readonly earlier: Note;
  readonly later: Note;
  /** The later one says that it changes something. */
  readonly hasCue: boolean;
}

const hasValue = ({ isStanding, text }: Note): boolean => isStanding || LITERAL.test(text);

function leastShare(earlier: Note, later: Note, hasCue: boolean): number {
  if (later.speaker === "assistant") return LEAST_SHARE.assistant;
  if (hasCue) return LEAST_SHARE.withCue;
  if (hasValue(earlier) && hasValue(later)) return LEAST_SHARE.withValues;
  // Courtesies resemble each other too, but there is nothing in them to go out of date.
  return earlier.weight >= STATEMENT_WEIGHT ? LEAST_SHARE.plain : Number.POSITIVE_INFINITY;
}

function similarTo(later: Note, byTerm: ReadonlyMap<string, readonly Note[]>, hasCue: boolean, rarity: Rarity): Note[] {
  const shared = new Map<Note, number>();
  for (const term of later.terms) {
    const value = rarity(term);
    if (value < TOPIC_RARITY) continue;
    for (const earlier of byTerm.get(term)?.slice(-MAX_CANDIDATES) ?? [])
      if (earlier.seq < later.seq) shared.set(earlier, (shared.get(earlier) ?? 0) + value);
  }
  const total = sum(later.terms, rarity);
  const similar: { earlier: Note; share: number }[] = [];
  for (const [earlier, value] of shared) {
    if (value <= LEAST_RARITY[hasCue && later.speaker === "user" ? "withCue" : "plain"] || earlier.text === later.text)
      continue;
    const share = value / Math.min(total, sum(earlier.terms, rarity));
    if (share >= leastShare(earlier, later, hasCue)) similar.push({ earlier, share });
  }
  return similar
    .sort((a, b) => b.share - a.share || b.earlier.id - a.earlier.id)
    .slice(0, MAX_CORRECTED)
    .map(({ earlier }) => earlier);
}

function correctionsAmong(own: readonly Note[], firstNewId: number, rarity: Rarity): Correction[] {
  const found: Correction[] = [];
  const byTerm = new Map<string, Note[]>();
  let indexed = 0;
  for (const [at, later] of own.entries()) {
    if (later.id < firstNewId) continue;
    const [isUsers, hasCue] = [later.speaker === "user", cuesIn(later.text)("correction")];
    // The assistant returns to its own subjects all the time.
    if (!isUsers && !hasCue) continue;
    for (const note of own.slice(indexed, at))
      for (const term of note.terms) if (!byTerm.get(term)?.push(note)) byTerm.set(term, [note]);
    indexed = at;
    const similar = similarTo(later, byTerm, hasCue, rarity);
    const followsOn =
      isUsers && hasCue && similar.length === 0 && later.tokens <= NEXT_TURN.tokens && later.startsMessage;
    const previous = followsOn ? own.slice(Math.max(0, at - MAX_CORRECTED), at) : [];
    for (const earlier of [...similar, ...previous.filter(({ seq }) => later.seq - seq <= NEXT_TURN.seqs)])
      found.push({ earlier, later, hasCue });
  }
  return found;
}

/** Pairs each note from `firstNewId` on with the earlier ones of its speaker that it may correct. */
export const findCorrections = (notes: readonly Note[], firstNewId: number, rarity: Rarity): Correction[] =>
  ["user", "assistant"].flatMap((speaker) =>
    correctionsAmong(
      notes.filter((note) => note.speaker === speaker),
      firstNewId,
      rarity,
    ),
  );
