import { budgetsAfter, unlessTooLarge } from "../../fit/shrink.js";
import { readRefusal } from "../../formats/provider-errors.js";
import type { Draft } from "../log/draft.js";
import { retryOnConflict } from "../log/log.js";
import { type Head, versionOf } from "../log/records.js";
import type { Ask } from "./brief.js";
import { buildContext, previewContext } from "./context.js";
import type { Window } from "./window.js";

/** The recovery of the request that the thread is still at, if one has begun. */
const recoveryOf = (head: Head): Head["recovery"] =>
  head.recovery?.version === versionOf(head) ? head.recovery : undefined;

/** Cutting did not help, so the fault is elsewhere. The thread is not left with a stub of its context and a tiny budget. */
export function giveUp(draft: Draft): void {
  const recovery = recoveryOf(draft.head);
  if (recovery)
    draft.set({
      checkpoint: recovery.checkpoint,
      ceiling: recovery.ceiling,
      recovery: { ...recovery, hasFailed: true },
    });
}

/** Lowers the budget after an overflow. `ask` is that of the request which the provider refused. */
export async function recoverFrom(error: unknown, window: Window, ask: Ask): Promise<boolean> {
  const refusal = readRefusal(error);
  if (refusal.kind !== "overflow") return false;
  const { log } = window;
  const head = await log.head();
  const recovery = recoveryOf(head) ?? { version: versionOf(head), checkpoint: head.checkpoint, ceiling: head.ceiling };
  if (recovery.hasFailed || head.branch.count === 0) return false;
  const tokens = (await unlessTooLarge(() => previewContext(window, head, ask)))?.tokens;
  if (tokens === undefined) return false;

  for (const ceiling of budgetsAfter(refusal, tokens)) {
    const record = (draft: Draft): void => draft.set({ ceiling, recovery });
    const build = async () => buildContext(window, { ...(await log.head()), ceiling }, { ...ask, record });
    if (await unlessTooLarge(() => retryOnConflict(log.id, build))) return true;
  }
  await log.commit(giveUp);
  return false;
}
