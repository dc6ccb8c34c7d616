// `fit` plans every cut again from the start, so a room that differs by one token can move all the cuts and break the
// cache. A prompt that contains a clock or an id differs by a few tokens on each request. So the planner gets a steady
// room: one that is rounded down in a way that ignores such differences.
import { textOf } from "../core/message.js";
import { oncePer } from "../core/once.js";
import { sum } from "../core/sum.js";
import type { Meter } from "../tokens/meter.js";
import type { RepairedHistory } from "./repair-history.js";
import type { Decisions } from "./state.js";

/** Numbers, and runs of hexadecimal digits. */
const VARIABLE = /[\da-f]{4,}|\d+/gi;

/** The room is rounded to a step of between 1/512 and 1/256 of the budget. */
const STEPS_IN_BUDGET = 256;
/** The steady room is used only if it is over this share of the real one, so that a tiny room loses nothing. */
const MIN_STEADY_SHARE = 0.8;

const lastPrompt = oncePer((_: Meter) => ({ text: "", difference: 0 }));

/** How many more tokens `text` would have if every number in it were written as `0000`. */
function countDifference(text: string, meter: Meter): number {
  const last = lastPrompt(meter);
  if (last.text !== text)
    Object.assign(last, { text, difference: meter.text(text.replace(VARIABLE, "0000")) - meter.text(text) });
  return last.difference;
}

/** At most `budget - fixedTokens`, and the same after a small change in `prompt`, which is part of those tokens. */
function findSteadyRoom(budget: number, fixedTokens: number, prompt: readonly string[], meter: Meter): number {
  if (sum(prompt, (text) => text.length) === 0) return budget - fixedTokens;
  const step = 2 ** Math.floor(Math.log2(Math.max(1, budget / STEPS_IN_BUDGET)));
  const roundUp = (tokens: number): number => Math.ceil(tokens / step) * step;
  const steady = roundUp(fixedTokens + countDifference(prompt.join("\n"), meter)) + step;
  const actual = roundUp(fixedTokens);
  // In a prompt that is full of numbers, the steady count is far from the real one, so the real one is used.
  return budget - (steady >= actual && steady <= actual + 4 * step ? steady : actual);
}

interface RoomInputs {
  readonly budget: number;
  /** The tokens of the system prompt and tools. */
  readonly fixedTokens: number;
  /** The part of the system prompt that is in the body. */
  readonly system: readonly string[];
  readonly repaired: RepairedHistory;
  readonly decisions: Decisions | undefined;
  readonly meter: Meter;
}

/** The room that the planner gets: the steady room if the history needs cuts, and otherwise the whole room. */
export function chooseRoom({ budget, fixedTokens, system, repaired, decisions, meter }: RoomInputs): number {
  const room = budget - fixedTokens;
  // A history with recorded cuts is not counted, because it may contain placeholders for large values.
  const hasCuts = decisions?.checkpoint !== undefined || Boolean(decisions?.clips?.size);
  if (!hasCuts && sum(repaired.exchanges, ({ messages }) => sum(messages, meter.message)) <= room) return room;

  const prompt = [...system, ...repaired.prompt.map(({ parts }) => textOf(parts))];
  const steadyRoom = findSteadyRoom(budget, fixedTokens, prompt, meter);
  return steadyRoom > room * MIN_STEADY_SHARE ? steadyRoom : room;
}
