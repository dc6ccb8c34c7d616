import { checkOptions, flag, options } from "../core/options.js";
import type { AnyThread } from "../threads/index.js";
import { findIssues, type Issue } from "./issues.js";
import { addPoints } from "./metrics.js";
import { takeReadings } from "./readings.js";
import { type View, withView } from "./view.js";

export interface QualityOptions {
  /** Also records each of the five metrics under its own name, for `metricTrend`. Defaults to false. */
  readonly record?: boolean;
}

/**
 * The quality of a context. Each metric is from 0 to 1. "The history" is the context without the system prompt and
 * tools.
 */
export interface Quality {
  /** The share of the history's wording that is new. Higher is better. */
  readonly informationDensity: number;
  /** The share of the history that repeats another message in it. Lower is better. */
  readonly redundancyRatio: number;
  /** The share of the history that is over a day old, or has been superseded. Lower is better. */
  readonly staleness: number;
  /** The share of recent, unresolved errors that the model can still see. Higher is better. */
  readonly errorPreservationRate: number;
  /** The share of the history that is pinned or protected. */
  readonly protectedRatio: number;
  /** `"degraded"` if `detectIssues` finds a warning, and `"poor"` if it finds three warnings or an error. */
  readonly health: "good" | "degraded" | "poor";
  /** The suggested fix for each issue, the most severe first. */
  readonly recommendations: readonly string[];
}

export const METRICS = [
  "informationDensity",
  "redundancyRatio",
  "staleness",
  "errorPreservationRate",
  "protectedRatio",
] as const satisfies readonly (keyof Quality)[];

const OPTIONS = options({ record: flag });

const POOR_FROM_WARNINGS = 3;

function rateHealth(issues: readonly Issue[]): Quality["health"] {
  const warnings = issues.filter(({ severity }) => severity === "warning").length;
  if (warnings >= POOR_FROM_WARNINGS || issues.some(({ severity }) => severity === "error")) return "poor";
  return warnings > 0 ? "degraded" : "good";
}

export async function examine(view: View): Promise<{ quality: Quality; issues: Issue[] }> {
  const readings = await takeReadings(view);
  const issues = await findIssues(view, readings);
  const quality = {
    informationDensity: readings.density.value,
    redundancyRatio: readings.redundancy.value,
    staleness: readings.staleness.value,
    errorPreservationRate: readings.errors.value,
    protectedRatio: readings.protection.value,
    health: rateHealth(issues),
    recommendations: issues.map(({ suggestedFix }) => suggestedFix),
  };
  return { quality, issues };
}

/**
 * Measures the thread's context. Returns five metrics, an overall `health`, and recommendations.
 *
 * @throws {ThreadfoldError} `invalid_config` for a wrong option.
 *
 * @example
 * ```ts
 * import { openMemory } from "threadfold";
 * import { assessQuality } from "threadfold/insight";
 *
 * const memory = await openMemory();
 * const thread = await memory.createThread({ budget: 8000 });
 * await thread.append({ role: "user", content: "Where is order 7731?" });
 * const { health, redundancyRatio, recommendations } = await assessQuality(thread);
 * console.log(health, redundancyRatio, recommendations);
 * ```
 * ```text
 * good 0 []
 * ```
 */
export async function assessQuality(thread: AnyThread, given: QualityOptions = {}): Promise<Quality> {
  checkOptions(given, OPTIONS);
  return withView(thread, async (view) => {
    const { quality } = await examine(view);
    const metrics = Object.fromEntries(METRICS.map((name) => [name, quality[name]]));
    if (given.record) await addPoints(thread, metrics, view.now);
    return quality;
  });
}
