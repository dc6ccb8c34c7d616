import { checkOptions, flag, options } from "../core/options.js";
import type { AnyThread } from "../threads/index.js";
import { findIssues, type Issue } from "./issues.js";
import { addPoints } from "./metrics.js";
import { takeReadings } from "./readings.js";
import { type View, withView } from "./view.js";

/** Each metric is from 0 to 1. */
export interface Quality {
  /** The share of the history's wording that is new. Higher is better. */
  readonly informationDensity: number;
  /** The share of the history that repeats another message in it. */
  readonly redundancyRatio: number;
  /** The share of the history that is over a day old, or superseded. */
  readonly staleness: number;
  /** The share of the recent, open errors that the model can still see. Higher is better. */
  readonly errorPreservationRate: number;
  /** The share of the history that is pinned or protected. */
  readonly protectedRatio: number;
  /** `"degraded"` with any warning among its issues, and `"poor"` with three, or an error. */
  readonly health: "good" | "degraded" | "poor";
  /** The fix for each issue, the most severe first. */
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

/** Measures the thread's context. With `record`, each metric is also added to `metricTrend` under its own name. */
export async function assessQuality(thread: AnyThread, given: { readonly record?: boolean } = {}): Promise<Quality> {
  checkOptions(given, OPTIONS);
  return withView(thread, async (view) => {
    const { quality } = await examine(view);
    const metrics = Object.fromEntries(METRICS.map((name) => [name, quality[name]]));
    if (given.record) await addPoints(thread, metrics, view.now);
    return quality;
  });
}
