import { textOf } from "../core/message.js";
import { commandInText } from "./activity.js";
import { compact } from "./compact.js";
import { type Exchange, startsReply } from "./exchange.js";
import { isPinned } from "./keep.js";
import { addLoad, limitPassed } from "./media-limits.js";
import type { Setting } from "./setting.js";
import { type Slot, tokensOf, toSlot } from "./slot.js";
import { clipOutputs } from "./squeeze.js";
import type { PlanState } from "./state.js";

function admit(exchange: Exchange, previous: Slot | undefined, setting: Setting): Slot {
  const { policy, meter } = setting;
  const reply = exchange.kind === "user" ? previous?.exchange.messages.at(-1) : undefined;
  const slot = toSlot(
    exchange,
    previous,
    reply?.role === "assistant" ? commandInText(textOf(reply.parts)) : undefined,
    meter,
  );
  if (slot.tokens <= policy.maxToolOutputTokens || isPinned(slot, policy)) return slot;
  return clipOutputs(slot, policy.maxToolOutputTokens, "over maxToolOutputTokens", setting);
}

export const overflows = ({ tokens, load }: PlanState, setting: Setting): boolean =>
  tokens > setting.room || limitPassed(load, tokens, setting) !== undefined;

/**
 * Adds `exchanges` to the context, deciding once before each reply and once at the end: the points at which requests
 * were made. So a history gives the same state whether it comes turn by turn or all at once. Nothing changes until the
 * context overflows. Where even a compaction cannot make it fit, the state that is returned still overflows.
 */
export function advance(start: PlanState, exchanges: readonly Exchange[], setting: Setting): PlanState {
  let state = start;
  let slots = [...start.slots];
  let pinnedTokens = tokensOf(slots.filter((slot) => isPinned(slot, setting.policy)));
  for (const [at, exchange] of exchanges.entries()) {
    const slot = admit(exchange, slots.at(-1), setting);
    if (isPinned(slot, setting.policy)) pinnedTokens += slot.tokens;
    slots.push(slot);
    state = { ...state, slots, tokens: state.tokens + slot.tokens, load: addLoad(state.load, slot, setting) };
    const next = exchanges[at + 1];
    // Once what is pinned is over the room, no compaction can help.
    if ((next && !startsReply(next, exchange)) || pinnedTokens > setting.room || !overflows(state, setting)) continue;
    state = compact(state, setting);
    slots = [...state.slots];
  }
  return state;
}
