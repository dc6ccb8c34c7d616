import { sum } from "../core/sum.js";
import { digestRoom, digestTokens, fold, withSlots } from "./compact.js";
import { summaryTokens } from "./digest/summary.js";
import { seqRange } from "./exchange.js";
import { anchorIn, isPinned, lastUserWordsIn, newestIn } from "./keep.js";
import { isUnimportant, prune } from "./prune.js";
import type { Setting } from "./setting.js";
import { type Cut, type Slot, shown, tokensOf } from "./slot.js";
import type { PlanState } from "./state.js";

/** The caller wants a smaller request, so the digest gains only this share of what is folded, however much room there is. */
const DIGEST_SHARE_OF_FOLDED = 0.25;

const isAfter = ({ exchange }: Slot, seq: number): boolean => seqRange(exchange).from > seq;

/**
 * Folds what began at or before `seq`, but for instructions and what the promise of fitting keeps. For a new summary,
 * the digest is written again even if all of that is folded already.
 */
export function foldThrough(state: PlanState, seq: number, setting: Setting, hasNewSummary: boolean): PlanState {
  const { slots } = state;
  const essential = [newestIn(slots), lastUserWordsIn(slots), anchorIn(slots)];
  const kept = slots.filter(
    (slot) =>
      isAfter(slot, seq) ||
      slot.exchange.kind === "instruction" ||
      essential.includes(slot) ||
      isPinned(slot, setting.policy),
  );
  if (kept.length === slots.length && !(hasNewSummary && state.folded.length > 0)) return state;

  const [keptTokens, oldDigest, ofSummary] = [tokensOf(kept), digestTokens(state, setting), summaryTokens(setting)];
  const freed = tokensOf(slots) - keptTokens;
  const wanted = Math.max(
    oldDigest,
    Math.min(digestRoom(keptTokens, setting), oldDigest + freed * DIGEST_SHARE_OF_FOLDED + ofSummary),
  );
  const limits = {
    maxTokens: Math.floor(wanted),
    maxSummaryTokens: ofSummary,
    uselessTokens: oldDigest + Math.max(freed, 2 * ofSummary),
  };
  return {
    ...fold(state, new Map(kept.map((slot) => [slot, slot])), setting, limits),
    compactions: state.compactions + 1,
  };
}

/** Tier 2 alone, on what began at or before `seq`. Age and size are judged against the context as it is, not the room. */
export function pruneThrough(state: PlanState, seq: number, setting: Setting): PlanState {
  const newest = newestIn(state.slots);
  const mayCut = (slot: Slot): boolean => slot !== newest && !isAfter(slot, seq) && !isPinned(slot, setting.policy);
  const slots = prune(state.slots, mayCut, { ...setting, room: Math.min(setting.room, state.tokens) });
  if (slots.every((slot, at) => slot === state.slots[at])) return state;
  return { ...withSlots(state, slots, setting), compactions: state.compactions + 1 };
}

export interface Saving {
  readonly outputs: number;
  readonly tokens: number;
}

/** What `pruneThrough` took out. A superseded read counts as a duplicate. */
export function savingsOf(
  before: PlanState,
  after: PlanState,
  { meter }: Setting,
): Record<"duplicates" | "unimportant", Saving> {
  const tokensOfPart = (part: Cut["replacement"]): number => (part ? meter.part(part) : 0);
  const cuts = before.slots.flatMap((slot, at) =>
    [...(after.slots[at]?.cuts ?? [])]
      .filter(([part, cut]) => slot.cuts.get(part) !== cut)
      .map(([part, cut]) => ({ cut, tokens: tokensOfPart(shown(slot, part)) - tokensOfPart(cut.replacement) })),
  );
  const savingOf = (wanted: boolean): Saving => {
    const found = cuts.filter(({ cut }) => isUnimportant(cut) === wanted);
    return { outputs: found.length, tokens: sum(found, ({ tokens }) => tokens) };
  };
  return { duplicates: savingOf(false), unimportant: savingOf(true) };
}
