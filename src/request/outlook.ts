import { finishedTurnSizes, growthOf } from "../compaction/growth.js";
import type { BuiltRequest } from "./build-request.js";
import type { ReportedUsage } from "./drift.js";

/** A compaction is near when `lookahead` more turns would leave less than the share `safetyMargin` of the room free. */
export interface Horizon {
  readonly lookahead: number;
  readonly safetyMargin: number;
}

export const HORIZON: Horizon = { lookahead: 3, safetyMargin: 0.15 };

export interface Outlook {
  readonly tokens: number;
  readonly growthPerTurn: number;
  /** How many more turns fit, with its fraction. */
  readonly turnsLeft: number;
  readonly isNear: boolean;
}

/** Where a request is heading. Our count or the provider's can bring the next compaction, so it follows the sooner. */
export function findOutlook(
  { tokens: ours, report, plan, history }: BuiltRequest,
  usage: ReportedUsage | undefined,
  { lookahead, safetyMargin }: Horizon,
): Outlook {
  const along = (tokens: number, sizes: readonly number[]): Outlook => {
    const [free, growthPerTurn] = [report.budget - tokens, growthOf(sizes)];
    const turnsLeft = growthPerTurn > 0 ? free / growthPerTurn : Number.POSITIVE_INFINITY;
    return {
      tokens,
      growthPerTurn,
      turnsLeft,
      isNear: free - lookahead * growthPerTurn < safetyMargin * history.settings.room,
    };
  };
  const sizes = finishedTurnSizes(plan);
  const byOurs = along(ours, sizes);
  if (report.tokensAfter === ours) return byOurs;
  const byTheirs = along(report.tokensAfter, usage?.rises ?? sizes);
  const sooner = byTheirs.turnsLeft < byOurs.turnsLeft ? byTheirs : byOurs;
  return { ...sooner, isNear: byOurs.isNear || byTheirs.isNear };
}
