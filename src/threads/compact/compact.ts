import { hasCode, ThreadfoldError } from "../../core/errors.js";
import { quoted } from "../../core/text.js";
import type { Ask } from "../context/brief.js";
import { buildContext, previewContext } from "../context/context.js";
import type { Home } from "../home.js";
import { isLive, lastLiveSeq } from "../log/branch.js";
import { type Log, retryOnConflict } from "../log/log.js";
import type { Head } from "../log/records.js";
import { endOfOlderTurns } from "../log/turns.js";
import type { CompactOptions } from "../options.js";
import type { Identity, Session } from "../sessions.js";
import { reportFailure } from "./new-summary.js";
import {
  archiveTurns,
  type Compacting,
  type CompactResult,
  cutPlainly,
  resultOf,
  summarizeTurns,
} from "./strategies.js";

const KEEP_RECENT = { summarize: 5, truncate: 5, archive: 10 };

type Strategy = NonNullable<CompactOptions["strategy"]>;

/** Runs one step of the work when the thread is free. */
type RunStep = <T>(work: (session: Session) => Promise<T>) => Promise<T>;

function cutEnd(log: Log, head: Head, strategy: Strategy, keepRecent: number | undefined): Promise<number> {
  const turns =
    keepRecent ?? (strategy === "prune" ? (head.settings.policy?.protectTurns ?? 0) : KEEP_RECENT[strategy]);
  return strategy === "prune" && turns === 0 ? lastLiveSeq(log, head) : endOfOlderTurns(log, head, turns);
}

async function whileCompacting(
  runStep: RunStep,
  ask: Ask,
  strategy: Strategy,
  keepRecent: number | undefined,
  work: (call: Compacting) => Promise<CompactResult>,
): Promise<CompactResult> {
  const { log, head } = await runStep(async ({ log }) => ({ log, head: await log.head() }));
  if (head.branch.count === 0) return resultOf(undefined);
  const through = await cutEnd(log, head, strategy, keepRecent);
  const preview: Compacting["preview"] = (demand) =>
    runStep(({ window }) => previewContext(window, head, { ...ask, demand }));
  const apply: Compacting["apply"] = (seq, askFor) =>
    runStep(({ window }) =>
      retryOnConflict(log.id, async () => {
        const now = await log.head();
        if (seq > 0 && !(await isLive(log, now, seq)))
          throw new ThreadfoldError(
            "conflict",
            `The thread ${quoted(log.id)} was rewound while it was being compacted, so its context was left as it is. Try again.`,
          );
        const asked = await askFor(now);
        const planned = await buildContext(window, now, { ...ask, ...asked });
        return planned && { planned, ask: asked };
      }),
    );
  return work({ log, head, through, preview, apply });
}

const needs = (strategy: Strategy, what: string): ThreadfoldError =>
  new ThreadfoldError("invalid_config", `The strategy "${strategy}" needs a ${what}. Give one, or use "truncate".`);

export function compactThread(home: Home, thread: Identity, ask: Ask, options: CompactOptions): Promise<CompactResult> {
  const { summarizer = home.summarizer, keepRecent, focus, dryRun } = options;
  const { strategy = summarizer || focus ? "summarize" : "truncate" } = options;
  const { workspace, sessions, tasks } = home;
  // What waits on a summarizer or a workspace lets the thread's other calls go on between its steps.
  const asTask = (work: (call: Compacting, signal: AbortSignal) => Promise<CompactResult>): Promise<CompactResult> =>
    tasks.run(thread, (signal) =>
      whileCompacting(
        (step) => sessions.run(thread, step),
        ask,
        strategy,
        keepRecent,
        (call) => work(call, signal),
      ).catch((error) => {
        if (hasCode(error, "summary_failed") || hasCode(error, "archive_failed"))
          reportFailure(home, thread.id, error, signal);
        throw error;
      }),
    );

  if (strategy === "archive" && !dryRun) {
    if (!workspace) throw needs(strategy, "workspace");
    return asTask((call) => archiveTurns(call, workspace));
  }
  if (strategy === "summarize" && !dryRun) {
    if (!summarizer) throw needs(strategy, "summarizer");
    return asTask((call, signal) => summarizeTurns(call, home, { summarizer, focus, signal }));
  }
  return sessions.run(thread, (session) =>
    whileCompacting(
      (step) => step(session),
      ask,
      strategy,
      keepRecent,
      (call) => cutPlainly(call, strategy, dryRun),
    ),
  );
}
