// What could leave the context at little cost. The quality metrics weigh it, and cleanUp cuts it.

import { loggedIn } from "../compaction/exchange.js";
import { protectedIn } from "../compaction/keep.js";
import { foldableIn, type Pruned, prunedBetween, pruneWhere } from "../compaction/on-demand.js";
import type { PlanSettings } from "../compaction/settings.js";
import type { Slot } from "../compaction/slot.js";
import type { PlanState } from "../compaction/state.js";
import type { Part } from "../core/message.js";
import { oncePer } from "../core/once.js";
import type { MessageRecord } from "../log/index.js";
import type { View } from "./view.js";

export const DEFAULT_MAX_AGE_HOURS = 24;
export const HOUR_MS = 3_600_000;

/** The exchanges that may be folded, and whose every message is from before the time `cutoff`. */
export function olderThan(
  cutoff: number,
  state: PlanState,
  settings: PlanSettings,
  records: readonly MessageRecord[],
): Slot[] {
  const old = new Set(records.filter(({ at }) => at < cutoff).map(({ seq }) => seq));
  const safe = protectedIn(state.slots, settings);
  return foldableIn(state, settings).filter(
    (slot) => !safe.has(slot) && loggedIn(slot.exchange).every(({ seq }) => old.has(seq)),
  );
}

/** Stubs the duplicate and superseded outputs that are not protected. */
export function withoutWaste(
  state: PlanState,
  settings: PlanSettings,
  mayGo: (slot: Slot) => boolean = () => true,
): PlanState {
  const safe = protectedIn(state.slots, settings);
  const isFree = (slot: Slot): boolean => !safe.has(slot) && mayGo(slot);
  return pruneWhere(state, isFree, settings, (ground) => ground !== "unimportant");
}

/** The duplicate and superseded outputs in the context, by their results. */
export const findWaste = oncePer(
  ({
    planned: {
      plan,
      history: { settings },
    },
  }: View): Map<Part, Pruned> => prunedBetween(plan, withoutWaste(plan, settings), settings),
);
