/**
 * Each is a file in contenders/, and the options for it. A peer has its guide's set-up first, and then some that did better
 * on some measure of the recorded sessions.
 */
export const BASELINE = { name: "Sliding window (baseline)", file: "window.js" };
export const FIT = { name: "threadfold fit", file: "threadfold-fit.js" };
export const THREAD = { name: "threadfold thread", file: "threadfold-thread.js" };

export const fitWithPolicy = (policy) => ({ ...FIT, name: `${FIT.name} ${JSON.stringify(policy)}`, setUp: { policy } });

export const CONTENDERS = [
  BASELINE,
  FIT,
  THREAD,
  { name: "LangChain, from a user message", file: "langchain.js", setUp: { startOn: "human" } },
  { name: "LangChain, from any exchange", file: "langchain.js", setUp: { startOn: ["human", "ai"] } },
  { name: "AI SDK, prune", file: "ai-sdk.js", setUp: { keepLast: 3 } },
  { name: "AI SDK, prune and split", file: "ai-sdk.js", setUp: { keepLast: 3, splitTo: 0.5 } },
  { name: "AI SDK, prune less and split", file: "ai-sdk.js", setUp: { keepLast: 20, splitTo: 0.75 } },
  { name: "AI SDK, prune and split to fit", file: "ai-sdk.js", setUp: { keepLast: 3, splitTo: 1 } },
  { name: "Mastra, best-fit", file: "mastra-prompt.js", setUp: { trimMode: "best-fit", share: 0.95 } },
  { name: "Mastra, memory-only", file: "mastra-memory.js" },
  { name: "Strands, 40 messages", file: "strands.js", setUp: { config: {} } },
  { name: "Strands, on overflow only", file: "strands.js", setUp: { config: { windowSize: Number.MAX_SAFE_INTEGER } } },
];
