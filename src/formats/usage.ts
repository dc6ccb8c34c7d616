import { numberOf } from "../core/json.js";
import { sum } from "../core/sum.js";

/**
 * The tokens that one model call used, with the same meaning for every provider. A figure that is not reported is 0.
 */
export interface Usage {
  /** The tokens of the whole prompt, including those read from the cache and written to it. */
  readonly inputTokens: number;
  /** How many of `inputTokens` were read from the provider's prompt cache. */
  readonly cacheReadTokens: number;
  /** How many of `inputTokens` were written to the provider's prompt cache. */
  readonly cacheWriteTokens: number;
  /** The tokens of the whole reply, including reasoning. */
  readonly outputTokens: number;
  /** How many of `outputTokens` were reasoning. */
  readonly reasoningTokens: number;
}

/** Reads a usage figure. Providers leave a figure out, or send `null`, when it is zero. */
export const reported = (value: unknown): number => numberOf(value) ?? 0;

export function totalOf(usages: readonly Usage[]): Usage {
  const total = (key: keyof Usage): number => sum(usages, (usage) => usage[key]);
  return {
    inputTokens: total("inputTokens"),
    cacheReadTokens: total("cacheReadTokens"),
    cacheWriteTokens: total("cacheWriteTokens"),
    outputTokens: total("outputTokens"),
    reasoningTokens: total("reasoningTokens"),
  };
}
