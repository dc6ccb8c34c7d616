// Some models tie signed thinking to everything before it, and reject the thinking once any of that has changed.

import * as z from "zod";
import { isReasoning, type Message, mapParts, promptLength, textOf } from "../core/message.js";
import { oncePer } from "../core/once.js";
import { dropped, type Repair } from "../formats/repair/repair.js";
import { sha256 } from "../platform/crypto.js";
import type { Route } from "./route.js";

/** `prefix` is a hash of the request's start. Only thinking later than the seq `after` was produced with that start. */
export const THINKING_BINDING = z.object({ after: z.int().min(0), prefix: z.string() });

export type ThinkingBinding = z.infer<typeof THINKING_BINDING>;

export const hasThinking = ({ parts }: Message): boolean => parts.some(isReasoning);

/** Returns the same object each time, so that its cached count and plan are reused. */
const withoutThinking = oncePer((message: Message) =>
  mapParts(message, (part) => (isReasoning(part) ? undefined : part)),
);

/** Takes thinking out of the messages up to `lastSeq`. */
export function stripThinking(messages: readonly Message[], lastSeq: number, repairs: Repair[]): readonly Message[] {
  if (lastSeq === 0) return messages;
  return messages.map((message) => {
    if (message.seq > lastSeq || !hasThinking(message)) return message;
    const repair = dropped(message, undefined, "thinking is bound to a history that has changed");
    repairs.push({ ...repair, removed: message.parts.filter(isReasoning) });
    return withoutThinking(message);
  });
}

interface RequestStart {
  readonly route: Route;
  readonly messages: readonly Message[];
  /** Every way in which the request differs from the history as it was given. */
  readonly changes: readonly unknown[];
  readonly hasTail: boolean;
}

/**
 * Returns `recorded` if it is still valid. If the request's start has changed, the new binding allows only future
 * thinking.
 */
export function bindThinking(
  recorded: ThinkingBinding | undefined,
  { route, messages, changes, hasTail }: RequestStart,
): ThinkingBinding {
  const { system, tools, hostedTools } = route.envelope;
  const prompt = messages.slice(0, promptLength(messages)).map(({ parts }) => textOf(parts));
  const start = [route.destination.codec.format, system, tools, hostedTools, changes, ...prompt];
  // The next request will not have this tail, so the thinking in the reply to this request cannot be sent again either.
  const prefix = hasTail ? "" : sha256(JSON.stringify(start), "base64url");
  const isIntact = !hasTail && (recorded ? prefix === recorded.prefix : changes.length === 0);
  const last = isIntact || !messages.some(hasThinking) ? 0 : (messages.at(-1)?.seq ?? 0);
  const after = Math.max(last, recorded?.after ?? 0);
  return prefix === recorded?.prefix && after === recorded.after ? recorded : { after, prefix };
}
