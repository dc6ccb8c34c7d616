import { countTokens } from "gpt-tokenizer/encoding/o200k_base";

const AS_TEXT = { disallowedSpecial: new Set() };

export async function time(work) {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

/** The median of `runs` timings, after one that warms the code up. `prepare` makes each run's input, untimed. */
export async function median(runs, work, prepare = () => undefined) {
  const times = [];
  for (let run = 0; run <= runs; run++) {
    const input = prepare(run);
    times.push(await time(() => work(input)));
  }
  return times.slice(1).sort((a, b) => a - b)[runs >> 1];
}

/** The unit: the time to tokenize each message once, with the tokenizer's own cache warm. */
export function tokenizeOnce(messages) {
  const texts = messages.flatMap(({ content, tool_calls = [] }) => [
    Array.isArray(content) ? content.map((part) => part.text ?? "").join("\n") : (content ?? ""),
    ...tool_calls.map((call) => call.function.arguments),
  ]);
  return median(5, () => {
    for (const text of texts) countTokens(text, AS_TEXT);
  });
}

/** Prints a measurement beside its target, and fails the run if it is over. */
export function report(label, value, target, detail = "") {
  const holds = value <= target;
  console.log(`${holds ? "ok  " : "MISS"} ${label}: ${value.toFixed(1)} (target ${target})${detail && `; ${detail}`}`);
  if (!holds) process.exitCode = 1;
}
