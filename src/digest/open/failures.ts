import { isErrorLine, mayBeErrorLine } from "../../clip/lines.js";
import { head } from "../../core/text.js";
import { bareCommand } from "../../tools/activity.js";
import { mayBeAction } from "../../tools/effects.js";
import { type Output, wasNotRun } from "../../tools/outputs.js";
import { cleanOutput } from "../clean-output.js";
import { safeName, shortLine, toolQuote } from "../frame.js";
import type { Run } from "../runs.js";

/** A command or an action that failed, and has not been seen to succeed since. */
export interface Failure {
  readonly handle: string;
  readonly seq: number;
  /** The command, or the tool's name. */
  readonly command: string;
  /** The line of its output that best says why, in quotation marks. */
  readonly error: string;
  /**
   * The position at which it stops being listed. Absent for a test or an action, which stays listed until a retry
   * succeeds.
   */
  readonly staleAt?: number;
}

const MAX_FAILURES = 5;
const COMMAND_CHARS = 120;
const ERROR_CHARS = 140;

/** After this many tokens, a failed command is assumed to have been fixed by running a different one. */
export const FAILURE_LIFE_TOKENS = 60_000;

/** The program and its subcommand: `go test`, `npm run check`, `python repro.py`. */
function programName(command: string): string {
  const words = command.split(" ").filter((word) => !word.startsWith("-"));
  return words.slice(0, words[1] === "run" ? 3 : 2).join(" ");
}

const splitCommand = (command: string): string[] => head(command, 2000).split(/&&|;|\n/);

/** The program and subcommand of each step of a command. A failure is identified by the first. */
export const listPrograms = (command: string): string[] =>
  splitCommand(command).map((step) => programName(bareCommand(step)));

/**
 * Treats a call of a tool that changes something as if it were a command. Its first argument usually says what it acts
 * on.
 */
export function actionAsRun({ call, activity, handle, text, failed }: Output, seq: number): Run[] {
  if (!call || activity.kind !== "lookup" || !mayBeAction(call) || wasNotRun(text)) return [];
  const command = `${safeName(call.name)} ${shortLine(activity.notes[0] ?? "", 40).replace(/[&;]/g, "")}`.trim();
  return [{ seq, handle, command, text, failed, isAction: true }];
}

const RUNS_TESTS = /^(?:\S{1,40} ){0,3}?(?:\w{0,6}test|jest|mocha|rspec)\S{0,40}/;

/** The test runner, and the files or names that it was told to run. No targets means all tests. */
function parseTestRun(step: string): { runner: string; targets: string[] } | undefined {
  const [bare = ""] = bareCommand(step).split(/ 2?>|\|/, 1);
  const runner = RUNS_TESTS.exec(bare)?.[0];
  const targets = bare
    .slice(runner?.length)
    .split(" ")
    .filter((word) => !/^(?:-.*|\.(?:\/\.{0,3})?|\d{0,9})$/.test(word));
  return runner === undefined ? undefined : { runner, targets };
}

/** Whether `step` is a retry of the command that `failed`. Running other tests is not a retry. */
function retries(step: string, failed: string): boolean {
  const [now, before] = [parseTestRun(step), parseTestRun(failed)];
  if (!now || !before) return programName(bareCommand(step)) === programName(failed);
  const covers = (target: string): boolean =>
    before.targets.some((old) => old.startsWith(target.replace(/\.{3}$/, "")));
  return (
    now.runner === before.runner &&
    (now.targets.length === 0 || before.targets.length === 0 || now.targets.some(covers))
  );
}

export function updateFailures(failures: readonly Failure[], run: Run, position: number): readonly Failure[] {
  if (failures.length === 0 && !run.failed) return failures;
  const steps = splitCommand(run.command);
  const others = failures.filter((failure) => !steps.some((step) => retries(step, failure.command)));
  if (!run.failed) return others;
  const lines = cleanOutput(run.text)
    .split("\n")
    .filter((line) => line.trim() !== "" && !/^(Traceback|Exit code|Command exited)/.test(line));
  const error = toolQuote(lines.find(isErrorLine) ?? lines.find(mayBeErrorLine) ?? lines.at(-1) ?? "", ERROR_CHARS);
  const command = shortLine(bareCommand(run.command), COMMAND_CHARS);
  const staleAt = run.isAction || parseTestRun(command) ? undefined : position + FAILURE_LIFE_TOKENS;
  return [...others, { handle: run.handle, seq: run.seq, command, error, staleAt }].slice(-MAX_FAILURES);
}

export const failureLine = ({ handle, command, error }: Failure): string => `${handle} failed: ${command} → ${error}`;

/**
 * Whether a digest lists the output `handle` as a failure. Only failure lines have both a result's handle and an arrow.
 */
export const listsFailure = (digest: string, handle: string): boolean =>
  digest.split("\n").some((line) => line.startsWith(`${handle} `) && line.includes(" → "));
