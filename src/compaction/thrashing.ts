// Thrashing: with little room, each compaction is soon followed by the next, and every one of them breaks the cache.
import { sum } from "../core/sum.js";
import { DEFAULT_CUT_TO } from "./policy.js";
import type { PlanSettings } from "./settings.js";
import type { PlanState } from "./state.js";

/** A budget is too small if a compaction leaves room for fewer turns than this. */
const MIN_TURNS = 3;

/** A deeper cut shrinks the digest, so it is made only if fewer turns than this would fit after an ordinary cut. */
const THRASHING_TURNS = 1.5;

/** A deeper cut aims to leave room for this many turns. */
const WANTED_TURNS = 4;
/** A deeper cut still keeps this share of the room, for the digest and the newest exchange. */
const DEEPEST_CUT = 0.3;

/**
 * A suggested budget has room for this many turns. A larger budget would compact even less, but each request would cost
 * more.
 */
const COMFORTABLE_TURNS = 2 * MIN_TURNS;

/**
 * The median size of the latest turns, which one large output cannot skew. It is 0 until there have been four turns.
 */
function typicalTurn({ turnSizes }: PlanState): number {
  return turnSizes.length < 4 ? 0 : (turnSizes.toSorted((a, b) => a - b)[(turnSizes.length - 1) >> 1] ?? 0);
}

/**
 * Returns the settings for a deeper cut if `cut` would thrash, unless the caller has raised `cutTo` to ask for shallow
 * cuts.
 */
export function findDeeperCut(cut: PlanState, settings: PlanSettings): PlanSettings | undefined {
  const [{ room, policy }, turn] = [settings, typicalTurn(cut)];
  if (cut.compactions === 0 || policy.cutTo > DEFAULT_CUT_TO || room - cut.tokens >= THRASHING_TURNS * turn)
    return undefined;
  const cutTo = Math.max(DEEPEST_CUT, 1 - (WANTED_TURNS * turn) / room);
  return cutTo < policy.cutTo ? { ...settings, policy: { ...policy, cutTo } } : undefined;
}

/** If compactions come too often in this room, returns a room in which they would be rare enough. */
export function findComfortableRoom(state: PlanState, { room, policy }: PlanSettings): number | undefined {
  const freed = 1 - Math.min(policy.cutTo, DEFAULT_CUT_TO);
  if (state.compactions < 2 || room * freed >= MIN_TURNS * typicalTurn(state)) return undefined;
  const mean = sum(state.turnSizes, Number) / state.turnSizes.length;
  return (COMFORTABLE_TURNS * Math.max(mean, typicalTurn(state))) / freed;
}
