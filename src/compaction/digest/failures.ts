import { isErrorLine, mayBeErrorLine } from "../../clip/lines.js";
import { abbreviate, head, oneLine } from "../../core/text.js";
import { bareCommand } from "../../tools/activity.js";
import type { Source } from "./sources.js";

/** A command that failed, and has not been seen to pass since. */
export interface Failure {
  readonly handle: string;
  readonly command: string;
  /** The line of its output that best says why. */
  readonly error: string;
  readonly position: number;
}

const MAX_FAILURES = 5;
const COMMAND_CHARS = 120;
const ERROR_CHARS = 140;

/** A command is often mended by running a different one. After this many tokens, that is the likelier story. */
export const FAILURE_LIFE_TOKENS = 60_000;

/** The program and its subcommand: `go test`, `npm run check`, `python repro.py`. */
function jobOf(command: string): string {
  const words = command.split(" ").filter((word) => !word.startsWith("-"));
  return words.slice(0, words[1] === "run" ? 3 : 2).join(" ");
}

/** The job of each of its steps. A failure is told by the first. */
export const jobsOf = (command: string): string[] =>
  head(command, 2000)
    .split(/&&|;|\n/)
    .map((step) => jobOf(bareCommand(step)));

export function noteRun(
  failures: readonly Failure[],
  { run, handle, text }: Source,
  position: number,
): readonly Failure[] {
  if (!run) return failures;
  const command = abbreviate(oneLine(head(bareCommand(run.command), 4 * COMMAND_CHARS)), COMMAND_CHARS);
  const jobs = jobsOf(run.command);
  const others = failures.filter((failure) => !jobs.includes(jobOf(failure.command)));
  if (!run.failed) return others;
  const lines = text
    .split("\n")
    .filter((line) => line.trim() !== "" && !/^(Traceback|Exit code|Command exited)/.test(line));
  const error = lines.find(isErrorLine) ?? lines.find(mayBeErrorLine) ?? lines.at(-1) ?? "";
  return [...others, { handle, command, error: abbreviate(oneLine(head(error, 1000)), ERROR_CHARS), position }].slice(
    -MAX_FAILURES,
  );
}
