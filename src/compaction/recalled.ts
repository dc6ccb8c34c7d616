// Recalled passages in the context. A block stays where it is until the next compaction, so the cache stays warm.
import { isFromUser, type Message } from "../core/message.js";
import { sum } from "../core/sum.js";
import { isTyped } from "../digest/user-text.js";
import type { RecallBlock } from "../recall/block.js";
import type { PlanSettings } from "./settings.js";
import type { Slot } from "./slot.js";
import type { PlanState } from "./state.js";

const MAX_KEPT_SHARE = 0.25;

/** The message that the user typed, if that is what `slot` holds. */
const findAsk = ({ exchange, answers }: Slot): Message | undefined =>
  exchange.kind === "user"
    ? exchange.messages.find((message) => isFromUser(message) && isTyped(message, answers))
    : undefined;

export const recalledTokens = (blocks: readonly RecallBlock[], { meter }: PlanSettings): number =>
  sum(blocks, ({ message }) => meter.message(message));

/** `state` with those of `blocks` whose message it has, in place of its own. */
export function withRecalled(state: PlanState, blocks: readonly RecallBlock[], settings: PlanSettings): PlanState {
  if (blocks.length + state.recalled.length === 0) return state;
  const seqs = new Set(
    state.slots.flatMap(({ exchange, messages }) => (exchange.kind === "user" ? messages.map(({ seq }) => seq) : [])),
  );
  const recalled = blocks.filter(({ seq }) => seqs.has(seq));
  const tokens = state.tokens - recalledTokens(state.recalled, settings) + recalledTokens(recalled, settings);
  return { ...state, recalled, tokens };
}

/** The blocks of the turn in progress, which a compaction leaves alone. Past their share of the room, the oldest give way. */
export function listCurrentBlocks({ slots, recalled }: PlanState, settings: PlanSettings): readonly RecallBlock[] {
  if (recalled.length === 0) return recalled;
  const askAt = slots.findLastIndex(findAsk);
  const reply = slots.findLast(({ exchange }, at) => at < askAt && exchange.kind === "reply");
  const current = recalled.filter(({ seq }) => seq > (reply?.messages[0]?.seq ?? 0));
  return current.filter((_, at) => recalledTokens(current.slice(at), settings) <= settings.room * MAX_KEPT_SHARE);
}

/** The slots after the last reply in which the user typed something. Only these may be given a block. */
export function listOpenAsks({ slots }: PlanState): { readonly slot: Slot; readonly ask: Message }[] {
  return slots.slice(slots.findLastIndex(({ exchange }) => exchange.kind === "reply") + 1).flatMap((slot) => {
    const ask = findAsk(slot);
    return ask ? { slot, ask } : [];
  });
}
