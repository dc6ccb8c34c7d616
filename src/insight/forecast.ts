import * as z from "zod";
import { checkOptions, count, must, options } from "../core/options.js";
import { findOutlook, HORIZON } from "../request/outlook.js";
import type { AnyThread } from "../threads/index.js";
import { tokensBeforeDue, type View, withView } from "./view.js";

export interface ForecastOptions {
  /** How many turns to look ahead. Default 3. */
  readonly lookahead?: number;
  /** A compaction is needed soon if less than this share of the room would be free. Default 0.15. */
  readonly safetyMargin?: number;
}

export interface Forecast {
  /** Of the request now, before any compaction that is due. It is the provider's count if that will overflow sooner. */
  readonly tokens: number;
  readonly budget: number;
  readonly growthPerTurn: number;
  /** After `lookahead` more turns, if nothing is cut. */
  readonly projectedTokens: number;
  /** How many more turns fit without a compaction. `Infinity` where nothing grows. */
  readonly turnsLeft: number;
  /** It is over the budget now, or `projectedTokens` is. */
  readonly willOverflow: boolean;
  /** It will overflow, or come within the safety margin. */
  readonly needsCompaction: boolean;
}

const OPTIONS = options({
  lookahead: count,
  safetyMargin: z.number(must("a share of the room, from 0 to 1")).min(0).max(1).optional(),
});

export function forecastOf(view: View, given: ForecastOptions = {}): Forecast {
  const { lookahead = HORIZON.lookahead, safetyMargin = HORIZON.safetyMargin } = given;
  const { budget } = view.planned.report;
  const outlook = findOutlook(view.planned, view.branch.place.usage, { lookahead, safetyMargin });
  const isDue = view.due.length > 0;
  const tokens = isDue ? tokensBeforeDue(view) : outlook.tokens;
  const projectedTokens = Math.round(tokens + lookahead * outlook.growthPerTurn);
  return {
    tokens,
    budget,
    growthPerTurn: Math.round(outlook.growthPerTurn),
    projectedTokens,
    turnsLeft: isDue ? 0 : Math.floor(outlook.turnsLeft),
    willOverflow: isDue || projectedTokens > budget,
    needsCompaction: isDue || outlook.isNear,
  };
}

/**
 * When the next compaction will come, if the thread goes on as in its last ten turns.
 *
 * @throws {ThreadfoldError} `invalid_config` if the thread has no budget.
 */
export async function forecast(thread: AnyThread, given: ForecastOptions = {}): Promise<Forecast> {
  checkOptions(given, OPTIONS);
  return withView(thread, (view) => forecastOf(view, given), { needsBudget: true });
}
