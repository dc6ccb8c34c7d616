import { stringsIn } from "../../core/json.js";
import { head, tail } from "../../core/text.js";
import { bareCommand } from "../../tools/activity.js";
import { argumentsOf } from "../../tools/call-purpose.js";
import type { Output } from "../../tools/outputs.js";
import { shortLine } from "../frame.js";
import { safeName } from "../notes/utterances.js";

/** Work that was started in the background, and has not been seen to end. */
export interface Job {
  readonly seq: number;
  /** What the tool calls it, if it said. */
  readonly id?: string;
  readonly what: string;
}

const MAX_JOBS = 5;
const WHAT_CHARS = 120;

/** A tool says how a job stands at one end of its output. */
const STATUS_CHARS = 500;

const BACKGROUND_KEY = /background|detach|^async$/i;
const BACKGROUND_COMMAND = /^nohup |[^&]& {0,3}$/;
const RUNNING = /\b(running|background|queued|started|launched|in.progress)\b/i;
const ENDED = /\b(exited|exit.code|completed?|finished|succeeded|failed|killed|stopped|terminated|cancell?ed|done)\b/i;
const STOPS = /kill|stop|cancel|terminate|abort/i;
const ID =
  /(?:\b(?:pid|id)|_id|[a-z]Id|\bjob|\bsession)\b["':=# ]{1,4}(?!id\b)(?=[\w-]{0,60}\d|[\da-f]{6}\b)([\w-]{1,60})/gi;

/** The id that follows the word for running, or else the first. */
function idIn(status: string): string | undefined {
  const ids = [...status.matchAll(ID)];
  const from = status.search(RUNNING);
  return (ids.find(({ index }) => index > from) ?? ids[0])?.[1];
}

const mentions = (text: string, id: string): boolean => text.split(/[^\w-]/).includes(id);

/** Leaves out the jobs that `report` says have ended. `subject` is what it is a report on. */
export function withoutEnded(jobs: readonly Job[], subject: string, report: string): readonly Job[] {
  if (jobs.length === 0 || !ENDED.test(`${head(report, STATUS_CHARS)}\n${tail(report, STATUS_CHARS)}`)) return jobs;
  if (/\b(?:status\W{1,4}|process |still )running\b/i.test(head(report, STATUS_CHARS))) return jobs;
  return jobs.filter(({ id }) => id === undefined || !mentions(head(subject, 4 * STATUS_CHARS), id));
}

/** The jobs that are open, once `output`'s call has been made in the message `seq`. */
export function updateJobs(
  jobs: readonly Job[],
  { call, text, failed, activity, result }: Output,
  seq: number,
): readonly Job[] {
  if (!call || (activity.kind !== "command" && activity.kind !== "lookup")) return jobs;
  const isAboutOne = jobs.some(({ id }) => id !== undefined && mentions(head(call.arguments, 4 * STATUS_CHARS), id));
  const stops = STOPS.test(`${call.name} ${head(activity.command ?? "", 10)}`);
  if (isAboutOne) return withoutEnded(jobs, call.arguments, stops || failed ? "stopped" : text);

  const input = argumentsOf(call);
  const status = head(text, STATUS_CHARS);
  const isAsked =
    Object.entries(input).some(([key, value]) => value === true && BACKGROUND_KEY.test(key)) ||
    BACKGROUND_COMMAND.test(activity.command ?? "") ||
    result.running === true;
  const statusLine = status.split("\n").find((line) => RUNNING.test(line) && !ENDED.test(line) && idIn(line));
  const isReported = statusLine !== undefined && !/\bexit(ed|.code)\b/i.test(status);
  if (failed || !(isAsked || isReported)) return jobs;
  const what =
    activity.command === undefined
      ? `${safeName(call.name)} ${stringsIn(input)[0] ?? ""}`
      : bareCommand(activity.command);
  const job = { seq, id: idIn(statusLine ?? status), what: shortLine(what, WHAT_CHARS) };
  return [...jobs.filter((other) => other.what !== job.what), job].slice(-MAX_JOBS);
}

export const jobLine = ({ seq, id, what }: Job): string =>
  `#${seq} started, and not seen to end${id ? ` (id ${id})` : ""}: ${what}`;
