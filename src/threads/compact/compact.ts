import { hasCode, ThreadfoldError } from "../../core/errors.js";
import { quoted } from "../../core/text.js";
import { type Branch, currentBranch } from "../../log/branch.js";
import { findBranchEnd } from "../../log/places.js";
import type { Identity } from "../../log/records.js";
import { retryOnConflict } from "../../log/retry-on-conflict.js";
import { endOfOlderTurns } from "../../log/turns.js";
import { buildContext, previewContext } from "../context/build-context.js";
import type { RequestOptions } from "../context/request-options.js";
import type { CompactOptions, CompactStrategy } from "../options.js";
import type { Services } from "../services.js";
import type { Session } from "../sessions.js";
import { reportFailure } from "./new-summary.js";
import {
  archiveTurns,
  type Compacting,
  type CompactResult,
  cutWithoutModel,
  summarizeTurns,
  toResult,
} from "./strategies.js";

const KEEP_RECENT = { summarize: 5, truncate: 5, archive: 10 };

/** Runs one step of the work when the thread is free. */
type RunStep = <T>(work: (session: Session) => Promise<T>) => Promise<T>;

async function cutEnd(branch: Branch, strategy: CompactStrategy, keepRecent: number | undefined): Promise<number> {
  const turns =
    keepRecent ?? (strategy === "prune" ? (branch.head.settings.policy?.protectTurns ?? 0) : KEEP_RECENT[strategy]);
  return strategy === "prune" && turns === 0 ? branch.tip : endOfOlderTurns(branch, turns);
}

/**
 * Returns the branch to compact. That is the current branch, unless a side call became current while the branch that
 * ended at `tip` was being compacted.
 */
async function findCompacted(current: Branch, tip: number, through: number): Promise<Branch> {
  if (through === 0 || (await current.has(through))) return current;
  const [last] = await current.readWithoutPieces(current.tip > 0 ? [current.tip] : []);
  return last?.resentAfter === undefined ? current : current.at((await findBranchEnd(current, tip)).place);
}

async function whileCompacting(
  runStep: RunStep,
  common: RequestOptions,
  strategy: CompactStrategy,
  keepRecent: number | undefined,
  work: (call: Compacting) => Promise<CompactResult>,
): Promise<CompactResult> {
  const branch = await runStep(({ log }) => currentBranch(log));
  const { log } = branch;
  if (branch.count === 0) return toResult(undefined);
  const through = await cutEnd(branch, strategy, keepRecent);
  const preview: Compacting["preview"] = (manual) =>
    runStep(({ cache }) => previewContext(cache, branch, { ...common, manual, onCompaction: undefined }));
  const apply: Compacting["apply"] = (seq, makeOptions) =>
    runStep(({ cache }) =>
      retryOnConflict(log.id, async () => {
        const now = await findCompacted(await currentBranch(log), branch.tip, seq);
        if (seq > 0 && !(await now.has(seq)))
          throw new ThreadfoldError(
            "conflict",
            `The thread ${quoted(log.id)} was rewound while it was being compacted, so its context was left as it is. Try again.`,
          );
        const asked = await makeOptions(now);
        const planned = await buildContext(cache, now, { ...common, ...asked });
        return planned && { planned, options: asked };
      }),
    );
  return work({ branch, through, preview, apply });
}

const missingService = (strategy: CompactStrategy, what: string): ThreadfoldError =>
  new ThreadfoldError(
    "invalid_config",
    `The strategy "${strategy}" needs a ${what}. Pass one to openMemory, or use the strategy "truncate".`,
  );

export function compactThread(
  services: Services,
  thread: Identity,
  common: RequestOptions,
  options: CompactOptions,
): Promise<CompactResult> {
  const { summarizer = services.summarizer, keepRecent, focus, dryRun } = options;
  const { strategy = summarizer || focus ? "summarize" : "truncate" } = options;
  const { dailyLogs, sessions, tasks } = services;
  // Work that waits for a summarizer or a workspace runs as a task, so that the thread's other calls can go on between
  // its steps.
  const asTask = (work: (call: Compacting, signal: AbortSignal) => Promise<CompactResult>): Promise<CompactResult> =>
    tasks.run(thread, (signal) =>
      whileCompacting(
        (step) => sessions.run(thread, step),
        common,
        strategy,
        keepRecent,
        (call) => work(call, signal),
      ).catch((error) => {
        if (hasCode(error, "summary_failed") || hasCode(error, "archive_failed"))
          reportFailure(services, thread.id, error, signal);
        throw error;
      }),
    );

  if (strategy === "archive" && !dryRun) {
    if (!dailyLogs.workspace) throw missingService(strategy, "workspace");
    return asTask((call) => archiveTurns(call, services));
  }
  if (strategy === "summarize" && !dryRun) {
    if (!summarizer) throw missingService(strategy, "summarizer");
    return asTask((call, signal) => summarizeTurns(call, services, { summarizer, focus, signal }));
  }
  return sessions.run(thread, (session) =>
    whileCompacting(
      (step) => step(session),
      common,
      strategy,
      keepRecent,
      (call) => cutWithoutModel(call, strategy, dryRun),
    ),
  );
}
