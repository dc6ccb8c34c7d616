import { numberOf } from "../core/json.js";
import { sum } from "../core/sum.js";

/** What one model call used, in the same terms for every provider. */
export interface Usage {
  /** The whole prompt, cache reads and writes included. */
  readonly inputTokens: number;
  readonly cacheReadTokens: number;
  readonly cacheWriteTokens: number;
  /** The whole reply, reasoning included. */
  readonly outputTokens: number;
  readonly reasoningTokens: number;
}

/** Providers leave out a figure, or send `null`, where it is zero. */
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
