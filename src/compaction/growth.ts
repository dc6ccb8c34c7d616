import { sum } from "../core/sum.js";
import { seqRange, startsReply } from "./exchange.js";
import { newestIn } from "./keep.js";
import type { PlanSettings } from "./settings.js";
import type { Slot } from "./slot.js";
import type { PlanState } from "./state.js";

/** Growth is projected from this many turns. */
export const RECENT_TURNS = 10;

/** An agent can work for hours on one user message, so each reply that follows results counts as a turn of its own. */
function opensTurn({ exchange }: Slot, before: readonly Slot[]): boolean {
  const previous = newestIn(before)?.exchange;
  return !previous || exchange.kind === "user" || (previous.kind === "reply" && startsReply(exchange, previous));
}

/** The sizes of the latest turns after `slot` is added to the slots `before`. */
export function turnSizesWith(sizes: readonly number[], slot: Slot, before: readonly Slot[]): number[] {
  return opensTurn(slot, before)
    ? [...sizes.slice(-RECENT_TURNS), slot.tokens]
    : [...sizes.slice(0, -1), (sizes.at(-1) ?? 0) + slot.tokens];
}

/**
 * The sizes of the latest finished turns. An unanswered turn would lower the mean, so it counts only if it is the only
 * turn.
 */
export function finishedTurnSizes({ slots, turnSizes }: PlanState): readonly number[] {
  const isWaiting = newestIn(slots)?.exchange.kind === "user" && turnSizes.length > 1;
  return isWaiting ? turnSizes.slice(0, -1) : turnSizes.slice(-RECENT_TURNS);
}

const meanOf = (sizes: readonly number[]): number => (sizes.length === 0 ? 0 : sum(sizes, Number) / sizes.length);

/** Predicts the tokens that the next turn adds: the mean of `sizes` (oldest first), plus half of any upward trend. */
export function predictGrowth(sizes: readonly number[]): number {
  const half = sizes.length >> 1;
  const trend = half === 0 ? 0 : meanOf(sizes.slice(-half)) - meanOf(sizes.slice(0, half));
  return Math.max(0, meanOf(sizes) + Math.max(0, trend) / 2);
}

/** Predicts the seq of the last existing message that the next compaction will fold. Returns 0 if it will fold none. */
export function nextFoldEnd({ slots, tokens }: PlanState, { room, policy }: PlanSettings): number {
  let recent = room * policy.recentShare - (room - tokens);
  const end = slots.findLast((slot, at) => {
    recent -= slot.tokens;
    return recent < 0 && at < slots.length - 1;
  });
  return end ? seqRange(end.exchange).to : 0;
}
