import { foldThrough, pruneThrough, type Saving, savingsOf } from "../../compaction/on-demand.js";
import type { PlanState } from "../../compaction/state.js";
import type { Usage } from "../../formats/usage.js";
import type { SummaryJob } from "../../summaries/summarize.js";
import { logTurns } from "../../workspace/daily-log.js";
import type { Workspace } from "../../workspace/workspace.js";
import type { Ask, Demand } from "../context/brief.js";
import type { Planned } from "../context/planning.js";
import type { Home } from "../home.js";
import type { Draft } from "../log/draft.js";
import type { Log } from "../log/log.js";
import type { Head, SummaryRecord } from "../log/records.js";
import { summaryAt, toSummary } from "../log/summaries.js";
import { startsTurn, turnsBetween } from "../log/turns.js";
import { announce, writeSummary } from "./new-summary.js";

export interface CompactResult {
  /** How many turns left the context. One that an overflow had folded already is not counted again. */
  readonly turnsRemoved: number;
  /** Of the whole request. */
  readonly tokensBefore: number;
  readonly tokensAfter: number;
  readonly percentSaved: number;
  /** The summary that this put in the context. */
  readonly summary: string | undefined;
  /** Whether this added an entry to the workspace's daily log. */
  readonly summaryWritten: boolean;
  /** The range that the summary covers. */
  readonly handle?: string;
  /** Of the summarizer's calls, where it reported any. */
  readonly usage?: Usage;
  /** Dollars, where the summarizer names a model with a known price. */
  readonly cost?: number;
  /** What `"prune"` took out. A superseded read counts as a duplicate. */
  readonly duplicates?: Saving;
  readonly unimportant?: Saving;
}

const turnsIn = ({ slots }: PlanState): number =>
  slots.filter(({ exchange }) => exchange.messages.some(startsTurn)).length;

const isCut = ({ demanded }: Planned): boolean => demanded?.after !== demanded?.before;

export function resultOf(planned: Planned | undefined): CompactResult {
  const { demanded, report } = planned ?? {};
  const tokensAfter = report?.tokensAfter ?? 0;
  const tokensBefore = planned && demanded && isCut(planned) ? demanded.tokensBefore : tokensAfter;
  return {
    turnsRemoved: demanded ? turnsIn(demanded.before) - turnsIn(demanded.after) : 0,
    tokensBefore,
    tokensAfter,
    percentSaved: tokensBefore === 0 ? 0 : Math.round(1000 * (1 - tokensAfter / tokensBefore)) / 10,
    summary: undefined,
    summaryWritten: false,
  };
}

/** One call of `compact`, on the thread as it stood when its turn came. */
export interface Call {
  readonly log: Log;
  readonly head: Head;
  /** The last message that may be cut. */
  readonly through: number;
  /** What `demand` would do. It is a dry run. */
  preview(demand: Demand): Promise<Planned>;
  /** Stores the compaction. `askFor` is called again if another writer comes first. */
  apply(askFor: (head: Head) => Ask | Promise<Ask>): Promise<Planned>;
}

const folding = (cause: Demand["cause"], through: number, summary?: Demand["summary"]): Demand => ({
  cause,
  summary,
  cut: (state, setting) => foldThrough(state, through, setting, summary !== undefined),
});

export async function summarizeTurns(
  call: Call,
  home: Home,
  asked: Pick<SummaryJob, "summarizer" | "focus" | "signal">,
): Promise<CompactResult> {
  const { log, head, through } = call;
  const preview = await call.preview(folding("summarize", through));
  if (through === 0 || preview.state.folded.length === 0) return resultOf(preview);
  const base = await summaryAt(log, head, through);
  const terms = { ...asked, budget: preview.report.budget, room: preview.setting.room };
  const written = await writeSummary(home, log, head, base, through, terms);
  if (!written && !isCut(preview)) return resultOf(preview);

  let stored: SummaryRecord | undefined;
  const planned = await call.apply(async (now) => {
    // Another process may have summarized the same turns meanwhile.
    stored = await summaryAt(log, now, through);
    if (!written || stored?.to === through) return { demand: folding("summarize", through) };
    stored = written.record;
    const record = (draft: Draft): void => draft.set({ summary: draft.add("summary", written.record) });
    return { demand: folding("summarize", through, stored), record };
  });
  if (!written || stored !== written.record) {
    const used = stored && isCut(planned) ? toSummary(stored) : undefined;
    return { ...resultOf(planned), summary: used?.text, handle: used?.handle };
  }
  const { record, handle, usage, cost } = written;
  return {
    ...resultOf(planned),
    summary: record.text,
    summaryWritten: await announce(home, log.id, written),
    handle,
    usage,
    cost,
  };
}

export async function archiveTurns(call: Call, workspace: Workspace): Promise<CompactResult> {
  const { log, head, through } = call;
  const preview = await call.preview(folding("archive", through));
  const { turns, handle } = await turnsBetween(log, head, head.archived ?? 0, through);
  if (turns.length === 0 && !isCut(preview)) return resultOf(preview);
  if (turns.length > 0) await logTurns(workspace, log.id, handle, turns);
  const record: Ask["record"] = (draft) => draft.set({ archived: Math.max(through, draft.head.archived ?? 0) });
  return {
    ...resultOf(await call.apply(() => ({ demand: folding("archive", through), record }))),
    summaryWritten: turns.length > 0,
  };
}

/** The strategies that need nothing but the planner, and any dry run. */
export async function cutPlainly(
  call: Call,
  strategy: Demand["cause"],
  dryRun: boolean | undefined,
): Promise<CompactResult> {
  const { through } = call;
  const demand: Demand =
    strategy === "prune"
      ? { cause: strategy, cut: (state, setting) => pruneThrough(state, through, setting) }
      : folding(strategy, through);
  const preview = await call.preview(demand);
  const planned = dryRun || !isCut(preview) ? preview : await call.apply(() => ({ demand }));
  const { demanded, setting } = planned;
  return {
    ...resultOf(planned),
    ...(strategy === "prune" && demanded && savingsOf(demanded.before, demanded.after, setting)),
  };
}
