import { without } from "../../core/json.js";
import { isCall, isFromUser, type Message, mapParts, type Part } from "../../core/message.js";
import { dropped, type Repair, repairAt } from "./repair.js";
import { isErasedOpaque } from "./repair-erased.js";

const isLinked = (part: Part): boolean =>
  part.needs !== undefined || (part.type === "opaque" && (part.awaitsAnswer === true || isErasedOpaque(part)));

/** Drops half of a pair that only the provider understands, such as a server tool's call without its result. */
export function repairLinks(messages: readonly Message[], repairs: Repair[]): readonly Message[] {
  if (!messages.some((message) => message.parts.some(isLinked))) return messages;
  const parts = messages.flatMap((message) => message.parts);
  const needed = new Set(parts.map((part) => part.needs));
  const erased = new Set(parts.filter(isErasedOpaque));
  const lostAnswer = new Set<string | undefined>([...erased].flatMap((part) => part.needs ?? []));
  const lastWord = messages.findLastIndex(isFromUser);
  const present = new Set<string | undefined>([undefined]);
  return messages.map((message, at) =>
    mapParts(message, (part) => {
      if (isCall(part)) present.add(part.id);
      if (isCall(part) && !present.has(part.needs)) {
        repairs.push(repairAt(message, part, "the code that made a call is missing", "made it a direct call"));
        return { ...part, needs: undefined, raw: without(part.raw, "caller") };
      }
      if (part.type !== "opaque") return part;
      const isUnanswered = lostAnswer.has(part.id) || (part.awaitsAnswer && at < lastWord && !needed.has(part.id));
      if (present.has(part.needs) && !isUnanswered && !erased.has(part)) {
        present.add(part.id);
        return part;
      }
      const fault = erased.has(part) ? "was erased" : `has no ${isUnanswered ? "result" : "call"}`;
      repairs.push(dropped(message, part, `${part.label} ${fault}`));
      return undefined;
    }),
  );
}
