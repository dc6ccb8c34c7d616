import { isReasoning, type Message, type Part } from "../../core/message.js";
import type { Rules } from "../rules.js";
import { dropped, type Repair } from "./repair.js";

/** Whether `next` may continue the reply. An item of unknown type may, whatever role it was given. */
function mayBeReply(next: Message | undefined): boolean {
  const isUnknown = (part: Part) => part.type === "opaque" && (part.needs ?? []).every((need) => need.mayBeMissing);
  return next?.joins === true && (next.role === "assistant" || (next.role === "tool" && next.parts.every(isUnknown)));
}

/** Drops empty messages, and reasoning that no reply follows. */
export function dropEmpty(messages: readonly Message[], rules: Rules, repairs: Repair[]): readonly Message[] {
  const kept: Message[] = [];
  for (const message of messages.toReversed()) {
    const next = kept.at(-1);
    if (message.parts.length === 0) {
      // A message that was emptied by another repair, or by a change of format, is already reported.
      if (message.raw && !message.edited) repairs.push(dropped(message, undefined, "a message is empty"));
    } else if (rules.refusesBareReasoning && message.parts.every(isReasoning) && !mayBeReply(next)) {
      repairs.push(dropped(message, undefined, "reasoning is followed by no reply"));
    } else kept.push(message);
  }
  return kept.reverse();
}
