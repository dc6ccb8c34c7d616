import { isErrorLine, mayBeErrorLine } from "../../clip/lines.js";
import { head } from "../../core/text.js";
import { bareCommand } from "../../tools/activity.js";
import { mayBeAction } from "../../tools/effects.js";
import { type Output, wasNotRun } from "../../tools/outputs.js";
import { safeName, shortLine, toolQuote } from "../frame.js";
import { cleanOutput, type Run } from "../sources.js";

/** A command or an action that failed, and has not been seen to pass since. */
export interface Failure {
  readonly handle: string;
  readonly seq: number;
  /** The command, or the tool's name. */
  readonly command: string;
  /** The line of its output that best says why, in quotation marks. */
  readonly error: string;
  /** The position at which it is no longer listed. Absent for a test or an action, which only a retry puts right. */
  readonly staleAt?: number;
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

const stepsOf = (command: string): string[] => head(command, 2000).split(/&&|;|\n/);

/** The job of each of its steps. A failure is told by the first. */
export const jobsOf = (command: string): string[] => stepsOf(command).map((step) => jobOf(bareCommand(step)));

/** A call of a tool that acts, as if it were a command. Its first argument usually says what it acts on. */
export function asRun({ call, activity, handle, text, failed }: Output, seq: number): Run[] {
  if (!call || activity.kind !== "lookup" || !mayBeAction(call) || wasNotRun(text)) return [];
  const command = `${safeName(call.name)} ${shortLine(activity.notes[0] ?? "", 40).replace(/[&;]/g, "")}`.trim();
  return [{ seq, handle, command, text, failed, isAction: true }];
}

const RUNS_TESTS = /^(?:\S{1,40} ){0,3}?(?:\w{0,6}test|jest|mocha|rspec)\S{0,40}/;

/** A test runner, and the files or names that it was told to run. With none, it runs them all. */
function testRunOf(step: string): { runner: string; targets: string[] } | undefined {
  const [bare = ""] = bareCommand(step).split(/ 2?>|\|/, 1);
  const runner = RUNS_TESTS.exec(bare)?.[0];
  const targets = bare
    .slice(runner?.length)
    .split(" ")
    .filter((word) => !/^(?:-.*|\.(?:\/\.{0,3})?|\d{0,9})$/.test(word));
  return runner === undefined ? undefined : { runner, targets };
}

/** Whether running `step` tries again what `failed` did. Passing other tests says nothing of those that failed. */
function retries(step: string, failed: string): boolean {
  const [now, before] = [testRunOf(step), testRunOf(failed)];
  if (!now || !before) return jobOf(bareCommand(step)) === jobOf(failed);
  const covers = (target: string): boolean =>
    before.targets.some((old) => old.startsWith(target.replace(/\.{3}$/, "")));
  return (
    now.runner === before.runner &&
    (now.targets.length === 0 || before.targets.length === 0 || now.targets.some(covers))
  );
}

export function updateFailures(failures: readonly Failure[], run: Run, position: number): readonly Failure[] {
  if (failures.length === 0 && !run.failed) return failures;
  const steps = stepsOf(run.command);
  const others = failures.filter((failure) => !steps.some((step) => retries(step, failure.command)));
  if (!run.failed) return others;
  const lines = cleanOutput(run.text)
    .split("\n")
    .filter((line) => line.trim() !== "" && !/^(Traceback|Exit code|Command exited)/.test(line));
  const error = toolQuote(lines.find(isErrorLine) ?? lines.find(mayBeErrorLine) ?? lines.at(-1) ?? "", ERROR_CHARS);
  const command = shortLine(bareCommand(run.command), COMMAND_CHARS);
  const staleAt = run.isAction || testRunOf(command) ? undefined : position + FAILURE_LIFE_TOKENS;
  return [...others, { handle: run.handle, seq: run.seq, command, error, staleAt }].slice(-MAX_FAILURES);
}

export const failureLine = ({ handle, command, error }: Failure): string => `${handle} failed: ${command} → ${error}`;

/** Whether a digest lists the output `handle` among its failures. Only those lines have a result's handle and an arrow. */
export const listsFailure = (digest: string, handle: string): boolean =>
  digest.split("\n").some((line) => line.startsWith(`${handle} `) && line.includes(" → "));
