import { foldThrough, pruneThrough, type Saving, savingsOf } from "../compaction/on-demand.js";
import type { PlanState } from "../compaction/state.js";
import { hasCode, ThreadfoldError } from "../core/errors.js";
import { quoted } from "../core/text.js";
import type { Usage } from "../formats/usage.js";
import type { Summarizer } from "../summaries/summarizer.js";
import { logTurns } from "../workspace/daily-log.js";
import type { Workspace } from "../workspace/workspace.js";
import { isLive, lastLiveSeq } from "./branch.js";
import type { Ask, Demand } from "./brief.js";
import { buildContext, previewContext } from "./context.js";
import type { Draft } from "./draft.js";
import type { Home } from "./home.js";
import { type Log, untilWon } from "./log.js";
import { announce, reportFailure, writeSummary } from "./new-summary.js";
import type { CompactOptions } from "./options.js";
import type { Planned } from "./planning.js";
import type { Head, SummaryRecord } from "./records.js";

import type { Identity } from "./sessions.js";
import { summaryAt, toSummary } from "./summaries.js";
import { endOfOlderTurns, startsTurn, turnsBetween } from "./turns.js";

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

const KEEP_RECENT = { summarize: 5, truncate: 5, archive: 10 };

const turnsIn = ({ slots }: PlanState): number =>
  slots.filter(({ exchange }) => exchange.messages.some(startsTurn)).length;

const isCut = ({ demanded }: Planned): boolean => demanded?.after !== demanded?.before;

function resultOf(planned: Planned | undefined): CompactResult {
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
interface Call {
  readonly home: Home;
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

async function summarizeTurns(
  call: Call,
  summarizer: Summarizer,
  focus: string | undefined,
  signal: AbortSignal,
): Promise<CompactResult> {
  const { home, log, head, through } = call;
  const preview = await call.preview(folding("summarize", through));
  if (through === 0 || preview.state.folded.length === 0) return resultOf(preview);
  const base = await summaryAt(log, head, through);
  const terms = { summarizer, focus, budget: preview.report.budget, room: preview.setting.room, signal };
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

async function archiveTurns(call: Call, workspace: Workspace): Promise<CompactResult> {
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
async function cutPlainly(call: Call, strategy: Demand["cause"], dryRun: boolean | undefined): Promise<CompactResult> {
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

function openCall(home: Home, thread: Identity, ask: Ask, view: { log: Log; head: Head }, through: number): Call {
  const { log, head } = view;
  const preview: Call["preview"] = (demand) =>
    home.sessions.run(thread, ({ window }) => previewContext(window, head, { ...ask, demand }));
  const apply: Call["apply"] = (askFor) =>
    home.sessions.run(thread, ({ window }) =>
      untilWon(thread.id, async () => {
        const now = await log.head();
        if (through > 0 && !(await isLive(log, now, through)))
          throw new ThreadfoldError(
            "conflict",
            `The thread ${quoted(thread.id)} was rewound while it was being compacted, so its context was left as it is. Try again.`,
          );
        return buildContext(window, now, { ...ask, ...(await askFor(now)) });
      }),
    );
  return { home, log, head, through, preview, apply };
}

async function cutEnd(
  log: Log,
  head: Head,
  strategy: NonNullable<CompactOptions["strategy"]>,
  keepRecent: number | undefined,
): Promise<number> {
  const turns =
    keepRecent ?? (strategy === "prune" ? (head.settings.policy?.protectTurns ?? 0) : KEEP_RECENT[strategy]);
  return strategy === "prune" && turns === 0 ? lastLiveSeq(log, head) : endOfOlderTurns(log, head, turns);
}

export function compactThread(home: Home, thread: Identity, ask: Ask, options: CompactOptions): Promise<CompactResult> {
  const {
    summarizer = home.summarizer,
    strategy = summarizer ? "summarize" : "truncate",
    keepRecent,
    focus,
    dryRun,
  } = options;
  const { workspace } = home;
  if (strategy === "summarize" && !summarizer && !dryRun)
    throw new ThreadfoldError(
      "invalid_config",
      'The strategy "summarize" needs a summarizer. Give one, or use "truncate".',
    );
  if (strategy === "archive" && !workspace)
    throw new ThreadfoldError(
      "invalid_config",
      'The strategy "archive" needs a workspace. Give one, or use "truncate".',
    );

  const work = async (signal?: AbortSignal): Promise<CompactResult> => {
    const view = await home.sessions.run(thread, async ({ log }) => ({ log, head: await log.head() }));
    if (view.head.branch.count === 0) return resultOf(undefined);
    const call = openCall(home, thread, ask, view, await cutEnd(view.log, view.head, strategy, keepRecent));
    if (signal && summarizer && strategy === "summarize") return summarizeTurns(call, summarizer, focus, signal);
    return signal && workspace ? archiveTurns(call, workspace) : cutPlainly(call, strategy, dryRun);
  };
  if (dryRun || strategy === "truncate" || strategy === "prune") return work();
  return home.tasks.run(thread, (signal) =>
    work(signal).catch((error: unknown) => {
      if (hasCode(error, "summary_failed") || hasCode(error, "archive_failed"))
        reportFailure(home, thread.id, error, signal);
      throw error;
    }),
  );
}
