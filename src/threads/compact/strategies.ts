import { foldThrough, pruneThrough, type Saving, savingsOf } from "../../compaction/on-demand.js";
import type { PlanState } from "../../compaction/state.js";
import { startsTurn } from "../../core/message.js";
import type { Usage } from "../../formats/usage.js";
import type { SummaryJob } from "../../summaries/summarize.js";
import { logTurns } from "../../workspace/daily-log.js";
import type { Workspace } from "../../workspace/workspace.js";
import type { Ask, Demand } from "../context/brief.js";
import type { Planned } from "../context/planning.js";
import type { Home } from "../home.js";
import type { Draft } from "../log/draft.js";
import type { Log } from "../log/log.js";
import type { Head } from "../log/records.js";
import { newestSummary, summaryAt, toSummary } from "../log/summaries.js";
import { unarchivedTurns } from "../log/turns.js";
import { announce, writeSummary } from "./new-summary.js";

export interface CompactResult {
  /** How many turns left the context. One that an overflow would have folded anyway is not counted. */
  readonly turnsRemoved: number;
  /** Of the whole request, by our own count. */
  readonly tokensBefore: number;
  readonly tokensAfter: number;
  readonly percentSaved: number;
  /** The summary that now stands for the older turns: all its stretches, oldest first. */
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
  const { demanded, tokens: tokensAfter = 0 } = planned ?? {};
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
export interface Compacting {
  readonly log: Log;
  readonly head: Head;
  /** The last message that may be cut. */
  readonly through: number;
  /** What `demand` would do. It is a dry run. */
  preview(demand: Demand): Promise<Planned>;
  /** Stores the compaction, unless `seq` has been abandoned. `askFor` is called again if another writer comes first. */
  apply(seq: number, askFor: (head: Head) => Ask | Promise<Ask>): Promise<{ planned: Planned; ask: Ask }>;
}

const folding = (cause: Demand["cause"], through: number, summary?: Demand["summary"]): Demand => ({
  cause,
  summary,
  cut: (state, setting) => foldThrough(state, through, setting, summary !== undefined),
});

export async function summarizeTurns(
  call: Compacting,
  home: Home,
  asked: Pick<SummaryJob, "summarizer" | "focus" | "signal">,
): Promise<CompactResult> {
  const { log, head, through } = call;
  const preview = await call.preview(folding("summarize", through));
  const foldEnd = preview.plan.folded.at(-1)?.to;
  if (through === 0 || foldEnd === undefined) return resultOf(preview);
  // An agent's last turns seldom fit, so more may be folded or summarized already. A new summary never covers less.
  const newest = await newestSummary(log, head);
  const end = Math.max(through, foldEnd, newest?.to ?? 0);
  const base = asked.focus && newest?.to === end ? await summaryAt(log, head, end - 1) : newest;
  const written = await writeSummary(home, log, head, base, end, {
    ...asked,
    budget: preview.report.budget,
    room: preview.history.settings.room,
  });
  if (!written && !isCut(preview)) return resultOf(preview);

  const { planned, ask } = await call.apply(end, async (now) => {
    // Another process may have summarized the same turns meanwhile.
    const theirs = await newestSummary(log, now);
    if (!written || (now.summary !== head.summary && theirs && theirs.to >= end))
      return { demand: { ...folding("summarize", through), summary: theirs } };
    const record = (draft: Draft): void => draft.set({ summary: draft.add("summary", written.record) });
    return { demand: folding("summarize", through, written.record), record };
  });
  const used = ask.demand?.summary && (isCut(planned) || ask.record) ? toSummary(ask.demand.summary) : undefined;
  const result = {
    ...resultOf(planned),
    summary: used?.text,
    handle: used?.handle,
    usage: written?.usage,
    cost: written?.cost,
  };
  return written && ask.record ? { ...result, summaryWritten: await announce(home, log.id, written) } : result;
}

export async function archiveTurns(call: Compacting, workspace: Workspace): Promise<CompactResult> {
  const { log, head, through } = call;
  const preview = await call.preview(folding("archive", through));
  const { turns, handle } = await unarchivedTurns(log, head, through);
  const last = turns.at(-1);
  if (!last && !isCut(preview)) return resultOf(preview);
  if (last) await logTurns(workspace, log.id, handle, turns);
  const record = (draft: Draft): void => {
    if (last && through > (draft.head.archived?.seq ?? 0)) draft.set({ archived: { seq: through, turn: last.number } });
  };
  const { planned } = await call.apply(through, () => ({ demand: folding("archive", through), record }));
  return { ...resultOf(planned), summaryWritten: last !== undefined };
}

/** The strategies that need nothing but the planner, and any dry run. */
export async function cutPlainly(
  call: Compacting,
  strategy: Demand["cause"],
  dryRun: boolean | undefined,
): Promise<CompactResult> {
  const { through } = call;
  const demand: Demand =
    strategy === "prune"
      ? { cause: strategy, cut: (state, setting) => pruneThrough(state, through, setting) }
      : folding(strategy, through);
  const preview = await call.preview(demand);
  const planned = dryRun || !isCut(preview) ? preview : (await call.apply(through, () => ({ demand }))).planned;
  const {
    demanded,
    history: { settings: setting },
  } = planned;
  return {
    ...resultOf(planned),
    ...(strategy === "prune" && demanded && savingsOf(demanded.before, demanded.after, setting)),
  };
}
