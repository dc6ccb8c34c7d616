// How the command and the page name what they draw. The page bundles this file, so it imports only types.
import type { TokenBreakdown } from "./breakdown.js";
import type { METRICS } from "./quality.js";

export const KIND_LABELS: readonly (readonly [keyof TokenBreakdown["byKind"], string])[] = [
  ["system", "System prompt"],
  ["toolDefinitions", "Tool definitions"],
  ["digest", "Digest and recall"],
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

/** What each metric measures, and what to do about a bad value. */
export const METRIC_NOTES: Readonly<Record<(typeof METRICS)[number], { meaning: string; advice: string }>> = {
  informationDensity: {
    meaning: "How much of the wording in the context is new. Higher is better.",
    advice: "Under 30%, clip long logs with policy.maxToolOutputTokens, or run threadfold compact.",
  },
  redundancyRatio: {
    meaning: "How much of the context repeats another message in it. Lower is better.",
    advice: "Over 15%, prune the copies with threadfold cleanup --execute.",
  },
  staleness: {
    meaning: "How much is over a day old, or is a file that was since read again or rewritten. Lower is better.",
    advice: "Over 30%, cut it with threadfold cleanup --execute.",
  },
  errorPreservationRate: {
    meaning: "How many of the recent, unresolved errors the model can still see. Higher is better.",
    advice: "Under 100%, pin the errors that matter, or give the model the recall tool.",
  },
  protectedRatio: {
    meaning: "How much is pinned or protected, so that no compaction may cut it.",
    advice: "Over 80%, pin fewer messages or raise the budget.",
  },
};
