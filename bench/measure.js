import { countTokens } from "gpt-tokenizer/encoding/o200k_base";

const AS_TEXT = { disallowedSpecial: new Set() };

export async function time(work) {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

/** The unit: the time to tokenize each message once, with the tokenizer's own cache warm. */
function tokenizeOnce(messages) {
  const texts = messages.flatMap(({ content, tool_calls = [] }) => [
    Array.isArray(content) ? content.map((part) => part.text ?? "").join("\n") : (content ?? ""),
    ...tool_calls.map((call) => call.function.arguments),
  ]);
  return time(() => {
    for (const text of texts) countTokens(text, AS_TEXT);
  });
}

export const sum = (values) => values.reduce((total, value) => total + value, 0);

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

const RUNS = 5;
let histories = 0;

/**
 * Times `work` and the unit by turns, so that both meet the same load, and gives their medians after a warm-up.
 * Each run's history opens with a message that no earlier one had, so that nothing remembered can help it.
 */
export async function inUnits(messages, work) {
  const [times, units] = [[], []];
  for (let run = 0; run <= RUNS; run++) {
    units.push(await tokenizeOnce(messages));
    times.push(await time(() => work([{ role: "system", content: `History ${histories++}.` }, ...messages])));
  }
  const [ms, unitMs] = [times, units].map((values) => median(values.slice(1)));
  return { ms, unitMs, units: ms / unitMs };
}

/** Prints a measurement beside its target, and fails the run if it is over. */
export function report(label, value, target, detail = "") {
  const holds = value <= target;
  console.log(`${holds ? "ok  " : "MISS"} ${label}: ${value.toFixed(1)} (target ${target})${detail && `; ${detail}`}`);
  if (!holds) process.exitCode = 1;
}
