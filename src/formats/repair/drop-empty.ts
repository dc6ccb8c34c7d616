import { isReasoning, type Message } from "../../core/message.js";
import type { Rules } from "../rules.js";
import { dropped, type Repair } from "./repair.js";

/** Drops messages with nothing in them, and reasoning that leads to nothing. */
export function dropEmpty(messages: readonly Message[], rules: Rules, repairs: Repair[]): readonly Message[] {
  const kept: Message[] = [];
  for (const message of messages.toReversed()) {
    const next = kept.at(-1);
    if (message.parts.length === 0) {
      // A message that was emptied by another repair, or by a change of format, is already reported.
      if (message.raw && !message.edited) repairs.push(dropped(message, undefined, "a message is empty"));
    } else if (
      rules.refusesBareReasoning &&
      message.parts.every(isReasoning) &&
      !(next?.role === "assistant" && next.joins)
    ) {
      repairs.push(dropped(message, undefined, "reasoning is followed by no reply"));
    } else kept.push(message);
  }
  return kept.reverse();
}
