import { foldThrough, measureSavings, pruneThrough } from "../../compaction/on-demand.js";
import type { PlanState } from "../../compaction/state.js";
import { rangeHandle } from "../../core/handles.js";
import { startsTurn } from "../../core/message.js";
import type { Usage } from "../../formats/usage.js";
import type { Branch } from "../../log/branch.js";
import type { Draft } from "../../log/draft.js";
import { unarchivedTurns } from "../../log/turns.js";
import type { SummaryJob } from "../../summaries/summarize.js";
import { logTurns } from "../../workspace/daily-log.js";
import type { ThreadRequest } from "../context/plan-request.js";
import type { ManualCompaction, RequestOptions } from "../context/request-options.js";
import type { Services } from "../services.js";
import { publishSummary, writeSummary } from "./new-summary.js";

/** The tool outputs that a compaction pruned for one reason. */
export interface PrunedOutputs {
  /** How many outputs were pruned. */
  readonly outputs: number;
  /** How many tokens that freed. */
  readonly tokens: number;
}

export interface CompactResult {
  /** How many turns left the context. Turns that the budget would have forced out anyway are not counted. */
  readonly turnsRemoved: number;
  /** The tokens of the whole request before the compaction, by threadfold's own count. */
  readonly tokensBefore: number;
  /** The tokens of the whole request after the compaction. */
  readonly tokensAfter: number;
  /** How much smaller the request became, in percent. */
  readonly percentSaved: number;
  /** The whole summary that now replaces the older turns, if this call made or used one. */
  readonly summary: string | undefined;
  /** Whether this call added an entry to the daily log. */
  readonly summaryWritten: boolean;
  /** The range of messages that the summary covers, such as `#1-50`. */
  readonly handle?: string;
  /** The tokens that the summarizer's calls used, if it reported them. */
  readonly usage?: Usage;
  /** The cost of those calls in dollars, if the summarizer names a model with a known price. */
  readonly cost?: number;
  /** For `"prune"`: the outputs that repeated a newer one, and the file reads that a later read or write superseded. */
  readonly duplicates?: PrunedOutputs;
  /** For `"prune"`: the outputs that were pruned for their low importance. */
  readonly unimportant?: PrunedOutputs;
}

const turnsIn = ({ slots }: PlanState): number =>
  slots.filter(({ exchange }) => exchange.messages.some(startsTurn)).length;

const isCut = ({ manual }: ThreadRequest): boolean => manual?.after !== manual?.before;

export function toResult(planned: ThreadRequest | undefined): CompactResult {
  const { manual, tokens: tokensAfter = 0 } = planned ?? {};
  const tokensBefore = planned && manual && isCut(planned) ? manual.tokensBefore : tokensAfter;
  return {
    turnsRemoved: manual ? turnsIn(manual.before) - turnsIn(manual.after) : 0,
    tokensBefore,
    tokensAfter,
    percentSaved: tokensBefore === 0 ? 0 : Math.round(1000 * (1 - tokensAfter / tokensBefore)) / 10,
    summary: undefined,
    summaryWritten: false,
  };
}

/** One call of `compact`, with the thread as it was when the call reached the front of its queue. */
export interface Compacting {
  readonly branch: Branch;
  /** The last message that may be cut. */
  readonly through: number;
  /** What `manual` would do. It is a dry run. */
  preview(manual: ManualCompaction): Promise<ThreadRequest>;
  /**
   * Stores the compaction, unless `seq` has been abandoned. `makeOptions` is called again if another writer comes
   * first.
   */
  apply(
    seq: number,
    makeOptions: (branch: Branch) => RequestOptions | Promise<RequestOptions>,
  ): Promise<{ planned: ThreadRequest; options: RequestOptions }>;
}

const folding = (
  cause: ManualCompaction["cause"],
  through: number,
  summary?: ManualCompaction["summary"],
): ManualCompaction => ({
  cause,
  summary,
  cut: (state, setting) => foldThrough(state, through, setting, summary !== undefined),
});

export async function summarizeTurns(
  call: Compacting,
  services: Services,
  asked: Pick<SummaryJob, "summarizer" | "focus" | "signal">,
): Promise<CompactResult> {
  const { branch, through } = call;
  const preview = await call.preview(folding("summarize", through));
  const foldEnd = preview.plan.folded.at(-1)?.to;
  if (through === 0 || foldEnd === undefined) return toResult(preview);
  // An agent's last turns seldom fit, so more may be folded or summarized already. A new summary never covers less.
  const newest = await branch.summary();
  const end = Math.max(through, foldEnd, newest?.to ?? 0);
  const base = asked.focus && newest?.to === end ? await branch.summary(end - 1) : newest;
  const written = await writeSummary(services, branch, base, end, {
    ...asked,
    budget: preview.report.budget,
    room: preview.history.settings.room,
  });
  if (!written && !isCut(preview)) return toResult(preview);

  const { planned, options } = await call.apply(end, async (now) => {
    // Another process may have summarized the same turns meanwhile.
    const theirs = await now.summary();
    if (!written || (now.place.summary !== branch.place.summary && theirs && theirs.to >= end))
      return { manual: { ...folding("summarize", through), summary: theirs } };
    const record = (draft: Draft): void => draft.setPlace({ summary: draft.add("summary", written.record) });
    return { manual: folding("summarize", through, written.record), record };
  });
  const used = options.manual?.summary && (isCut(planned) || options.record) ? options.manual.summary : undefined;
  const result = {
    ...toResult(planned),
    summary: used?.text,
    handle: used && rangeHandle(used.from, used.to),
    usage: written?.usage,
    cost: written?.cost,
  };
  return written && options.record
    ? { ...result, summaryWritten: await publishSummary(services, branch.log, written) }
    : result;
}

export async function archiveTurns(call: Compacting, { dailyLogs }: Services): Promise<CompactResult> {
  const { branch, through } = call;
  const preview = await call.preview(folding("archive", through));
  const { turns, handle } = await unarchivedTurns(branch, through);
  const last = turns.at(-1);
  if (!last && !isCut(preview)) return toResult(preview);
  if (last)
    await dailyLogs.add(branch.log, handle, false, (workspace) => logTurns(workspace, branch.log.id, handle, turns));
  const record = (draft: Draft): void => {
    if (last && through > (draft.place.archived?.seq ?? 0))
      draft.setPlace({ archived: { seq: through, turn: last.number } });
  };
  const { planned } = await call.apply(through, () => ({ manual: folding("archive", through), record }));
  return { ...toResult(planned), summaryWritten: last !== undefined };
}

/** The strategies that need nothing but the planner, and any dry run. */
export async function cutWithoutModel(
  call: Compacting,
  strategy: ManualCompaction["cause"],
  dryRun: boolean | undefined,
): Promise<CompactResult> {
  const { through } = call;
  const manual: ManualCompaction =
    strategy === "prune"
      ? { cause: strategy, cut: (state, setting) => pruneThrough(state, through, setting) }
      : folding(strategy, through);
  const preview = await call.preview(manual);
  const planned = dryRun || !isCut(preview) ? preview : (await call.apply(through, () => ({ manual }))).planned;
  const { manual: cut, history } = planned;
  return {
    ...toResult(planned),
    ...(strategy === "prune" && cut && measureSavings(cut.before, cut.after, history.settings)),
  };
}
