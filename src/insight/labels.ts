// How the command and the page name what they draw. The page bundles this file, so it imports only types.
import type { TokenBreakdown } from "./breakdown.js";
import type { METRICS } from "./quality.js";

export const KIND_LABELS: readonly (readonly [keyof TokenBreakdown["byKind"], string])[] = [
  ["system", "System prompt"],
  ["toolDefinitions", "Tool definitions"],
  ["digest", "Digest"],
  ["text", "User and assistant"],
  ["reasoning", "Reasoning"],
  ["calls", "Tool calls"],
  ["results", "Tool outputs"],
  ["media", "Media"],
  ["other", "Provider's items"],
];

export const METRIC_LABELS: readonly (readonly [(typeof METRICS)[number], string])[] = [
  ["informationDensity", "Information density"],
  ["redundancyRatio", "Redundancy"],
  ["staleness", "Staleness"],
  ["errorPreservationRate", "Errors preserved"],
  ["protectedRatio", "Protected"],
];
