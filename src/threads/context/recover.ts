import { NO_BUDGET } from "../../core/limits.js";
import { budgetsAfter, unlessTooLarge } from "../../fit/shrink.js";
import { readRefusal } from "../../formats/provider-errors.js";
import { type Branch, currentBranch } from "../../log/branch.js";
import type { Draft } from "../../log/draft.js";
import type { Log } from "../../log/log.js";
import { changeForRequest, findRequestBranch } from "../../log/places.js";
import { type Place, tipAt } from "../../log/records.js";
import { retryOnConflict } from "../../log/retry-on-conflict.js";
import { buildContext, previewContext } from "./build-context.js";
import type { ContextCache } from "./context-cache.js";
import type { RequestOptions } from "./request-options.js";

/** The recovery of the request that ends at `place`, if one has begun. */
const findRecovery = (place: Place): Place["recovery"] =>
  place.recovery?.seq === tipAt(place) ? place.recovery : undefined;

/**
 * Undoes a recovery that did not help, so that the branch is not left with a tiny context and budget for a fault that
 * lies elsewhere.
 */
export async function undoRecovery(log: Log, seq: number): Promise<void> {
  await log.commit((draft) =>
    changeForRequest(log, draft, seq, () => {
      const recovery = findRecovery(draft.place);
      if (recovery)
        draft.setPlace({
          checkpoint: recovery.checkpoint,
          ceiling: recovery.ceiling,
          recovery: { ...recovery, hasFailed: true },
        });
    }),
  );
}

/** Lowers the budget of `branch` after an overflow. `options` are those of the request which the provider refused. */
export async function recoverFrom(
  error: unknown,
  cache: ContextCache,
  branch: Branch,
  options: RequestOptions,
): Promise<boolean> {
  const refusal = readRefusal(error);
  if (refusal.kind !== "overflow") return false;
  const { log, place, tip } = branch;
  const recovery = findRecovery(place) ?? { seq: tip, checkpoint: place.checkpoint, ceiling: place.ceiling };
  if (recovery.hasFailed || branch.count === 0) return false;
  const asSent = { ...options, fallbackBudget: NO_BUDGET, onCompaction: undefined };
  const tokens = (await unlessTooLarge(() => previewContext(cache, branch, asSent)))?.tokens;
  if (tokens === undefined) return false;

  for (const ceiling of budgetsAfter(refusal, tokens)) {
    const record = (draft: Draft): void => draft.setPlace({ ceiling, recovery });
    const build = async () => {
      const now = await findRequestBranch(await currentBranch(log), tip);
      return buildContext(cache, now.at({ ...now.place, ceiling }), { ...options, record });
    };
    if (await unlessTooLarge(() => retryOnConflict(log.id, build))) return true;
  }
  await undoRecovery(log, tip);
  return false;
}
