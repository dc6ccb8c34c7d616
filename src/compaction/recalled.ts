// Recalled passages in the context. A block stays where it is until the next compaction, so the cache stays warm.
import { isFromUser, type Message } from "../core/message.js";
import { sum } from "../core/sum.js";
import { isTyped } from "../digest/user-text.js";
import type { RecallBlock } from "../recall/block.js";
import type { PlanSettings } from "./settings.js";
import type { Slot } from "./slot.js";
import type { PlanState } from "./state.js";

/** The share of the room that recalled blocks may keep through a compaction. */
const MAX_KEPT_SHARE = 0.25;

/** The message that the user typed, if `slot` has one. */
const findTypedMessage = ({ exchange, answers }: Slot): Message | undefined =>
  exchange.kind === "user"
    ? exchange.messages.find((message) => isFromUser(message) && isTyped(message, answers))
    : undefined;

export const recalledTokens = (blocks: readonly RecallBlock[], { meter }: PlanSettings): number =>
  sum(blocks, ({ message }) => meter.message(message));

/**
 * Replaces the recalled blocks of `state` with `blocks`, dropping any whose user message is no longer in the context.
 */
export function withRecalled(state: PlanState, blocks: readonly RecallBlock[], settings: PlanSettings): PlanState {
  if (blocks.length + state.recalled.length === 0) return state;
  const seqs = new Set(
    state.slots.flatMap(({ exchange, messages }) => (exchange.kind === "user" ? messages.map(({ seq }) => seq) : [])),
  );
  const recalled = blocks.filter(({ seq }) => seqs.has(seq));
  const tokens = state.tokens - recalledTokens(state.recalled, settings) + recalledTokens(recalled, settings);
  return { ...state, recalled, tokens };
}

/**
 * The blocks of the current turn, which a compaction keeps. If they exceed their share of the room, the oldest are
 * dropped.
 */
export function listCurrentBlocks({ slots, recalled }: PlanState, settings: PlanSettings): readonly RecallBlock[] {
  if (recalled.length === 0) return recalled;
  const typedAt = slots.findLastIndex(findTypedMessage);
  const reply = slots.findLast(({ exchange }, at) => at < typedAt && exchange.kind === "reply");
  const current = recalled.filter(({ seq }) => seq > (reply?.messages[0]?.seq ?? 0));
  return current.filter((_, at) => recalledTokens(current.slice(at), settings) <= settings.room * MAX_KEPT_SHARE);
}

/** The messages that the user typed after the last reply, with their slots. Only these may get a recalled block. */
export function listUnanswered({ slots }: PlanState): { readonly slot: Slot; readonly ask: Message }[] {
  return slots.slice(slots.findLastIndex(({ exchange }) => exchange.kind === "reply") + 1).flatMap((slot) => {
    const ask = findTypedMessage(slot);
    return ask ? { slot, ask } : [];
  });
}
