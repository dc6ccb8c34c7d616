import * as z from "zod";
import { checkOptions, count, must, options } from "../core/options.js";
import { findOutlook, HORIZON } from "../request/outlook.js";
import type { AnyThread } from "../threads/index.js";
import { tokensBeforeDue, type View, withView } from "./view.js";

export interface ForecastOptions {
  /** How many turns to look ahead. Defaults to 3. */
  readonly lookahead?: number;
  /** `needsCompaction` is true if less than this share of the room would be free. Defaults to 0.15. */
  readonly safetyMargin?: number;
}

export interface Forecast {
  /**
   * The tokens of the request now, before any compaction that is due. It is the provider's count if that will reach the
   * budget sooner.
   */
  readonly tokens: number;
  /** The thread's budget. */
  readonly budget: number;
  /** How many tokens each turn is expected to add. */
  readonly growthPerTurn: number;
  /** The tokens of the request after `lookahead` more turns, if nothing is cut. */
  readonly projectedTokens: number;
  /** How many more turns fit without a compaction. It is `Infinity` if the thread is not growing. */
  readonly turnsLeft: number;
  /** Whether the request is over the budget now, or `projectedTokens` is. */
  readonly willOverflow: boolean;
  /** Whether the request will overflow, or come within the safety margin. */
  readonly needsCompaction: boolean;
}

const OPTIONS = options({
  lookahead: count,
  safetyMargin: z.number(must("a share of the room, from 0 to 1")).min(0).max(1).optional(),
});

export function buildForecast(view: View, given: ForecastOptions = {}): Forecast {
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
 * Predicts when the next compaction will come, if the thread keeps growing as it did in its last ten turns. Returns the
 * growth per turn, the projected size and the number of turns left.
 *
 * @throws {ThreadfoldError} `invalid_config` for a wrong option or if the thread has no budget, or `cannot_fit` if no
 * request can meet the budget.
 *
 * @example
 * ```ts
 * import { openMemory } from "threadfold";
 * import { forecast } from "threadfold/insight";
 *
 * const memory = await openMemory();
 * const thread = await memory.createThread({ budget: 8000 });
 * for (let day = 1; day <= 30; day++)
 *   await thread.append([
 *     { role: "user", content: `What about day ${day}?` },
 *     { role: "assistant", content: `Day ${day} is planned.` },
 *   ]);
 * const { growthPerTurn, turnsLeft, willOverflow } = await forecast(thread);
 * console.log(growthPerTurn, turnsLeft, willOverflow);
 * ```
 * ```text
 * 20 369 false
 * ```
 */
export async function forecast(thread: AnyThread, given: ForecastOptions = {}): Promise<Forecast> {
  checkOptions(given, OPTIONS);
  return withView(thread, (view) => buildForecast(view, given), { needsBudget: true });
}
