import { isCall, isFromUser, isReasoning, type Message, mapParts, type Part } from "../../core/message.js";
import type { Rules } from "../rules.js";
import { dropped, type Repair } from "./repair-log.js";

const isLinked = (part: Part): boolean =>
  part.type === "opaque" && (part.needs !== undefined || part.awaitsAnswer === true);

/** Drops half of a pair that only the provider understands, such as a server tool's call without its result. */
export function repairLinks(messages: readonly Message[], repairs: Repair[]): readonly Message[] {
  if (!messages.some((message) => message.parts.some(isLinked))) return messages;
  const needed = new Set(messages.flatMap((message) => message.parts.map((part) => part.needs)));
  const lastWord = messages.findLastIndex(isFromUser);
  const present = new Set<string | undefined>([undefined]);
  return messages.map((message, at) =>
    mapParts(message, (part) => {
      if (isCall(part)) present.add(part.id);
      if (part.type !== "opaque") return part;
      const isUnanswered = part.awaitsAnswer && at < lastWord && !needed.has(part.id);
      if (present.has(part.needs) && !isUnanswered) {
        present.add(part.id);
        return part;
      }
      repairs.push(dropped(message, part, `${part.label} has no ${isUnanswered ? "result" : "call"}`));
      return undefined;
    }),
  );
}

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
