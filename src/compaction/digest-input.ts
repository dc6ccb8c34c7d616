import type { DigestExchange } from "../digest/input.js";
import { type Reading, readContext } from "../digest/progress.js";
import { expandScripts } from "../digest/steps.js";
import type { ShownExchange } from "../digest/view.js";
import { outputsIn } from "../tools/outputs.js";
import { loggedIn } from "./exchange.js";
import type { PlanSettings } from "./settings.js";
import { listOutputs, type Slot } from "./slot.js";
import type { PlanState } from "./state.js";

/** The uncut exchanges of `slots`, in the form that the digest reads. */
export const toDigestExchanges = (slots: readonly Slot[], { policy }: PlanSettings): DigestExchange[] =>
  slots.map((slot) => {
    const { exchange, position, answers } = slot;
    return {
      kind: exchange.kind,
      messages: loggedIn(exchange),
      outputs: expandScripts(listOutputs(slot, policy), policy),
      position,
      answers,
    };
  });

/** The exchanges of `slots` as they are sent, with their cuts. */
export const toShownExchanges = (slots: readonly Slot[], { policy }: PlanSettings): ShownExchange[] =>
  slots.map((slot) => {
    const { exchange, messages, position, answers, cuts } = slot;
    const isCut = cuts.size > 0;
    const outputs = expandScripts(isCut ? outputsIn(messages, policy) : listOutputs(slot, policy), policy);
    return { kind: exchange.kind, messages, outputs, position, answers, isCut };
  });

/**
 * Returns a function that reads `state`'s context for the digest. The reading is made on the first call, and reused.
 */
export function createContextReader({ ledger, slots }: PlanState, settings: PlanSettings): () => Reading {
  let reading: Reading | undefined;
  return () => (reading ??= readContext(ledger, toDigestExchanges(slots, settings), settings));
}
