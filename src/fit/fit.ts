import { compact } from "../compaction/compact.js";
import { toExchanges } from "../compaction/exchange.js";
import { overflows } from "../compaction/planner.js";
import { type FullPolicy, withDefaults } from "../compaction/policy.js";
import { contextOf } from "../compaction/state.js";
import { ThreadfoldError } from "../core/errors.js";
import { isReasoning, type Message } from "../core/message.js";
import { sum } from "../core/sum.js";
import type { Format } from "../formats/codec.js";
import { repairContext } from "../formats/repair/index.js";
import { type Repair, repairAt } from "../formats/repair/repair-log.js";
import { defaultBudget } from "../tokens/models.js";
import { assemble, prepare } from "./assemble.js";
import { contextTooLarge, promptTooLarge } from "./cannot-fit.js";
import { type Conversation, planOf, recall } from "./memo.js";
import { checkOptions, type FitOptions } from "./options.js";
import { type Change, cutsOf, omissionChange, type Report, repairChange } from "./report.js";
import { type Route, routeOf } from "./route.js";

export interface FitResult<B> {
  readonly request: B;
  readonly report: Report;
}

interface Job {
  readonly route: Route;
  readonly conversation: Conversation;
  readonly budget: number;
  readonly policy: FullPolicy;
}

interface Outcome {
  readonly request: unknown;
  readonly tokensAfter: number;
  readonly compactions: number;
  readonly changes: readonly Change[];
}

/** The end of this request, of the digest, and of the request before, which Anthropic finds only within 20 blocks. */
function cachePoints(messages: readonly Message[], digest: Message | undefined): Message[] {
  const lastReply = messages.findLastIndex(({ role }) => role === "assistant");
  return [messages.at(-1), messages[lastReply - 1], digest].filter((message) => message !== undefined);
}

function fitMessages(
  { route, conversation, budget, policy }: Job,
  given: readonly Message[],
  earlier: readonly Repair[],
): Outcome {
  const { destination } = route;
  const { meter, entries } = conversation;
  const repairs = [...route.repairs, ...entries.flatMap((entry) => entry.repairs), ...earlier];
  const { body, prompt, conversation: history } = prepare(route, given, repairs);
  const outside = sum(Object.values(meter.envelope(destination.codec.readEnvelope(body ?? {}))), Number);
  const fixedTokens = outside + sum(prompt, meter.message);
  if (fixedTokens > budget) throw promptTooLarge(fixedTokens, budget);

  let setting = { room: budget - fixedTokens, policy, meter, limits: destination.rules };
  let state = planOf(conversation, toExchanges(history), setting);
  for (;;) {
    if (overflows(state, setting)) throw contextTooLarge(state, setting, budget);
    const seams: Repair[] = [];
    const messages = repairContext([...prompt, ...contextOf(state)], destination, seams);
    const tokensAfter = outside + sum(messages, meter.message);
    if (tokensAfter > budget) {
      // Mending the seams added a few tokens to a context that only just fitted.
      setting = { ...setting, room: Math.min(setting.room, state.tokens) - (tokensAfter - budget) };
      state = compact(state, setting);
      continue;
    }
    repairs.push(...seams);
    const cuts = cutsOf(state, meter);
    const isChanged = cuts.length + repairs.length > 0;
    const cacheAfter = policy.cacheMarkers ? cachePoints(messages, state.digest) : undefined;
    const request = assemble(route, { body, messages, entries, isChanged, cacheAfter }, repairs);
    const omissions = [...route.omissions, ...entries.flatMap((entry) => entry.omissions)];
    const changes = [
      ...cuts,
      ...repairs.map((repair) => repairChange(repair, meter)),
      ...omissions.map((omission) => omissionChange(omission, meter)),
    ];
    return { request, tokensAfter, compactions: state.compactions, changes };
  }
}

/** Where signed reasoning is bound to everything before it, one change anywhere means that all of it must go. */
function fitJob(job: Job, tokensBefore: number): Outcome {
  const { entries } = job.conversation;
  const thinking = job.route.destination.rules.bindsReasoning
    ? entries.filter((entry) => entry.withoutReasoning !== entry.message)
    : [];
  if (thinking.length === 0 || tokensBefore <= job.budget) {
    const outcome = fitMessages(
      job,
      entries.map((entry) => entry.message),
      [],
    );
    if (thinking.length === 0 || outcome.changes.length === 0) return outcome;
  }
  const removals = thinking.map(({ message }) => ({
    ...repairAt(message, undefined, "thinking is bound to a history that has changed", "dropped it"),
    removed: message.parts.filter(isReasoning),
  }));
  return fitMessages(
    job,
    entries.map((entry) => entry.withoutReasoning),
    removals,
  );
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
  checkOptions(options, "fit");
  const route = routeOf(input, options);
  const { request, envelope, destination } = route;
  if (request.history.length === 0 && !envelope.continuesServerState)
    throw new ThreadfoldError("invalid_input", `${request.historyKey} is empty. A request needs at least one message.`);
  const conversation = await recall(route, options.counter);
  const { model } = destination;
  const budget =
    options.budget ??
    (await defaultBudget({ model, window: options.window, maxOutputTokens: envelope.maxOutputTokens }));
  const { meter, entries } = conversation;
  const tokensBefore =
    sum(Object.values(meter.envelope(envelope)), Number) + sum(entries, (entry) => meter.message(entry.original));

  // The provider holds the rest of such a history, so there is nothing here that could be judged or cut.
  const { request: fitted, ...outcome } = envelope.continuesServerState
    ? { request: { ...request.body }, tokensAfter: tokensBefore, compactions: 0, changes: [] }
    : fitJob({ route, conversation, budget, policy: withDefaults(options.policy) }, tokensBefore);
  return {
    request: fitted,
    report: { format: destination.codec.format, ...(model && { model }), budget, tokensBefore, ...outcome },
  };
}
