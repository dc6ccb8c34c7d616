// Tracks the current request. It is not always the user's last message, which may be a nudge such as "yes" or
// "continue".

import { head } from "../../core/text.js";
import { cuesIn } from "../../search/cues.js";
import type { CountText } from "../../tokens/tokenizer.js";
import type { UserRequest } from "./note.js";

/** A message with this few tokens cannot set a task by itself, in any language. */
const NUDGE_TOKENS = 6;

/** A harness's "Continue with your task, and do not stop until…" is no longer than this. */
const NUDGE_CHARS = 400;

/** Only this much of a message is searched for agreement, because people say yes or no first. */
const ASSENT_CHARS = 16;

/** An unrecognised nudge looks like a task, so a few tasks before the latest are kept too. */
const MAX_TASKS = 3;
const MAX_NUDGES = 6;

/** Whether the text starts by saying to continue, which means that the previous turn has not ended. */
export const resumes = (text: string): boolean =>
  text.length <= NUDGE_CHARS && cuesIn(head(text, 2 * ASSENT_CHARS))("resume");

export const agrees = (text: string): boolean => cuesIn(head(text, ASSENT_CHARS))("assent");

export const isNudge = (text: string, count: CountText): boolean =>
  count(head(text, NUDGE_CHARS)) <= NUDGE_TOKENS || (text.length <= NUDGE_CHARS && cuesIn(text)("resume"));

/** Whether the text agrees to a proposal. Any very short answer to a question counts, such as "Perfect, ship it". */
export const agreesTo = (text: string, wasAsked: boolean, count: CountText): boolean =>
  agrees(text) || (wasAsked && text !== "" && count(head(text, NUDGE_CHARS)) <= 2 * NUDGE_TOKENS);

/**
 * Adds a request to the list. In a long run of nudges the second is dropped, because the first most likely agreed to a
 * plan.
 */
export function withRequest(requests: readonly UserRequest[], request: UserRequest): UserRequest[] {
  const all = [...requests, request];
  const tasks = [...all.keys()].filter((at) => !all[at]?.isNudge);
  const latest = tasks.at(-1) ?? 0;
  const kept = all.length - 1 - latest > MAX_NUDGES ? all.toSpliced(latest + 2, 1) : all;
  return kept.slice(tasks.at(-MAX_TASKS) ?? 0);
}

/**
 * Returns note ids. `current` has the latest task and then its nudges, newest first. `earlier` has the tasks before it,
 * newest first.
 */
export function splitCurrentRequest(requests: readonly UserRequest[]): { current: number[]; earlier: number[] } {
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
