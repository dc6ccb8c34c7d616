import { isFromUser, textOf } from "../../core/message.js";
import type { DigestExchange } from "../input.js";
import { actionAsRun, type Failure, failureLine, updateFailures } from "../open/failures.js";
import { type Job, jobLine, updateJobs, withReport } from "../open/jobs.js";
import { type Todo, todoLine, updateTodos } from "../open/todos.js";
import { runsIn } from "../runs.js";
import { isTyped } from "../user-text.js";

/** The to-do items, background jobs and failures that are still open. */
export interface OpenWork {
  readonly todos: readonly Todo[];
  readonly jobs: readonly Job[];
  readonly failures: readonly Failure[];
}

export const NO_OPEN_WORK: OpenWork = { todos: [], jobs: [], failures: [] };

export const OPEN_WORK_TITLE = "Still open";

export function trackWork(work: OpenWork, exchanges: readonly DigestExchange[]): OpenWork {
  let { todos, jobs, failures } = work;
  for (const exchange of exchanges) {
    const { messages, outputs, position } = exchange;
    const seq = messages[0]?.seq ?? 0;
    for (const output of outputs) {
      todos = updateTodos(todos, output, seq);
      jobs = updateJobs(jobs, output, seq);
    }
    for (const message of messages.filter(isFromUser)) {
      // A harness reports the end of a job in the user's role.
      jobs = withReport(jobs, textOf(message.parts), textOf(message.parts));
      if (jobs.length > 0 && isTyped(message, exchange.answers))
        jobs = jobs.filter(({ isSlowCommand }) => !isSlowCommand);
    }
    for (const run of [...runsIn(exchange), ...outputs.flatMap((output) => actionAsRun(output, seq))])
      failures = updateFailures(failures, run, position);
  }
  return { todos, jobs, failures };
}

/** The section's lines, most useful first. Anything that the messages in `visibleSeqs` already show is left out. */
export function openWorkLines(
  { todos, jobs, failures }: OpenWork,
  visibleSeqs: ReadonlySet<number>,
  now: number,
): string[] {
  const isFolded = ({ seq }: { seq: number }): boolean => !visibleSeqs.has(seq);
  // A call that ticks off one item may not list the others, so such a list is shown even if the call is visible.
  const listed = todos.some(({ id, seq }) => !id.startsWith(`${seq}.`)) ? todos : todos.filter(isFolded);
  const unresolved = failures.filter(
    (failure) => isFolded(failure) && now < (failure.staleAt ?? Number.POSITIVE_INFINITY),
  );
  return [...jobs.filter(isFolded).map(jobLine), ...unresolved.toReversed().map(failureLine), ...listed.map(todoLine)];
}
