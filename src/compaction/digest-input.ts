import type { DigestExchange } from "../digest/input.js";
import { type Reading, readContext } from "../digest/progress.js";
import { expandScripts } from "../digest/steps.js";
import type { ShownExchange } from "../digest/view.js";
import { outputsIn } from "../tools/outputs.js";
import { loggedIn } from "./exchange.js";
import type { PlanSettings } from "./settings.js";
import { outputsOf, type Slot } from "./slot.js";
import type { PlanState } from "./state.js";

/** The uncut exchanges of `slots`, in the form that the digest reads. */
export const originalsOf = (slots: readonly Slot[], { policy }: PlanSettings): DigestExchange[] =>
  slots.map((slot) => {
    const { exchange, position, answers } = slot;
    return {
      kind: exchange.kind,
      messages: loggedIn(exchange),
      outputs: expandScripts(outputsOf(slot, policy), policy),
      position,
      answers,
    };
  });

/** The exchanges of `slots` as they are sent, with their cuts. */
export const toShownExchanges = (slots: readonly Slot[], { policy }: PlanSettings): ShownExchange[] =>
  slots.map((slot) => {
    const { exchange, messages, position, answers, cuts } = slot;
    const isCut = cuts.size > 0;
    const outputs = expandScripts(isCut ? outputsIn(messages, policy) : outputsOf(slot, policy), policy);
    return { kind: exchange.kind, messages, outputs, position, answers, isCut };
  });

/**
 * Returns a function that reads `state`'s context for the digest. The reading is made on the first call, and reused.
 */
export function readerOf({ ledger, slots }: PlanState, settings: PlanSettings): () => Reading {
  let reading: Reading | undefined;
  return () => (reading ??= readContext(ledger, originalsOf(slots, settings), settings));
}
