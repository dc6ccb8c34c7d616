// Code cannot tell whether a later sentence contradicts an earlier one, only that it is about the same thing. So
// nothing is dropped as outdated. Instead, the earlier sentence is never quoted without the later one, and the reader
// sees which came last.
import { sum } from "../../core/sum.js";
import { cuesIn } from "../../search/cues.js";
import type { Note } from "./note.js";
import { type Rarity, rarityAmong } from "./rarity.js";
import { LITERAL } from "./weights.js";

/**
 * Two sentences are about the same thing if they share this much of the shorter one's terms, weighted by rarity. The
 * bar is lower if both are rules or contain a value, and lowest (`loose`) if the user says "instead" or may be lifting
 * a rule.
 */
const LEAST_SHARE = { plain: 0.65, withValues: 0.38, loose: 0.17, assistant: 0.45 };

/** The least total rarity of the shared terms: two ordinary terms' worth, or one rare term's for a loose match. */
const LEAST_RARITY = { plain: 1, loose: 0.6 };

/**
 * A rule with this few terms has one subject, so a short message that shares a rare term with it is about that subject.
 */
const SHORT_RULE = { terms: 7, rarity: 0.55 };

/** A term less rare than this reflects how the speaker talks, and not the topic. */
const TOPIC_RARITY = 0.3;

/**
 * How many earlier sentences one sentence can correct, and how many of the latest are compared for each of its terms.
 */
const MAX_CORRECTED = 3;
const MAX_CANDIDATES = 25;

/**
 * How many messages back a brief correction can reach. "Sorry, make that Tuesday" shares no word with what it corrects,
 * but it comes right after it, or after a few calls.
 */
const FOLLOWS_WITHIN_SEQS = { user: 2, assistant: 40 };
const BRIEF_TOKENS = 20;

/** A sentence with at least this weight was a request for work, or was treated as a fact. */
const STATEMENT_WEIGHT = 1.8;

/**
 * A loose match needs this weight. A lighter sentence is a question or is deep in a paste, so a shared word is chance.
 */
const LOOSE_WEIGHT = 1.5;

interface Correction {
  readonly earlier: Note;
  readonly later: Note;
}

const hasValue = ({ force, text }: Note): boolean => force !== "none" || LITERAL.test(text);

const isBrief = ({ tokens }: Note): boolean => tokens <= BRIEF_TOKENS;

function leastShare(earlier: Note, later: Note): number {
  if (later.speaker === "assistant") return LEAST_SHARE.assistant;
  if (hasValue(earlier) && hasValue(later)) return LEAST_SHARE.withValues;
  // Pleasantries resemble each other too, but nothing in them can go out of date.
  return earlier.weight >= STATEMENT_WEIGHT ? LEAST_SHARE.plain : Number.POSITIVE_INFINITY;
}

/** Whether `later` may cancel a short rule, as "Pushing is fine now" cancels "Never push to main". */
function mayLift(rule: Note, later: Note, rarity: Rarity): boolean {
  if (
    rule.force === "none" ||
    !(later.startsMessage || later.endsMessage) ||
    Math.max(rule.terms.length, later.terms.length) > SHORT_RULE.terms
  )
    return false;
  return rule.terms.some((term) => later.terms.includes(term) && rarity(term) >= SHORT_RULE.rarity);
}

function findSimilar(
  later: Note,
  byTerm: ReadonlyMap<string, readonly Note[]>,
  hasCue: boolean,
  rarity: Rarity,
): Note[] {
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
    if (earlier.text === later.text) continue;
    const share = value / Math.min(total, sum(earlier.terms, rarity));
    const isLoose =
      later.speaker === "user" && later.weight >= LOOSE_WEIGHT && (hasCue || mayLift(earlier, later, rarity));
    const isClose = value > LEAST_RARITY.plain && share >= leastShare(earlier, later);
    if (isClose || (isLoose && value > LEAST_RARITY.loose && share >= LEAST_SHARE.loose))
      similar.push({ earlier, share });
  }
  return similar
    .sort((a, b) => b.share - a.share || b.earlier.id - a.earlier.id)
    .slice(0, MAX_CORRECTED)
    .map(({ earlier }) => earlier);
}

function findOwnCorrections(own: readonly Note[], firstNewId: number): Correction[] {
  const rarity = rarityAmong(own);
  const found: Correction[] = [];
  // The assistant returns to its own subjects all the time, so only a cue word marks its corrections.
  const candidates = own
    .map((later, at) => ({ later, at, hasCue: later.id >= firstNewId && cuesIn(later.text)("correction") }))
    .filter(({ later, hasCue }) => hasCue || (later.id >= firstNewId && later.speaker === "user"));
  const byTerm = new Map(candidates.flatMap(({ later }) => later.terms.map((term): [string, Note[]] => [term, []])));
  let indexed = 0;
  for (const { later, at, hasCue } of candidates) {
    for (const note of own.slice(indexed, at)) for (const term of note.terms) byTerm.get(term)?.push(note);
    indexed = at;
    const similar = findSimilar(later, byTerm, hasCue, rarity);
    const followsOn = hasCue && similar.length === 0 && isBrief(later) && later.startsMessage;
    const previous = followsOn ? own.slice(Math.max(0, at - MAX_CORRECTED), at) : [];
    const reach = FOLLOWS_WITHIN_SEQS[later.speaker === "user" ? "user" : "assistant"];
    for (const earlier of [...similar, ...previous.filter(({ seq }) => seq < later.seq && later.seq - seq <= reach)])
      found.push({ earlier, later });
  }
  return found;
}

/** Pairs each note from `firstNewId` on with the same speaker's earlier notes that it may correct. */
export const findCorrections = (notes: readonly Note[], firstNewId: number): Correction[] =>
  ["user", "assistant"].flatMap((speaker) =>
    findOwnCorrections(
      notes.filter((note) => note.speaker === speaker),
      firstNewId,
    ),
  );
