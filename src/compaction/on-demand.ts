// Compactions that a caller asks for, whether or not the context overflows. Each returns the same state if it cuts
// nothing.

import type { Part } from "../core/message.js";
import { sum } from "../core/sum.js";
import { summaryTokens } from "../digest/sections/summary.js";
import { digestRoom, digestTokens, finishCompaction, fold } from "./compact.js";
import { createContextReader } from "./digest-input.js";
import { seqRange } from "./exchange.js";
import { findAnchorSlot, isPinned, lastUserWordsIn, newestIn } from "./keep.js";
import { findLoaders, neededBy } from "./needed.js";
import { prune } from "./prune.js";
import { findRulesAndSkills } from "./rules-and-skills.js";
import type { PlanSettings } from "./settings.js";
import type { PruneReason } from "./slot.js";
import { type Cut, type Slot, shown, tokensOf } from "./slot.js";
import type { PlanState } from "./state.js";

/**
 * The caller wants a smaller request, so however much room there is, the digest grows by only this share of what is
 * folded.
 */
const DIGEST_SHARE_OF_FOLDED = 0.25;

const isAfter = ({ exchange }: Slot, seq: number): boolean => seqRange(exchange).from > seq;

/** The slots that may be folded: all except instructions and what every request must have. */
export function foldableIn({ slots }: PlanState, settings: PlanSettings): Slot[] {
  const stay = [
    newestIn(slots),
    lastUserWordsIn(slots),
    findAnchorSlot(slots),
    ...findRulesAndSkills(slots, settings).keys(),
    ...findLoaders(slots).keys(),
    ...slots.filter((slot) => isPinned(slot, settings.policy)),
  ].filter((slot) => slot !== undefined);
  const essential = new Set([...stay, ...neededBy(stay, slots)]);
  return slots.filter((slot) => slot.exchange.kind !== "instruction" && !essential.has(slot));
}

/** Folds the slots that pass `mayGo`. With a new summary, the digest is rewritten even if nothing more is folded. */
export function foldWhere(
  state: PlanState,
  mayGo: (slot: Slot) => boolean,
  settings: PlanSettings,
  hasNewSummary = false,
): PlanState {
  const { slots } = state;
  const gone = new Set(foldableIn(state, settings).filter(mayGo));
  const kept = slots.filter((slot) => !gone.has(slot));
  if (kept.length === slots.length && !(hasNewSummary && state.folded.length > 0)) return state;

  const [keptTokens, oldDigest, summarySize] = [tokensOf(kept), digestTokens(state, settings), summaryTokens(settings)];
  const freed = tokensOf(slots) - keptTokens;
  const wanted = Math.max(
    oldDigest,
    Math.min(digestRoom(keptTokens, settings), oldDigest + freed * DIGEST_SHARE_OF_FOLDED + summarySize),
  );
  const limits = {
    maxTokens: Math.floor(wanted),
    maxSummaryTokens: summarySize,
    uselessTokens: oldDigest + Math.max(freed, 2 * summarySize),
  };
  const folded = fold(
    state,
    new Map(kept.map((slot) => [slot, slot])),
    createContextReader(state, settings)(),
    settings,
    limits,
  );
  return finishCompaction(state, folded, settings);
}

/** Writes the digest again, in up to `maxTokens`, and folds nothing more. */
export function rewriteDigest(state: PlanState, maxTokens: number, settings: PlanSettings): PlanState {
  const kept = new Map(state.slots.map((slot) => [slot, slot]));
  const limits = { maxTokens: Math.min(maxTokens, digestRoom(tokensOf(state.slots), settings)) };
  return finishCompaction(state, fold(state, kept, createContextReader(state, settings)(), settings, limits), settings);
}

/** Folds the exchanges that began at or before `seq`. */
export const foldThrough = (state: PlanState, seq: number, settings: PlanSettings, hasNewSummary: boolean): PlanState =>
  foldWhere(state, (slot) => !isAfter(slot, seq), settings, hasNewSummary);

/**
 * Prunes the slots that pass `mayGo`, and folds nothing. Age and size are judged against the context's size, not the
 * room.
 */
export function pruneWhere(
  state: PlanState,
  mayGo: (slot: Slot) => boolean,
  settings: PlanSettings,
  isWanted?: (ground: PruneReason) => boolean,
): PlanState {
  const newest = newestIn(state.slots);
  const mayCut = (slot: Slot): boolean => slot !== newest && mayGo(slot) && !isPinned(slot, settings.policy);
  const slots = prune(state.slots, mayCut, { ...settings, room: Math.min(settings.room, state.tokens) }, isWanted);
  if (slots.every((slot, at) => slot === state.slots[at])) return state;
  return finishCompaction(state, { ...state, slots }, settings);
}

/** Prunes the exchanges that began at or before `seq`. */
export const pruneThrough = (state: PlanState, seq: number, settings: PlanSettings): PlanState =>
  pruneWhere(state, (slot) => !isAfter(slot, seq), settings);

/** An output that was replaced by a stub, and the tokens that this freed. */
export interface Pruned {
  readonly cut: Cut;
  readonly tokens: number;
}

/** The cuts that `pruneWhere` added to `before`, keyed by the result that was pruned. */
export function prunedBetween(before: PlanState, after: PlanState, { meter }: PlanSettings): Map<Part, Pruned> {
  const tokensOfPart = (part: Part | undefined): number => (part ? meter.part(part) : 0);
  const pruned = new Map<Part, Pruned>();
  for (const [at, slot] of before.slots.entries())
    for (const [part, cut] of after.slots[at]?.cuts ?? []) {
      const tokens = tokensOfPart(shown(slot, part)) - tokensOfPart(cut.replacement);
      if (slot.cuts.get(part) !== cut) pruned.set(part, { cut, tokens });
    }
  return pruned;
}

interface Saving {
  readonly outputs: number;
  readonly tokens: number;
}

/** What `pruneThrough` took out. A superseded read counts as a duplicate. */
export function measureSavings(
  before: PlanState,
  after: PlanState,
  settings: PlanSettings,
): Record<"duplicates" | "unimportant", Saving> {
  const pruned = [...prunedBetween(before, after, settings).values()];
  const totalSaving = (isUnimportant: boolean): Saving => {
    const found = pruned.filter(({ cut }) => (cut.ground === "unimportant") === isUnimportant);
    return { outputs: found.length, tokens: sum(found, ({ tokens }) => tokens) };
  };
  return { duplicates: totalSaving(false), unimportant: totalSaving(true) };
}
