import { ANY_CALL } from "../../core/links.js";
import { continuesReply, listProvisions, type Message, type OpaquePart, type Part } from "../../core/message.js";

interface Unmatched {
  readonly part: OpaquePart;
  /** The index of the first message of its reply. */
  readonly reply: number;
}

const mayBeCall = (part: Part): part is OpaquePart => part.type === "opaque" && part.mayBeCallFor !== undefined;

/** The ids of the calls that `part` needs. If `part` is a call's answer, its type is included. */
function callsNeededBy(part: Part): { id: string; answer?: unknown }[] {
  const answer = part.raw?.type;
  const needed = (part.needs ?? []).flatMap(({ kind, id, mayBeMissing }) => {
    if (kind === "program") return { id };
    return kind === "call" && !mayBeMissing ? { id, answer } : [];
  });
  return part.type === "result" && !part.standsAlone ? [...needed, { id: part.id, answer }] : needed;
}

/**
 * Removes and returns the first reference that is a call for this `type` of answer, in the latest reply that has one.
 */
function take(unmatched: Unmatched[], type: unknown): OpaquePart | undefined {
  const latest = unmatched.findLast(({ part }) => part.mayBeCallFor === type);
  if (!latest) return undefined;
  const at = unmatched.findIndex(({ part, reply }) => reply === latest.reply && part.mayBeCallFor === type);
  return unmatched.splice(at, 1)[0]?.part;
}

/**
 * Guesses which call each reference to a stored item is, and gives it that call's id: one that a later part needs and
 * nothing else provides. A reference is one item, so it matches at most one call. What is sent does not change.
 */
export function matchReferences(messages: readonly Message[]): readonly Message[] {
  if (!messages.some(({ parts }) => parts.some(mayBeCall))) return messages;
  const seen = new Set<string>();
  const unmatched: Unmatched[] = [];
  const matched = new Map<Part, Part>();
  let reply = 0;
  for (const [at, message] of messages.entries()) {
    if (!continuesReply(message, messages[at - 1])) reply = at;
    for (const part of message.parts) {
      for (const { id, answer } of callsNeededBy(part)) {
        const reference = seen.has(id) ? undefined : (take(unmatched, answer) ?? take(unmatched, ANY_CALL));
        if (!reference) continue;
        matched.set(reference, { ...reference, id, mayBeCallFor: undefined, mayBeResult: false });
        seen.add(id);
      }
      for (const { kind, id } of listProvisions(part)) if (kind === "call") seen.add(id);
      if (mayBeCall(part)) unmatched.push({ part, reply });
    }
  }
  return messages.map((message) =>
    message.parts.some((part) => matched.has(part))
      ? { ...message, parts: message.parts.map((part) => matched.get(part) ?? part) }
      : message,
  );
}
