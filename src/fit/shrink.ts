import { hasCode } from "../core/errors.js";
import type { Refusal } from "../formats/provider-errors.js";

/**
 * The smallest reduction of the budget after an overflow. A compaction cuts well below its budget, so each step about
 * halves the request.
 */
export const SHRINK = 0.8;

/** Where the provider gives both its count and its limit, the new budget is this share of what they imply. */
const MARGIN = 0.9;

/**
 * Returns the budgets to try after a request of `tokens` has overflowed: first what the provider's error implies, then
 * the smallest reduction.
 */
export function budgetsAfter({ inputTokens, limitTokens }: Refusal & { kind: "overflow" }, tokens: number): number[] {
  const implied = limitTokens ? (MARGIN * limitTokens) / (inputTokens || tokens) : SHRINK;
  return [...new Set([Math.min(implied, SHRINK), SHRINK])].map((share) => Math.floor(tokens * share));
}

/** Returns the result of `work`, or `undefined` if it throws `cannot_fit`. */
export async function unlessTooLarge<T>(work: () => Promise<T>): Promise<T | undefined> {
  try {
    return await work();
  } catch (error) {
    if (hasCode(error, "cannot_fit")) return undefined;
    throw error;
  }
}
