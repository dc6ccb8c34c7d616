import { type JsonObject, numberOf, objectOf } from "../../core/json.js";
import { reported, type Usage } from "../usage.js";

/** Reads the SDK's usage. It also reads threadfold's own `Usage`, which has the same names with no nesting. */
export function readUsage(raw: JsonObject): Usage | undefined {
  if (typeof raw.inputTokens !== "number") return undefined;
  const input = objectOf(raw.inputTokenDetails);
  return {
    inputTokens: raw.inputTokens,
    cacheReadTokens: reported(input.cacheReadTokens ?? raw.cachedInputTokens ?? raw.cacheReadTokens),
    cacheWriteTokens: reported(input.cacheWriteTokens ?? raw.cacheWriteTokens),
    outputTokens: reported(raw.outputTokens),
    reasoningTokens: reported(objectOf(raw.outputTokenDetails).reasoningTokens ?? raw.reasoningTokens),
  };
}

/**
 * The usage of one step, with all of its input. In version 5, the packages for Anthropic and Bedrock leave the cache out
 * of `inputTokens`, and report what was written to it in their metadata.
 */
export function readStepUsage({ usage, providerMetadata }: JsonObject): JsonObject {
  const counts = objectOf(usage);
  const { anthropic, bedrock } = objectOf(providerMetadata);
  if (!(anthropic ?? bedrock) || counts.inputTokenDetails || typeof counts.inputTokens !== "number") return counts;
  const written =
    objectOf(anthropic).cacheCreationInputTokens ?? objectOf(objectOf(bedrock).usage).cacheWriteInputTokens;
  const cacheWriteTokens = numberOf(written) ?? 0;
  const inputTokens = counts.inputTokens + (numberOf(counts.cachedInputTokens) ?? 0) + cacheWriteTokens;
  return { ...counts, inputTokens, cacheWriteTokens };
}
