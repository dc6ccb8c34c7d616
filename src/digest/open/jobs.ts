import { stringsIn } from "../../core/json.js";
import { head, tail } from "../../core/text.js";
import { bareCommand } from "../../tools/activity.js";
import { mayBeAction } from "../../tools/effects.js";
import { readArguments } from "../../tools/inner-calls.js";
import type { Output } from "../../tools/outputs.js";
import { safeName, shortLine } from "../frame.js";

/** Work that was started in the background, and has not been seen to succeed. */
export interface Job {
  readonly seq: number;
  /** The id that the tool gave the job, if any. */
  readonly id?: string;
  readonly what: string;
  /**
   * The call did not ask to run in the background: the harness just stopped waiting. Such a command soon ends, often
   * unreported.
   */
  readonly isSlowCommand: boolean;
  readonly hasFailed: boolean;
}

const MAX_JOBS = 5;
const WHAT_CHARS = 120;

/** How much of each end of an output is searched for a job's status. */
const STATUS_CHARS = 500;

const BACKGROUND_KEY = /background|detach|^async$/i;
const BACKGROUND_COMMAND = /^nohup |[^&]& {0,3}$/;
export const LEFT_RUNNING = /^(?:process|command) (?:is )?(?:still )?running\b/im;
const RUNNING = /\b(running|background|queued|started|launched|in.progress)\b/i;
const STILL_RUNNING = /\b(?:(?:status|state)\W{1,4}|process |still )(?:running|queued|pending|in.progress)\b/i;
const ENDED =
  /\b(exited|exit.code|completed?|finished|success(ful)?|succeeded|failed|killed|stopped|terminated|cancell?ed|done)\b/i;
const FAILED = /\b(?:status|state)\W{1,4}(?:failed|error)|exit.code\W{1,4}[1-9]/i;
const STOPS = /kill|stop|cancel|terminate|abort/i;
const ID =
  /(?:\b(?:pid|id)|_id|[a-z]Id|\bjob|\bsession)\b(?:["']?[:=]["' ]{0,3}|[ #]{1,2}(?=[\w-]{0,60}\d))([\w-]{1,60})/gi;

/** The first id after a word such as "running", or else the first id in the text. */
function idIn(status: string): string | undefined {
  const ids = [...status.matchAll(ID)];
  const from = status.search(RUNNING);
  return (ids.find(({ index }) => index > from) ?? ids[0])?.[1];
}

const isNamedIn = (text: string, { id }: Job): boolean =>
  id !== undefined &&
  head(text, 4 * STATUS_CHARS)
    .split(/[^\w-]/)
    .includes(id);

/** Applies a `report` to the jobs that `subject` names. */
export function withReport(jobs: readonly Job[], subject: string, report: string): readonly Job[] {
  const status = `${head(report, STATUS_CHARS)}\n${tail(report, STATUS_CHARS)}`;
  if (jobs.length === 0 || !ENDED.test(status) || STILL_RUNNING.test(head(report, STATUS_CHARS))) return jobs;
  return jobs.flatMap((job) => {
    if (!isNamedIn(subject, job)) return job;
    return FAILED.test(status) && !job.isSlowCommand ? { ...job, hasFailed: true } : [];
  });
}

/** The jobs that are still open after `output`, whose call was made in the message `seq`. */
export function updateJobs(jobs: readonly Job[], output: Output, seq: number): readonly Job[] {
  const { call, text, failed, activity, result } = output;
  const { kind, command } = activity;
  if (!call || (kind !== "command" && kind !== "lookup")) return jobs;
  if (jobs.some((job) => isNamedIn(call.arguments, job))) {
    const isOver = STOPS.test(`${call.name} ${head(command ?? "", 10)}`) || (failed && !FAILED.test(text));
    return withReport(jobs, call.arguments, isOver ? "stopped" : text);
  }
  const input = readArguments(call);
  const status = head(text, STATUS_CHARS);
  const isAsked =
    Object.entries(input).some(([key, value]) => value === true && BACKGROUND_KEY.test(key)) ||
    BACKGROUND_COMMAND.test(command ?? "") ||
    result.running === true;
  const line = status.split("\n").find((one) => RUNNING.test(one) && !ENDED.test(one) && idIn(one));
  const isReported = line !== undefined && (command === undefined ? mayBeAction(call) : LEFT_RUNNING.test(status));
  const what = shortLine(
    command === undefined ? `${safeName(call.name)} ${stringsIn(input)[0] ?? ""}` : bareCommand(command),
    WHAT_CHARS,
  );
  const others = jobs.filter((other) => other.what !== what);
  if (failed || !(isAsked || isReported)) return others.length < jobs.length ? others : jobs;
  const job = {
    seq,
    id: idIn(line ?? status),
    what,
    isSlowCommand: !isAsked && command !== undefined,
    hasFailed: false,
  };
  return [...others, job].slice(-MAX_JOBS);
}

export const jobLine = ({ seq, id, what, hasFailed }: Job): string =>
  `#${seq} started, and ${hasFailed ? "later failed" : "not seen to end"}${id ? ` (id ${id})` : ""}: ${what}`;
