import { type Part, textOf } from "../core/message.js";
import { commandInText } from "../tools/activity.js";
import { type Exchange, startsReply } from "./exchange.js";
import { turnSizesWith } from "./growth.js";
import { isPinned } from "./keep.js";
import { addLoad, findExceededLimit } from "./media-limits.js";
import type { PlanSettings } from "./settings.js";
import { type Cut, type Slot, tokensOf, toSlot, withCuts } from "./slot.js";
import { clipOutputs } from "./squeeze.js";
import type { PlanState } from "./state.js";

/** The previous exchange, and the tokens in the conversation up to its end. */
interface Previous {
  readonly exchange?: Exchange;
  readonly position: number;
}

/**
 * Makes the slot for an exchange. It applies any `recorded` cuts, and clips outputs that are over
 * `maxToolOutputTokens`.
 */
export function admit(
  exchange: Exchange,
  previous: Previous,
  settings: PlanSettings,
  recorded: Slot["cuts"] = new Map(),
): Slot {
  const { policy, meter } = settings;
  const reply = exchange.kind === "user" ? previous.exchange?.messages.at(-1) : undefined;
  const whole = toSlot(
    exchange,
    previous.position,
    reply?.role === "assistant" ? commandInText(textOf(reply.parts)) : undefined,
    meter,
  );
  const slot = withCuts(whole, recorded, meter);
  if (slot.tokens <= policy.maxToolOutputTokens || isPinned(slot, policy)) return slot;
  const { cuts } = clipOutputs(slot, policy.maxToolOutputTokens, "over maxToolOutputTokens", settings);
  if (cuts.size === recorded.size) return slot;
  // Order the cuts by part, so that the report is the same whichever of them had been recorded.
  const ordered = exchange.messages
    .flatMap(({ parts }) => parts)
    .flatMap((part): [Part, Cut][] => {
      const cut = recorded.get(part) ?? cuts.get(part);
      return cut ? [[part, cut]] : [];
    });
  return withCuts(whole, new Map(ordered), meter);
}

export const overflows = ({ tokens, load }: PlanState, settings: PlanSettings): boolean =>
  tokens > settings.room || findExceededLimit(load, tokens, settings) !== undefined;

interface Hooks {
  /** The cuts that were recorded for an exchange when it arrived. */
  findClips?(exchange: Exchange): Slot["cuts"] | undefined;
  /**
   * Adds recalled passages for a request. It must not keep a reference to `state.slots`, which is appended to later.
   */
  recall?(state: PlanState): PlanState;
}

interface AddResult {
  readonly state: PlanState;
  /** The index of the first exchange that was not added. */
  readonly next: number;
  readonly isDue: boolean;
}

/**
 * Adds `exchanges`, from index `from`, until a compaction is due. This is checked once before each reply and once at
 * the end, because those are the points at which requests were made.
 */
export function addUntilDue(
  start: PlanState,
  exchanges: readonly Exchange[],
  from: number,
  settings: PlanSettings,
  { findClips, recall }: Hooks = {},
): AddResult {
  const slots = [...start.slots];
  let state: PlanState = { ...start, slots };
  let pinnedTokens = tokensOf(slots.filter((slot) => isPinned(slot, settings.policy)));
  for (let at = from, exchange = exchanges[at]; exchange; exchange = exchanges[++at]) {
    const slot = admit(exchange, slots.at(-1) ?? { position: 0 }, settings, findClips?.(exchange));
    if (isPinned(slot, settings.policy)) pinnedTokens += slot.tokens;
    const turnSizes = turnSizesWith(state.turnSizes, slot, slots);
    slots.push(slot);
    state = { ...state, turnSizes, tokens: state.tokens + slot.tokens, load: addLoad(state.load, slot, settings) };
    const next = exchanges[at + 1];
    // If the pinned messages alone are over the room, no compaction can help.
    if ((next && !startsReply(next, exchange)) || pinnedTokens > settings.room) continue;
    if (recall && !overflows(state, settings)) state = recall(state);
    if (overflows(state, settings)) return { state, next: at + 1, isDue: true };
  }
  return { state, next: exchanges.length, isDue: false };
}
