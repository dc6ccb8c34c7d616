import { compact } from "../compaction/compact.js";
import { overflows } from "../compaction/planner.js";
import { sum } from "../core/sum.js";
import type { Format } from "../formats/codec.js";
import type { Repair } from "../formats/repair/repair.js";
import { contextTooLarge } from "../request/cannot-fit.js";
import { hasThinking, stripThinking } from "../request/thinking.js";
import { type Job, type Layout, layOut, openJob } from "./job.js";
import { type Conversation, planOf } from "./memo.js";
import type { FitOptions } from "./options.js";
import { type FitResult, type Mended, mend, type Outcome, outcomeOf, termsOf } from "./outcome.js";

/** Plans the history and mends the seams that its cuts leave. If that adds a few tokens too many, it cuts again. */
function settle(job: Job<Conversation>, layout: Layout): Mended {
  let { setting } = layout;
  let state = planOf(job.conversation, layout.exchanges, setting);
  while (!overflows(state, setting)) {
    const mended = mend(job, layout, state);
    if (mended.tokens <= job.budget) return mended;
    setting = { ...setting, room: state.tokens - (mended.tokens - job.budget) };
    state = compact(state, setting);
  }
  throw contextTooLarge(state, setting, job.budget);
}

function fitJob(job: Job<Conversation>, tokensBefore: number): Outcome {
  const { entries } = job.conversation;
  const messages = entries.map((entry) => entry.message);
  const fitWith = (thinkingAfter: number): Outcome => {
    const repairs: Repair[] = [];
    const layout = layOut(job, stripThinking(messages, thinkingAfter, repairs), repairs);
    return outcomeOf(job, layout, settle(job, layout), { entries, given: entries, repairs, tokensBefore });
  };
  if (!job.route.destination.rules.bindsReasoning || !messages.some(hasThinking)) return fitWith(0);
  // Signed thinking is bound to everything before it, so one change anywhere means that all of it must go.
  const whole = tokensBefore <= job.budget ? fitWith(0) : undefined;
  return whole?.report.changes.length === 0 ? whole : fitWith(messages.length);
}

export async function fitWithSources(input: unknown, options: FitOptions): Promise<Outcome> {
  const job = await openJob(input, options);
  const { meter, entries } = job.conversation;
  const tokensBefore = job.givenBodyTokens + sum(entries, ({ original }) => meter.message(original));
  if (!job.route.envelope.continuesServerState) return fitJob(job, tokensBefore);
  // The provider holds the rest of such a history, so there is nothing here that could be judged or cut.
  const report = { ...termsOf(job), tokensBefore, tokensAfter: tokensBefore, compactions: 0, changes: [] };
  return { request: { ...job.route.request.body }, report, sources: entries.map(({ original }) => original.seq) };
}

/**
 * Converts a request body, or a bare array of messages, to a body of the format `to`, and fits it into its budget.
 * `T` names the type of that body.
 */
export function fit<T = Record<string, unknown>>(
  input: object,
  options: FitOptions & { readonly to: Format },
): Promise<FitResult<T>>;
/**
 * Fits a request body, or a bare array of messages, into its budget. The result has the same shape, is valid for its
 * provider, and is the same for the same input. The input is never changed.
 *
 * @throws {ThreadfoldError} `invalid_input`, `invalid_config`, `too_large` or `cannot_fit`.
 */
export function fit<B extends object>(input: B, options?: FitOptions): Promise<FitResult<B>>;
export async function fit(input: unknown, options: FitOptions = {}): Promise<FitResult<unknown>> {
  const { request, report } = await fitWithSources(input, options);
  return { request, report };
}
