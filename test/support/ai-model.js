// The tests of the AI SDK also run on its older majors: see .ci/support/try-ai-sdk.js.
import manifest from "ai/package.json" with { type: "json" };

export const AI_MAJOR = Number.parseInt(manifest.version, 10);

/** One reply as a provider's package returns it. `input` is all of the input, and `cached` the part that was read. */
export function modelStep(content, { input, cached, finish = "stop" } = {}) {
  if (AI_MAJOR === 5)
    return { content, finishReason: finish, usage: { inputTokens: input, cachedInputTokens: cached }, warnings: [] };
  const usage = { inputTokens: { total: input, cacheRead: cached }, outputTokens: {} };
  return { content, finishReason: { unified: finish }, usage, warnings: [] };
}

/** A model of the installed major that returns `steps` in turn, and then the last again. `calls` is what it was given. */
export function scriptedModel(...steps) {
  const calls = [];
  return {
    specificationVersion: `v${AI_MAJOR - 3}`,
    provider: "scripted",
    modelId: "scripted-model",
    supportedUrls: { "*/*": [/.*/] },
    calls,
    doGenerate: async (options) => steps[calls.push(options) - 1] ?? steps.at(-1),
  };
}
