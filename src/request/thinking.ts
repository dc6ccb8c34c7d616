import { isReasoning, type Message, mapParts } from "../core/message.js";
import { oncePer } from "../core/once.js";
import { dropped, type Repair } from "../formats/repair/repair.js";

export const hasThinking = ({ parts }: Message): boolean => parts.some(isReasoning);

/** The same object each time, so that its count and its plan are remembered. */
const withoutReasoning = oncePer((message: Message) =>
  mapParts(message, (part) => (isReasoning(part) ? undefined : part)),
);

/** For models that bind signed thinking to everything before it: takes it out of the messages up to `lastSeq`. */
export function stripThinking(messages: readonly Message[], lastSeq: number, repairs: Repair[]): Message[] {
  return messages.map((message) => {
    if (message.seq > lastSeq || !hasThinking(message)) return message;
    const repair = dropped(message, undefined, "thinking is bound to a history that has changed");
    repairs.push({ ...repair, removed: message.parts.filter(isReasoning) });
    return withoutReasoning(message);
  });
}
