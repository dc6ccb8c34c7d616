import { withSlots } from "../compaction/compact.js";
import { type Exchange, loggedIn } from "../compaction/exchange.js";
import { admit } from "../compaction/planner.js";
import type { PlanSettings } from "../compaction/settings.js";
import type { Slot } from "../compaction/slot.js";
import { INITIAL_STATE, type PlanState } from "../compaction/state.js";
import { textOf } from "../core/message.js";
import { sum } from "../core/sum.js";
import { digestMessage } from "../digest/digest.js";
import { withRecallHint, writeRecallHint } from "../digest/recall-hint.js";
import type { Checkpoint, StoredSlot } from "./checkpoint-record.js";
import { isFoldedIn } from "./neighbours.js";
import type { PreparedHistory } from "./prepare.js";
import { countingKey, restoreCuts, storeCuts } from "./stored-cuts.js";

/** A history, with the planner's state after the first `added` of its exchanges. */
export interface PlannedHistory {
  readonly history: PreparedHistory;
  readonly plan: PlanState;
  readonly added: number;
}

const seqsIn = (exchange: Exchange): number[] => [...new Set(loggedIn(exchange).map(({ seq }) => seq))];
const highest = (seqs: readonly number[]): number => seqs.reduce((most, seq) => Math.max(most, seq), 0);

/**
 * The exchanges needed to rebuild the context: those kept, their neighbours, and the new ones from index `added` on.
 */
function neededExchanges(exchanges: readonly Exchange[], added: number, slots: readonly StoredSlot[]): Exchange[] {
  const kept = exchanges.map(slotFinder(slots));
  const needed = exchanges.filter((_, at) => at >= added || kept[at - 1] || kept[at] || kept[at + 1]);
  // If a system message came first in this list, it would be mistaken for the system prompt.
  return needed[0]?.kind === "instruction" ? [...exchanges.slice(0, 1), ...needed] : needed;
}

function storeSlot(slot: Slot, { meter }: PlanSettings): StoredSlot {
  const { exchange, position, cuts } = slot;
  const start = position - sum(exchange.messages, meter.message);
  return {
    kind: exchange.kind,
    seqs: seqsIn(exchange),
    start,
    cuts: cuts.size > 0 ? storeCuts(slot, meter) : undefined,
  };
}

/** Records the compaction that turned `before` into `after`. */
export function makeCheckpoint(
  cause: Checkpoint["cause"],
  { history: { exchanges, promptSeqs, route, recallTool }, plan: before, added }: PlannedHistory,
  after: PlanState,
  settings: PlanSettings,
): Checkpoint {
  const through = highest(exchanges.slice(0, added).flatMap(seqsIn));
  const slots = after.slots.map((slot) => storeSlot(slot, settings));
  const needs = new Set([...promptSeqs, ...neededExchanges(exchanges, added, slots).flatMap(seqsIn)]);
  const pinned = settings.policy.pinned.filter((seq) => seq <= through);
  return {
    cause,
    through,
    needs: [...needs].filter((seq) => seq <= through).sort((a, b) => a - b),
    pinned: pinned.length > 0 ? pinned : undefined,
    compactions: after.compactions,
    room: settings.room,
    tokensBefore: before.tokens,
    tokensAfter: after.tokens,
    turnSizes: [...after.turnSizes],
    folded: [...after.folded],
    digest: after.digest && { text: textOf(after.digest.parts), canRecall: recallTool !== undefined },
    recallTool,
    countedAs: countingKey(route),
    slots,
  };
}

/** Returns a function that finds an exchange's stored slot. An exchange that was folded has none. */
export function slotFinder(slots: readonly StoredSlot[]): (exchange: Exchange) => StoredSlot | undefined {
  const bySeq = new Map(slots.flatMap((slot) => slot.seqs.map((seq) => [`${slot.kind} ${seq}`, slot])));
  return (exchange) => bySeq.get(`${exchange.kind} ${loggedIn(exchange)[0]?.seq}`);
}

/**
 * The checkpoint's digest, with its recall hint brought up to date. A change to the tools or the prompt updates the
 * hint at once, because that change has already broken the cache. A tool that a later message announces waits for the
 * next compaction.
 */
function replayDigest(
  { digest, recallTool: recorded }: Checkpoint,
  { recallTool, thread }: PreparedHistory,
): string | undefined {
  if (!digest) return undefined;
  if (digest.canRecall && !recorded && recallTool) return digest.text;
  const isDeclared = [recorded, recallTool].some((tool) => tool && !tool.isAnnounced);
  return withRecallHint(digest.text, writeRecallHint(isDeclared ? recallTool : recorded, thread));
}

/**
 * Rebuilds the planner's state from a checkpoint. Nothing is planned again, so the context is exactly the one that was
 * sent. The state has an empty ledger, because only a compaction needs the ledger.
 */
export function replayCheckpoint(checkpoint: Checkpoint | undefined, history: PreparedHistory): PlannedHistory {
  const { exchanges, settings } = history;
  if (!checkpoint) return { history, plan: INITIAL_STATE, added: 0 };
  const { folded, compactions, turnSizes = [] } = checkpoint;
  const findSlot = slotFinder(checkpoint.slots);
  const meter = checkpoint.countedAs === countingKey(history.route) ? settings.meter : undefined;
  const lastStart = highest(checkpoint.slots.flatMap(({ seqs }) => seqs.slice(0, 1)));
  const isNew = (exchange: Exchange): boolean => {
    const seq = loggedIn(exchange)[0]?.seq;
    return seq !== undefined && !findSlot(exchange) && (seq > lastStart || !isFoldedIn(folded, seq));
  };
  const added = exchanges.findLastIndex((exchange) => !isNew(exchange)) + 1;

  const slots: Slot[] = [];
  for (const [at, exchange] of exchanges.slice(0, added).entries()) {
    const stored = findSlot(exchange);
    if (!stored && !isNew(exchange)) continue;
    const previous = { exchange: exchanges[at - 1], position: stored?.start ?? slots.at(-1)?.position ?? 0 };
    slots.push(admit(exchange, previous, settings, stored?.cuts && restoreCuts(exchange, stored.cuts, meter)));
  }
  const text = replayDigest(checkpoint, history);
  const message = text === undefined ? undefined : digestMessage(folded[0]?.from ?? 0, text);
  return {
    history,
    plan: withSlots({ ...INITIAL_STATE, folded, digest: message, compactions, turnSizes }, slots, settings),
    added,
  };
}
