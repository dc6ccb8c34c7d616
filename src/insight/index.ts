export { type CleanUp, type CleanUpOptions, cleanUp } from "./clean-up.js";
export { type Duplicates, findDuplicates } from "./find-duplicates.js";
export { type Forecast, type ForecastOptions, forecast } from "./forecast.js";
export { type Inspection, inspect } from "./inspect.js";
export { detectIssues, type Issue } from "./issues.js";
export { type MetricPoint, metricTrend, trackMetric } from "./metrics.js";
export { type Overview, overview } from "./overview.js";
export { type Impact, predictImpact } from "./predict-impact.js";
export { assessQuality, type Quality } from "./quality.js";
