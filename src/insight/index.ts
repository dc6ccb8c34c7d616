export type { TokenBreakdown, ToolOutputTokens, ToolTokens } from "./breakdown.js";
export { type CleanUp, type CleanUpOptions, cleanUp } from "./clean-up.js";
export { type DuplicateGroup, type Duplicates, findDuplicates } from "./find-duplicates.js";
export { type Forecast, type ForecastOptions, forecast } from "./forecast.js";
export { type Inspection, inspect } from "./inspect.js";
export { detectIssues, type Issue, type Severity } from "./issues.js";
export {
  type MetricPoint,
  type MetricTrendOptions,
  metricTrend,
  type TrackMetricOptions,
  trackMetric,
} from "./metrics.js";
export { type MessageLine, type Overview, type OverviewOptions, overview, type SummaryLine } from "./overview.js";
export type { Missing } from "./past-view.js";
export { type Impact, predictImpact } from "./predict-impact.js";
export { assessQuality, type Quality, type QualityOptions } from "./quality.js";
export { type RequestAt, requestAt } from "./request-at.js";
export type { ContextState, MessageState } from "./states.js";
export type { CompactionEntry, CutEntry } from "./trail.js";
