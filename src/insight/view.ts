import { hasCode, lacksBudget, messageOf } from "../core/errors.js";
import { NO_BUDGET } from "../core/limits.js";
import type { Envelope } from "../formats/codec.js";
import type { Branch } from "../log/index.js";
import type { Checkpoint } from "../request/checkpoint-record.js";
import type { AnyThread, ThreadUpdate } from "../threads/index.js";
import {
  accessThread,
  type DryRun,
  dryRunApart,
  findBudget,
  type ManualCompaction,
  type ThreadRequest,
} from "../threads/internal.js";
import type { BudgetSource } from "../tokens/models.js";
import { type CompactionEntry, toEntry } from "./trail.js";

/** One dry run of the planner on a thread. Everything that insight tells is read from this. */
export interface View {
  readonly branch: Branch;
  readonly planned: ThreadRequest;
  /** `undefined` if the thread has no budget. The view then has no new cuts. */
  readonly budget: number | undefined;
  readonly budgetSource: BudgetSource | undefined;
  /** Why `context()` would throw `cannot_fit`. The view then has no new cuts either. */
  readonly refusal?: string;
  /** The compactions that the next `context()` will record. */
  readonly due: readonly CompactionEntry[];
  /** The time from which ages are measured. */
  readonly now: number;
}

/** An empty thread has no request, but it has a budget, and perhaps a prompt and tools. */
function withoutFiller(planned: ThreadRequest, { place }: Branch): ThreadRequest {
  const tokens = place.body === undefined ? 0 : planned.history.fixedTokens;
  const report = { ...planned.report, tokensBefore: tokens, tokensAfter: tokens, changes: [] };
  return { ...planned, tokens, report, messages: [] };
}

/** @throws {ThreadfoldError} `invalid_config` if the thread has no budget. */
export async function budgetedView(branch: Branch, dryRun: DryRun, manual?: ManualCompaction): Promise<View> {
  const made: Checkpoint[] = [];
  const built = await dryRun(branch, {
    manual,
    onCompaction: (checkpoint) => made.push({ ...checkpoint, digest: undefined }),
  });
  const recorded = made.length > 0 ? (await branch.checkpointsBack().next()).value : undefined;
  const due = made.map((checkpoint, at) => toEntry(made[at - 1] ?? recorded, checkpoint));
  const planned = branch.count === 0 ? withoutFiller(built, branch) : built;
  const { budget, budgetSource } = planned.report;
  return { branch, planned, budget, budgetSource, due, now: Date.now() };
}

export async function viewAt(branch: Branch, dryRun = dryRunApart, manual?: ManualCompaction): Promise<View> {
  try {
    return await budgetedView(branch, dryRun, manual);
  } catch (error) {
    if (!lacksBudget(error)) throw error;
    const unbounded = branch.at(
      { ...branch.place, ceiling: undefined },
      { ...branch.head.settings, budget: NO_BUDGET },
    );
    const view = { ...(await budgetedView(unbounded, dryRun, manual)), branch };
    if (hasCode(error, "invalid_config")) return { ...view, budget: undefined, budgetSource: undefined };
    return { ...view, ...(await findBudget(branch, view.planned.history.route)), refusal: messageOf(error) };
  }
}

interface Viewing {
  /** The thread is seen as it would be after this. */
  readonly update?: ThreadUpdate;
  /** Throws, as `context()` would, unless the thread has a budget that can be met. */
  readonly needsBudget?: boolean;
}

/** Runs `work` on a view of the thread. Only taking the view holds up the thread's later calls. */
export function withView<T>(thread: AnyThread, work: (view: View) => T | Promise<T>, how: Viewing = {}): Promise<T> {
  const access = accessThread(thread);
  const view = access.preview(
    (branch, dryRun) => (how.needsBudget ? budgetedView : viewAt)(branch, dryRun),
    how.update,
  );
  return access.beforeClose(async () => work(await view));
}

/** The size of the request if the compactions that are due were not made: by our count, or the provider's if higher. */
export const tokensBeforeDue = ({ planned, due }: View): number =>
  due.reduce(
    (tokens, { tokensBefore, tokensAfter }) => tokens + tokensBefore - tokensAfter,
    planned.tokens + planned.driftBefore,
  );

/** What the request would hold with nothing cut, by our own count. */
export const tokensUncutIn = ({ planned: { tokens, report } }: View): number =>
  tokens + report.tokensBefore - report.tokensAfter;

/** The prompt and tools, as they are sent. */
export const envelopeIn = ({ planned: { history } }: View): Envelope =>
  history.route.destination.codec.readEnvelope(history.body ?? {});
