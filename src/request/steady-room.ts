// `fit` plans every cut again from the start, so a room that differs by one token can move all the cuts and break the
// cache. A prompt that contains a clock or an id differs by a few tokens on each request. So the planner gets a steady
// room: one that is rounded down in a way that ignores such differences.
import { oncePer } from "../core/once.js";
import { sum } from "../core/sum.js";
import type { Meter } from "../tokens/meter.js";

/** Numbers, and runs of hexadecimal digits. */
const VARIABLE = /[\da-f]{4,}|\d+/gi;

/** The room is rounded to a step of between 1/512 and 1/256 of the budget. */
const STEPS_IN_BUDGET = 256;

const lastPrompt = oncePer((_: Meter) => ({ text: "", difference: 0 }));

/** How many more tokens `text` would have if every number in it were written as `0000`. */
function countDifference(text: string, meter: Meter): number {
  const last = lastPrompt(meter);
  if (last.text !== text)
    Object.assign(last, { text, difference: meter.text(text.replace(VARIABLE, "0000")) - meter.text(text) });
  return last.difference;
}

/** At most `budget - fixedTokens`, and the same after a small change in `prompt`, which is part of those tokens. */
export function findSteadyRoom(budget: number, fixedTokens: number, prompt: readonly string[], meter: Meter): number {
  if (sum(prompt, (text) => text.length) === 0) return budget - fixedTokens;
  const step = 2 ** Math.floor(Math.log2(Math.max(1, budget / STEPS_IN_BUDGET)));
  const roundUp = (tokens: number): number => Math.ceil(tokens / step) * step;
  const steady = roundUp(fixedTokens + countDifference(prompt.join("\n"), meter)) + step;
  const actual = roundUp(fixedTokens);
  // In a prompt that is full of numbers, the steady count is far from the real one, so the real one is used.
  return budget - (steady >= actual && steady <= actual + 4 * step ? steady : actual);
}
