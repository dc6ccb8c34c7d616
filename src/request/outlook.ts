import { finishedTurnSizes, predictGrowth } from "../compaction/growth.js";
import type { BuiltRequest } from "./build-request.js";
import type { ReportedUsage } from "./drift.js";

/**
 * A compaction is near if, after `lookahead` more turns, less than the share `safetyMargin` of the room would be free.
 */
interface Horizon {
  readonly lookahead: number;
  readonly safetyMargin: number;
}

export const HORIZON: Horizon = { lookahead: 3, safetyMargin: 0.15 };

interface Outlook {
  readonly tokens: number;
  readonly growthPerTurn: number;
  /** How many more turns fit. It need not be a whole number. */
  readonly turnsLeft: number;
  readonly isNear: boolean;
}

/**
 * Projects the request's growth. Either our count or the provider's can trigger a compaction, so the sooner one is
 * used.
 */
export function findOutlook(
  { tokens: ours, report, plan, history }: BuiltRequest,
  usage: ReportedUsage | undefined,
  { lookahead, safetyMargin }: Horizon,
): Outlook {
  const project = (tokens: number, sizes: readonly number[]): Outlook => {
    const [free, growthPerTurn] = [report.budget - tokens, predictGrowth(sizes)];
    const turnsLeft = growthPerTurn > 0 ? free / growthPerTurn : Number.POSITIVE_INFINITY;
    return {
      tokens,
      growthPerTurn,
      turnsLeft,
      isNear: free - lookahead * growthPerTurn < safetyMargin * history.settings.room,
    };
  };
  const sizes = finishedTurnSizes(plan);
  const byOurs = project(ours, sizes);
  if (report.tokensAfter === ours) return byOurs;
  const byTheirs = project(report.tokensAfter, usage?.rises ?? sizes);
  const sooner = byTheirs.turnsLeft < byOurs.turnsLeft ? byTheirs : byOurs;
  return { ...sooner, isNear: byOurs.isNear || byTheirs.isNear };
}
