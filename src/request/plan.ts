import { compact } from "../compaction/compact.js";
import { type Exchange, startsReply } from "../compaction/exchange.js";
import { isPinned } from "../compaction/keep.js";
import { addUntilDue } from "../compaction/planner.js";
import { listUnanswered, withRecalled } from "../compaction/recalled.js";
import { planKey } from "../compaction/settings.js";
import type { PlanState } from "../compaction/state.js";
import { sameValue } from "../core/values.js";
import { HistoryIndex } from "../search/history-index.js";
import { type PlannedHistory, replayCheckpoint } from "./checkpoint.js";
import type { PreparedHistory } from "./prepare.js";
import { recallFromHistory } from "./recall-from-history.js";
import type { Memo, RequestState } from "./state.js";
import { restoreCuts } from "./stored-cuts.js";

/** How many plans the memo keeps: enough to resume after the last turn or two is edited or regenerated. */
const MAX_PLANS = 4;

/** Whether planning `exchanges` from the start would have passed through the state after `planned`. */
function leadsTo(planned: readonly Exchange[], exchanges: readonly Exchange[]): boolean {
  const [last, next] = [planned.at(-1), exchanges[planned.length]];
  if (planned.length > exchanges.length || (last && next && !startsReply(next, last))) return false;
  return planned.every(({ messages }, at) => sameValue(messages, exchanges[at]?.messages));
}

/**
 * Adds the exchanges to the context, starting where the memo or the checkpoint left off. It compacts wherever a
 * compaction is due, so a history gets the same plan turn by turn as all at once. With `decisions`, it stops at a due
 * compaction instead.
 */
export function planHistory(
  history: PreparedHistory,
  { memo, decisions }: RequestState,
): PlannedHistory & { readonly memo: Memo } {
  const { exchanges, settings, repaired } = history;
  const [key, checkpoint] = [planKey(settings), decisions?.checkpoint];
  const plans = memo.plans.filter((known) => known.checkpoint === checkpoint);
  const earlier = plans.findLast((known) => known.key === key && leadsTo(known.exchanges, exchanges));
  let { plan, added } = earlier
    ? { plan: earlier.plan, added: earlier.exchanges.length }
    : replayCheckpoint(checkpoint, history);
  const findClips = (exchange: Exchange) => {
    const seqs = decisions?.clips?.size ? new Set(exchange.messages.map(({ seq }) => seq)) : [];
    const cuts = [...seqs].flatMap((seq) => decisions?.clips?.get(seq) ?? []);
    return cuts.length > 0 && !isPinned({ exchange }, settings.policy)
      ? restoreCuts(exchange, cuts, settings.meter)
      : undefined;
  };
  const index = memo.index ?? new HistoryIndex();
  const recalls = !decisions && settings.policy.recall !== false;
  const recall = recalls ? (state: PlanState) => recallFromHistory(state, history, index, false) : undefined;
  const cut = (state: PlanState): PlanState => {
    if (!recalls || listUnanswered(state).length === 0) return compact(state, settings);
    // Recall for a new turn comes after the compaction, which may fold the very message that the user asks about.
    return recallFromHistory(compact(state, settings, []), history, index, true);
  };
  // A thread's recalled blocks stay out of the memo, because an erasure in another thread can remove a block's passage.
  const withRecorded = (state: PlanState) =>
    decisions ? withRecalled(state, decisions.recalled ?? [], settings) : state;
  while (added < exchanges.length) {
    const { state, next, isDue } = addUntilDue(plan, exchanges, added, settings, { findClips, recall });
    if (isDue && decisions) return { history, plan: withRecorded(state), added: next, memo: { repaired, plans } };
    [plan, added] = [isDue ? cut(state) : state, next];
  }
  if (plan !== earlier?.plan) plans.push({ key, checkpoint, exchanges, plan });
  return { history, plan: withRecorded(plan), added, memo: { repaired, index, plans: plans.slice(-MAX_PLANS) } };
}
