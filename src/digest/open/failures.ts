import { isErrorLine, mayBeErrorLine } from "../../clip/lines.js";
import { head } from "../../core/text.js";
import { bareCommand } from "../../tools/activity.js";
import { mayBeAction } from "../../tools/effects.js";
import type { Output } from "../../tools/outputs.js";
import { shortLine, toolQuote } from "../frame.js";
import { safeName } from "../notes/utterances.js";
import { cleanOutput, type Run } from "../sources.js";

/** A command or an action that failed, and has not been seen to pass since. */
export interface Failure {
  readonly handle: string;
  readonly seq: number;
  /** The command, or the tool's name. */
  readonly command: string;
  /** The line of its output that best says why, in quotation marks. */
  readonly error: string;
  readonly position: number;
}

const MAX_FAILURES = 5;
const COMMAND_CHARS = 120;
const ERROR_CHARS = 140;

/** A command is often fixed by running a different one. After this many tokens, that is the likelier story. */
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

/** A call of a tool that acts, as if it were a command. */
export const asRun = ({ call, activity, handle, text, failed }: Output, seq: number): Run[] =>
  call && activity.kind === "lookup" && mayBeAction(call)
    ? [{ seq, handle, command: safeName(call.name), text, failed }]
    : [];

export function updateFailures(failures: readonly Failure[], run: Run, position: number): readonly Failure[] {
  if (failures.length === 0 && !run.failed) return failures;
  const jobs = jobsOf(run.command);
  const others = failures.filter((failure) => !jobs.includes(jobOf(failure.command)));
  if (!run.failed) return others;
  const lines = cleanOutput(run.text)
    .split("\n")
    .filter((line) => line.trim() !== "" && !/^(Traceback|Exit code|Command exited)/.test(line));
  const error = toolQuote(lines.find(isErrorLine) ?? lines.find(mayBeErrorLine) ?? lines.at(-1) ?? "", ERROR_CHARS);
  const command = shortLine(bareCommand(run.command), COMMAND_CHARS);
  return [...others, { handle: run.handle, seq: run.seq, command, error, position }].slice(-MAX_FAILURES);
}

export const failureLine = ({ handle, command, error }: Failure): string => `${handle} failed: ${command} → ${error}`;

/** Whether a digest lists the output `handle` among its failures. Only those lines have a result's handle and an arrow. */
export const listsFailure = (digest: string, handle: string): boolean =>
  digest.split("\n").some((line) => line.startsWith(`${handle} `) && line.includes(" → "));
