// The request in hand is not always the user's last message, which may only be "yes" or "continue".

import { head } from "../../core/text.js";
import { cuesIn } from "../../search/cues.js";
import type { CountText } from "../../tokens/tokenizer.js";
import type { Request } from "./note.js";

/** So few tokens set no task by themselves, in any language. */
const NUDGE_TOKENS = 6;

/** A harness's "Continue with your task, and do not stop until…" is no longer than this. */
const NUDGE_CHARS = 400;

/** People say yes or no first. */
const ASSENT_CHARS = 16;

/** A nudge that is not recognised passes for a task, so the tasks before the latest are kept too. */
const MAX_TASKS = 3;
const MAX_NUDGES = 6;

/** Whether it says first of all to go on, so that the turn before it has not ended. */
export const resumes = (text: string): boolean =>
  text.length <= NUDGE_CHARS && cuesIn(head(text, 2 * ASSENT_CHARS))("resume");

export const agrees = (text: string): boolean => cuesIn(head(text, ASSENT_CHARS))("assent");

export const isNudge = (text: string, count: CountText): boolean =>
  count(head(text, NUDGE_CHARS)) <= NUDGE_TOKENS || (text.length <= NUDGE_CHARS && cuesIn(text)("resume"));

/** "Perfect, ship it" agrees without a word of assent, and so does a few words' answer in any language. */
export const agreesTo = (text: string, wasAsked: boolean, count: CountText): boolean =>
  agrees(text) || (wasAsked && text !== "" && count(head(text, NUDGE_CHARS)) <= 2 * NUDGE_TOKENS);

/** Of a long run of nudges, the first is the likeliest to have agreed to a plan, so the second goes. */
export function withRequest(requests: readonly Request[], request: Request): Request[] {
  const all = [...requests, request];
  const tasks = [...all.keys()].filter((at) => !all[at]?.isNudge);
  const latest = tasks.at(-1) ?? 0;
  const kept = all.length - 1 - latest > MAX_NUDGES ? all.toSpliced(latest + 2, 1) : all;
  return kept.slice(tasks.at(-MAX_TASKS) ?? 0);
}

/** The ids of the latest task and then of the nudges after it, and apart those of the tasks before. Each newest first. */
export function inHand(requests: readonly Request[]): { current: number[]; earlier: number[] } {
  const latest = Math.max(
    0,
    requests.findLastIndex(({ isNudge }) => !isNudge),
  );
  const [task, ...nudges] = requests.slice(latest);
  const before = requests.slice(0, latest).filter(({ isNudge }) => !isNudge);
  return {
    current: [...(task ? [task] : []), ...nudges.reverse()].flatMap(({ ids }) => ids),
    earlier: before.reverse().flatMap(({ ids }) => ids),
  };
}
