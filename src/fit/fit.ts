import { compact } from "../compaction/compact.js";

import { overflows } from "../compaction/planner.js";
import { contextOf, type PlanState } from "../compaction/state.js";
import { isReasoning, type Message, mapParts } from "../core/message.js";
import { oncePer } from "../core/once.js";
import { sum } from "../core/sum.js";
import type { Format } from "../formats/codec.js";
import { repairContext } from "../formats/repair/index.js";
import { dropped, type Repair } from "../formats/repair/repair-log.js";
import { assemble } from "./assemble.js";
import { contextTooLarge } from "./cannot-fit.js";
import { omissionsOf, repairsOf } from "./entries.js";
import { type Job, type Layout, layOut, openJob } from "./job.js";
import { planOf } from "./memo.js";
import type { FitOptions } from "./options.js";
import { cutsOf, omissionChange, type Report, repairChange } from "./report.js";

export interface FitResult<B> {
  readonly request: B;
  readonly report: Report;
}

type Outcome = { readonly request: unknown } & Pick<Report, "tokensAfter" | "compactions" | "changes">;

/** Plans the history and mends the seams that its cuts leave. If that adds a few tokens too many, it cuts again. */
function settle(
  { route, conversation, budget }: Job,
  layout: Layout,
  repairs: Repair[],
): { state: PlanState; messages: readonly Message[]; tokens: number } {
  let { setting } = layout;
  let state = planOf(conversation, layout.exchanges, setting);
  while (!overflows(state, setting)) {
    const seams: Repair[] = [];
    const messages = repairContext([...layout.prompt, ...contextOf(state)], route.destination, seams);
    const tokens = layout.bodyTokens + sum(messages, setting.meter.message);
    if (tokens <= budget) {
      for (const seam of seams) repairs.push(seam);
      return { state, messages, tokens };
    }
    setting = { ...setting, room: state.tokens - (tokens - budget) };
    state = compact(state, setting);
  }
  throw contextTooLarge(state, setting, budget);
}

/** The end of this request, of the one before (which Anthropic finds only within 20 blocks), and of the digest. */
function cachePoints(messages: readonly Message[], digest: Message | undefined): Message[] {
  const lastReply = messages.findLastIndex(({ role }) => role === "assistant");
  return [messages.at(-1), messages[lastReply - 1], digest].filter((message) => message !== undefined);
}

function fitMessages(job: Job, given: readonly Message[], earlier: readonly Repair[]): Outcome {
  const { route, policy } = job;
  const { meter, entries } = job.conversation;
  const repairs = [...route.repairs, ...repairsOf(entries), ...earlier];
  const layout = layOut(job, given, repairs);
  const { state, messages, tokens } = settle(job, layout, repairs);
  const cuts = cutsOf(state, meter);
  const isChanged = cuts.length + repairs.length > 0;
  const cacheAfter = policy.cacheMarkers ? cachePoints(messages, state.digest) : undefined;
  const request = assemble(route, { body: layout.body, messages, entries, isChanged, cacheAfter }, repairs);
  const omissions = [...route.omissions, ...omissionsOf(entries)];
  const changes = [
    ...cuts,
    ...repairs.map((repair) => repairChange(repair, meter)),
    ...omissions.map((omission) => omissionChange(omission, meter)),
  ];
  return { request, tokensAfter: tokens, compactions: state.compactions, changes };
}

/** The same object each time, so that the memo recognises it. */
const withoutReasoning = oncePer((message: Message) =>
  mapParts(message, (part) => (isReasoning(part) ? undefined : part)),
);

/** Where signed reasoning is bound to everything before it, one change anywhere means that all of it must go. */
function fitJob(job: Job, tokensBefore: number): Outcome {
  const messages = job.conversation.entries.map((entry) => entry.message);
  const thinking = job.route.destination.rules.bindsReasoning
    ? messages.filter(({ parts }) => parts.some(isReasoning))
    : [];
  if (thinking.length === 0 || tokensBefore <= job.budget) {
    const outcome = fitMessages(job, messages, []);
    if (thinking.length === 0 || outcome.changes.length === 0) return outcome;
  }
  const removals = thinking.map((message) => ({
    ...dropped(message, undefined, "thinking is bound to a history that has changed"),
    removed: message.parts.filter(isReasoning),
  }));
  return fitMessages(job, messages.map(withoutReasoning), removals);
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
  const job = await openJob(input, options);
  const { route, budget } = job;
  const { meter, entries } = job.conversation;
  const tokensBefore = job.givenBodyTokens + sum(entries, ({ original }) => meter.message(original));

  // The provider holds the rest of such a history, so there is nothing here that could be judged or cut.
  const { request, ...outcome } = route.envelope.continuesServerState
    ? { request: { ...route.request.body }, tokensAfter: tokensBefore, compactions: 0, changes: [] }
    : fitJob(job, tokensBefore);
  const { codec, model } = route.destination;
  return { request, report: { format: codec.format, ...(model && { model }), budget, tokensBefore, ...outcome } };
}
