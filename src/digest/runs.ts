import { textOf } from "../core/message.js";
import { shellActivity } from "../tools/activity.js";
import { looksFailed, wasNotRun } from "../tools/outputs.js";
import type { DigestExchange } from "./input.js";
import { isTyped } from "./user-text.js";

/** A shell command that was run. */
export interface Run {
  /** The first seq of its exchange. */
  readonly seq: number;
  /** The handle of its output. */
  readonly handle: string;
  readonly command: string;
  readonly text: string;
  readonly failed: boolean;
  /** Whether it is really a tool call that is being treated as a command. */
  readonly isAction?: boolean;
}

export function runsIn({ messages, outputs, answers }: DigestExchange): Run[] {
  const [first] = messages;
  if (!first) return [];
  const { seq, parts } = first;
  if (answers !== undefined) {
    const [text, activity] = [textOf(parts), shellActivity(answers)];
    const wasRun = activity.kind === "command" && !isTyped(first, answers);
    return wasRun ? [{ seq, handle: `#${seq}`, command: answers, text, failed: looksFailed(text, activity) }] : [];
  }
  return outputs.flatMap(({ handle, text, failed, activity: { kind, command } }) =>
    command !== undefined && kind === "command" && !wasNotRun(text) ? { seq, handle, command, text, failed } : [],
  );
}
