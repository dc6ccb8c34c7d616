import { compact } from "../compaction/compact.js";
import { overflows } from "../compaction/planner.js";
import { listContextMessages, type PlanState } from "../compaction/state.js";
import { findComfortableRoom } from "../compaction/thrashing.js";
import type { Message } from "../core/message.js";
import { sum } from "../core/sum.js";
import { repairContext } from "../formats/repair/index.js";
import type { Repair } from "../formats/repair/repair.js";
import { contextTooLarge, tailTooLarge } from "./cannot-fit.js";
import type { PlannedHistory } from "./checkpoint.js";
import { estimateDrift } from "./drift.js";
import { type Entry, repairsIn } from "./entries.js";
import { isFoldedIn } from "./neighbours.js";
import { planHistory } from "./plan.js";
import { type PreparedHistory, prepareHistory } from "./prepare.js";
import { lastMessages } from "./repair-history.js";
import { type FitResult, listChanges, reportTerms } from "./report.js";
import { resolveLinks } from "./resolve-links.js";
import { splitResumed, withResumed } from "./resumed-reply.js";
import type { RequestSettings } from "./settings.js";
import type { Decisions, Memo, RequestState } from "./state.js";
import { bindThinking, hasThinking, type ThinkingBinding } from "./thinking.js";
import { cachePoints, writeRequest } from "./write-request.js";

/** A planned history, with the size of the request that it makes. */
interface MeasuredPlan extends PlannedHistory {
  readonly memo: Memo;
  /** Our own count of the request. */
  readonly tokens: number;
  /** The provider's likely count minus our own count. */
  readonly drift: number;
}

export interface BuiltRequest extends MeasuredPlan, FitResult<unknown> {
  readonly kind: "request";
  /** For each message of the request, the seq of the message that it was made from, or 0 if threadfold wrote it. */
  readonly sources: readonly number[];
  /** The messages as they are sent. */
  readonly messages: readonly Message[];
  readonly tailTokens: number;
  readonly thinking: ThinkingBinding | undefined;
}

/**
 * A compaction that the caller must make first: the plan has to be cut to `room` before a request can be built.
 * `tokens` and `drift` are 0 if planning stopped before every exchange was added.
 */
export interface DueCompaction extends MeasuredPlan {
  readonly kind: "compaction";
  readonly room: number;
}

/**
 * Assembles the messages that `plan` sends, and repairs any faults that its cuts created. The result has a `room` only
 * if the plan must be cut further, to that many tokens.
 */
function assembleContext(
  history: PreparedHistory,
  plan: PlanState,
  settings: RequestSettings,
  usage: Decisions["usage"],
) {
  const { route, meter, budget } = settings;
  const tail = (settings.tail ?? []).map(({ message }) => message);
  const tailTokens = sum(tail, meter.message);
  const left = history.settings.room - tailTokens;
  if (tailTokens > 0 && left <= 0) throw tailTooLarge(tailTokens, history.settings.room);
  const cutRepairs: Repair[] = [];
  const context = [...history.repaired.prompt, ...listContextMessages(plan), ...tail];
  const messages = repairContext(
    context,
    route.destination,
    cutRepairs,
    lastMessages(history.repaired, context.length),
  );
  const tokens = history.bodyTokens + sum(messages, meter.message);
  const drift = estimateDrift(usage, { messages, tokens, budget, room: left, meter });
  const excess = tokens + Math.max(0, drift) - budget;
  const room = overflows(plan, history.settings)
    ? left - Math.max(0, drift)
    : excess > 0
      ? plan.tokens - excess
      : undefined;
  return { messages, seams: cutRepairs, tokens, tailTokens, drift, room };
}

function buildOnce(
  given: readonly Entry[],
  state: RequestState,
  settings: RequestSettings,
  stripThrough: number,
): BuiltRequest | DueCompaction {
  const { route, meter, budget, policy, tail = [] } = settings;
  const { checkpoint, usage, thinking: recorded } = state.decisions ?? {};
  const history = prepareHistory(given, state, settings, stripThrough);
  const planned = planHistory(history, state);
  if (planned.added < history.exchanges.length)
    return { ...planned, kind: "compaction", room: history.settings.room, tokens: 0, drift: 0 };

  let { plan } = planned;
  let assembled = assembleContext(history, plan, settings, usage);
  for (let limits = history.settings; assembled.room !== undefined || overflows(plan, limits); ) {
    const { room = limits.room, tokens, drift } = assembled;
    if (state.decisions) return { ...planned, kind: "compaction", room, tokens, drift };
    if (overflows(plan, limits)) throw contextTooLarge(plan, limits, budget);
    limits = { ...limits, room };
    plan = compact(plan, limits);
    assembled = assembleContext(history, plan, settings, usage);
  }

  // Messages that the checkpoint has folded are read only to repair their neighbours, so the report leaves them out.
  const folded = checkpoint?.folded ?? [];
  const isReported = ({ seq = 0 }: { readonly seq?: number }): boolean => !isFoldedIn(folded, seq);
  const entries = [...given.filter(({ message }) => isReported(message)), ...tail];
  const [entryRepairs, historyRepairs] = [
    repairsIn(entries),
    [...history.repairs.filter(isReported), ...assembled.seams],
  ];
  const thinking =
    state.decisions && !state.decisions.isRepeat && route.destination.rules.bindsReasoning
      ? bindThinking(recorded, {
          route,
          messages: given.map(({ message }) => message),
          changes: listRewrites(state.decisions, [...entryRepairs, ...historyRepairs], settings),
          hasTail: tail.length > 0,
        })
      : recorded;

  const { messages, tokens, drift, tailTokens } = assembled;
  const repairs = [
    ...route.repairs,
    ...entryRepairs,
    ...history.strippedThinking.filter(isReported),
    ...historyRepairs,
  ];
  const isChanged =
    repairs.length + plan.folded.length + plan.recalled.length > 0 || plan.slots.some(({ cuts }) => cuts.size > 0);
  const cacheAfter = policy.cacheMarkers ? cachePoints(messages, plan.digest, tail[0]?.message.seq) : undefined;
  const written = writeRequest(history, { messages, isChanged, cacheAfter }, repairs);
  const tokensBefore =
    meter.envelopeTotal(route.envelope) +
    sum(folded, (run) => run.tokens) +
    sum(entries, ({ original }) => meter.message(original));
  const comfortableRoom = findComfortableRoom(plan, history.settings);
  const report = {
    ...reportTerms(settings),
    tokensBefore: tokensBefore + drift,
    tokensAfter: tokens + drift,
    compactions: plan.compactions,
    ...(comfortableRoom && { suggestedBudget: Math.ceil((history.fixedTokens + comfortableRoom) / 1000) * 1000 }),
    changes: listChanges(plan, repairs, entries, settings),
  };
  return { ...planned, ...written, kind: "request", plan, report, messages, tokens, drift, tailTokens, thinking };
}

/** Lists everything that can change the start of a thread's request, apart from the prompt and tools. */
function listRewrites(
  { checkpoint, edits = [] }: Decisions,
  repairs: readonly Repair[],
  { policy, thread }: RequestSettings,
): unknown[] {
  return [
    ...(checkpoint ? [[checkpoint.compactions, checkpoint.through]] : []),
    // This digest contains the thread's id, so it changes when the thread is copied.
    ...(checkpoint?.recallTool?.takesThread ? [thread] : []),
    ...repairs.map(({ handle, fault }) => [handle, fault]),
    ...(Number.isFinite(policy.maxToolOutputTokens) ? [policy.maxToolOutputTokens] : []),
    ...edits,
  ];
}

/**
 * Builds the request for a history: repairs it, plans its cuts, and writes it. It does no I/O, and does not modify its
 * arguments.
 *
 * A caller that passes `decisions` (a thread) must record each compaction before a request relies on it. Such a caller
 * may get a `DueCompaction` back. It then makes that compaction, and calls again with the new checkpoint.
 *
 * @throws {ThreadfoldError} `cannot_fit` if what must be kept is over the budget.
 */
export function buildRequest(
  entries: readonly Entry[],
  state: { readonly memo: Memo; readonly decisions?: undefined },
  settings: RequestSettings,
): BuiltRequest;
export function buildRequest(
  entries: readonly Entry[],
  state: RequestState,
  settings: RequestSettings,
): BuiltRequest | DueCompaction;
export function buildRequest(
  given: readonly Entry[],
  state: RequestState,
  settings: RequestSettings,
): BuiltRequest | DueCompaction {
  const { envelope } = settings.route;
  const [entries, resumed] = splitResumed(resolveLinks(given, envelope), settings.route);
  const built = buildWithThinking(entries, state, settings);
  return built.kind === "request" && resumed.length > 0 ? withResumed(built, resumed, settings) : built;
}

/**
 * Builds the request, leaving out any signed thinking that the provider would reject because earlier messages changed.
 */
function buildWithThinking(
  entries: readonly Entry[],
  state: RequestState,
  settings: RequestSettings,
): BuiltRequest | DueCompaction {
  const { route, meter, budget } = settings;
  const { decisions } = state;
  if (!route.destination.rules.bindsReasoning) return buildOnce(entries, state, settings, 0);
  if (decisions) {
    const after = decisions.thinking?.after ?? 0;
    const built = buildOnce(entries, state, settings, Math.max(after, decisions.checkpoint?.through ?? 0));
    if (built.kind === "compaction" || built.thinking?.after === after) return built;
    return buildWithThinking(
      entries,
      { memo: built.memo, decisions: { ...decisions, thinking: built.thinking } },
      settings,
    );
  }
  if (!entries.some(({ message }) => hasThinking(message))) return buildOnce(entries, state, settings, 0);
  // `fit` has no record of which thinking came after the last change, so any change means that all thinking must go.
  const tokens = meter.envelopeTotal(route.envelope) + sum(entries, ({ original }) => meter.message(original));
  const whole = tokens <= budget ? buildOnce(entries, state, settings, 0) : undefined;
  if (whole?.kind === "request" && whole.report.changes.length === 0) return whole;
  return buildOnce(entries, whole ?? state, settings, Number.POSITIVE_INFINITY);
}
