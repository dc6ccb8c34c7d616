import { sum } from "../core/sum.js";
import { seqRange, startsReply } from "./exchange.js";
import type { Setting } from "./setting.js";
import type { Slot } from "./slot.js";
import type { PlanState } from "./state.js";

const RECENT_STEPS = 10;

const meanOf = (sizes: readonly number[]): number => (sizes.length === 0 ? 0 : sum(sizes, Number) / sizes.length);

/** How many tokens each of the last few requests added, oldest first. In a chat that is a turn, and for an agent a step. */
function recentSteps(slots: readonly Slot[]): number[] {
  const sizes: number[] = [];
  let size = 0;
  for (let at = slots.length - 1, slot = slots[at]; slot && sizes.length < RECENT_STEPS; slot = slots[--at]) {
    size += slot.tokens;
    const before = slots[at - 1];
    if (before && !startsReply(slot.exchange, before.exchange)) continue;
    sizes.push(size);
    size = 0;
  }
  return sizes.reverse();
}

/** What `steps` more requests are likely to add: the mean of the recent ones, and half of any upward trend among them. */
export function growthOf({ slots }: PlanState, steps: number): number {
  const sizes = recentSteps(slots);
  const half = sizes.length >> 1;
  const trend = half === 0 ? 0 : meanOf(sizes.slice(-half)) - meanOf(sizes.slice(0, half));
  return steps * (meanOf(sizes) + Math.max(0, trend) / 2);
}

/** About the last message that will be folded when the room has filled, of those that there are now. 0 for none. */
export function nextFoldEnd({ slots, tokens }: PlanState, { room, policy }: Setting): number {
  let recent = room * policy.recentShare - (room - tokens);
  const end = slots.findLast((slot, at) => {
    recent -= slot.tokens;
    return recent < 0 && at < slots.length - 1;
  });
  return end ? seqRange(end.exchange).to : 0;
}
