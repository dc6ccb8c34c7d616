import { isCall, isFromUser, type Message, mapParts, type Part } from "../../core/message.js";
import { dropped, type Repair } from "./repair.js";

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
