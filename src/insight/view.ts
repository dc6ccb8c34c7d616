import { hasCode, lacksBudget, messageOf } from "../core/errors.js";
import type { Envelope } from "../formats/codec.js";
import type { Checkpoint } from "../request/checkpoint-record.js";
import { type Ask, briefFor } from "../threads/context/brief.js";
import { previewContext } from "../threads/context/context.js";
import { type Planned, planRequest } from "../threads/context/planning.js";
import { supposing } from "../threads/context/preview.js";
import { budgetOf } from "../threads/context/scene.js";
import type { Window } from "../threads/context/window.js";
import type { Log } from "../threads/log/log.js";
import type { Head } from "../threads/log/records.js";
import type { ThreadUpdate } from "../threads/options.js";
import { StoredThread } from "../threads/stored-thread.js";
import type { AnyThread } from "../threads/thread.js";
import { type CompactionEntry, entryOf } from "./trail.js";

/** One dry run of the planner on a thread. Everything that insight tells is read from this. */
export interface View {
  readonly log: Log;
  readonly head: Head;
  readonly planned: Planned;
  /** `undefined` for a thread that has none, which is seen with nothing more cut. */
  readonly budget: number | undefined;
  /** Why `context()` would throw `cannot_fit`. Such a thread is seen with nothing more cut, too. */
  readonly refusal?: string;
  /** The compactions that the next `context()` will record. */
  readonly due: readonly CompactionEntry[];
  /** The time from which ages are measured. */
  readonly now: number;
}

/** More than any history within the limits can hold. */
const NO_BUDGET = 2 ** 40;

/** An empty thread has no request, but it has a budget, and perhaps a prompt and tools. */
async function planEmpty(window: Window, head: Head, ask: Ask): Promise<Planned> {
  const planned = await planRequest(window, await briefFor(window, head, ask), () => {});
  const tokens = head.body === undefined ? 0 : planned.history.fixedTokens;
  const report = { ...planned.report, tokensBefore: tokens, tokensAfter: tokens, changes: [] };
  return { ...planned, tokens, report, messages: [] };
}

/** @throws {ThreadfoldError} `invalid_config` if the thread has no budget. */
export async function budgetedView(window: Window, head: Head, ask: Ask): Promise<View> {
  const due: CompactionEntry[] = [];
  let previous = await window.checkpoint(head.checkpoint);
  const onDue = (checkpoint: Checkpoint): void => {
    due.push(entryOf(previous, checkpoint));
    previous = checkpoint;
  };
  const planned =
    head.branch.count === 0 ? await planEmpty(window, head, ask) : await previewContext(window, head, ask, onDue);
  return { log: window.log, head, planned, budget: planned.report.budget, due, now: Date.now() };
}

export async function viewAt(window: Window, head: Head, ask: Ask): Promise<View> {
  try {
    return await budgetedView(window, head, ask);
  } catch (error) {
    if (!lacksBudget(error)) throw error;
    const unbounded = { ...head, settings: { ...head.settings, budget: NO_BUDGET }, ceiling: undefined };
    const view = { ...(await budgetedView(window, unbounded, ask)), head };
    if (hasCode(error, "invalid_config")) return { ...view, budget: undefined };
    return { ...view, budget: await budgetOf(head, view.planned.history.route), refusal: messageOf(error) };
  }
}

interface Viewing {
  /** The thread is seen as it would be after this. */
  readonly update?: ThreadUpdate;
  /** For what means nothing without a budget that can be met. */
  readonly needsBudget?: boolean;
}

/** Runs `work` on a view of the thread. Only taking the view holds up the thread's later calls. */
export function withView<T>(thread: AnyThread, work: (view: View) => T | Promise<T>, how: Viewing = {}): Promise<T> {
  const view = StoredThread.within(thread, async ({ window }, { liveBody }) => {
    const { head, ask } = await supposing(window, how.update ?? {});
    return (how.needsBudget ? budgetedView : viewAt)(window, head, { ...ask, liveBody });
  });
  return StoredThread.aside(thread, async () => work(await view));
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
