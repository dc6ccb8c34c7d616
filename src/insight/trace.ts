// From one message to what a request had of it, why, and what would have kept it.
import { covers } from "../core/handles.js";
import { textOf } from "../core/message.js";
import { sum } from "../core/sum.js";
import { findInDigest } from "../digest/read-digest.js";
import { renderPart } from "../formats/render.js";
import { findChange } from "../log/index.js";
import type { Checkpoint } from "../request/checkpoint-record.js";
import { isFoldedIn } from "../request/neighbours.js";
import { loadPageCounts } from "../tokens/document-pages.js";
import type { ContextState } from "./states.js";
import { type MessageStatus, makeStateLookup } from "./states.js";
import { type CompactionEntry, toEntry } from "./trail.js";
import type { View } from "./view.js";

export interface Remnant {
  readonly kind: "clip" | "stub" | "digest" | "summary" | "recall";
  readonly text: string;
}

/** Any one of these would have kept the message whole. */
export interface Remedy {
  /** False for a message that is too large for the room. */
  readonly canPin: boolean;
  /** A budget that is large enough. A smaller one may be enough too. */
  readonly budget?: number;
  readonly maxToolOutputTokens?: number;
}

export interface Trace {
  /** `"absent"` for a message that came later, or on another branch. */
  readonly state: ContextState | "absent";
  readonly reason?: string;
  /** What the request had of it, if it did not have it whole. */
  readonly remains: readonly Remnant[];
  /** The compaction that cut it. Absent for a repair, or for a clip on arrival. */
  readonly compaction?: Pick<CompactionEntry, "number" | "cause" | "at" | "seq">;
  readonly remedy?: Remedy;
}

/** A pinned message must leave room for the rest of its exchange and for the newest exchange. */
const MAX_PINNED_SHARE = 0.75;

const roundUp = (tokens: number, step: number): number => Math.ceil(tokens / step) * step;

const listCuts = ({ planned }: View, seq: number) =>
  planned.plan.slots.flatMap(({ cuts }) => [...cuts]).filter(([, cut]) => covers(cut.handle, seq));

function listRemains(view: View, seq: number): Remnant[] {
  const { digest, recalled } = view.planned.plan;
  const cuts = [...new Set(listCuts(view, seq).map(([, cut]) => cut))];
  const passages = recalled.flatMap(({ lines }) => lines).filter((line) => !line.thread && covers(line.handle, seq));
  return [
    ...cuts.flatMap(({ kind, replacement }): Remnant[] =>
      replacement ? [{ kind: kind === "clip" ? "clip" : "stub", text: renderPart(replacement) }] : [],
    ),
    ...findInDigest(textOf(digest?.parts ?? []), seq),
    ...passages.map(({ text }): Remnant => ({ kind: "recall", text })),
  ];
}

/**
 * Finds the compaction that put the message in its present state, and a lower bound on the tokens before the message.
 */
async function findCause(view: View, seq: number, { state, reason }: MessageStatus) {
  const isSame = (cut: { kind: string; handle: string; reason: string }): boolean =>
    covers(cut.handle, seq) && (state === "folded" ? cut.kind === "fold" : cut.reason === reason);
  const hasIt = ({ folded, slots }: Checkpoint): boolean =>
    state === "folded" ? isFoldedIn(folded, seq) : slots.some(({ cuts }) => cuts?.some(isSame));
  const { before, after } = await findChange(view.branch, hasIt);
  const entry = after
    ? { ...toEntry(before, after), at: new Date(after.at) }
    : view.due.find(({ cuts }) => cuts.some(isSame));
  const earlier = before?.folded.filter(({ to }) => to < seq) ?? [];
  return { entry, reason: entry?.cuts.find(isSame)?.reason, tokensEarlier: sum(earlier, ({ tokens }) => tokens) };
}

/**
 * Returns a budget that would have kept the message: one in which the whole history fits, or in which the message is
 * within the recent share that a compaction leaves alone.
 */
function findKeepingBudget({ planned: { report, history } }: View, tokensEarlier: number): number {
  const { fixedTokens, settings } = history;
  const since = report.tokensBefore - fixedTokens - tokensEarlier;
  // The planner's room is a little less than the budget leaves.
  return roundUp(1.03 * Math.min(report.tokensBefore, fixedTokens + since / settings.policy.recentShare), 1000);
}

export async function traceMessage(view: View, seq: number): Promise<Trace> {
  if (!(await view.branch.has(seq))) return { state: "absent", remains: [] };
  const standing = makeStateLookup(view)(seq);
  const { state } = standing;
  if (state === "whole") return { state, remains: [] };
  const told = { state, reason: standing.reason, remains: listRemains(view, seq) };
  const cuts = listCuts(view, seq);
  if (cuts.length === 0 && !isFoldedIn(view.planned.plan.folded, seq)) return told;

  const { policy, meter, room } = view.planned.history.settings;
  const messages = (await view.branch.read([seq])).map((record) => view.branch.toMessage(record));
  await loadPageCounts(messages);
  const canPin = sum(messages, meter.message) < room * MAX_PINNED_SHARE;
  const largest = Math.max(0, ...cuts.map(([part]) => meter.part(part)));
  if (state === "clipped" && largest > policy.maxToolOutputTokens)
    return { ...told, remedy: { canPin, maxToolOutputTokens: roundUp(largest, 100) } };
  const { entry, reason = standing.reason, tokensEarlier } = await findCause(view, seq, standing);
  const compaction = entry && { number: entry.number, cause: entry.cause, at: entry.at, seq: entry.seq };
  const budget = entry?.cause === "overflow" ? findKeepingBudget(view, tokensEarlier) : undefined;
  // A budget does not help against a provider's limit on images or bytes.
  const helps = budget !== undefined && budget > (view.budget ?? 0);
  return { ...told, reason, compaction, remedy: { canPin, ...(helps && { budget }) } };
}
