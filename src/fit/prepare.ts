import type { JsonObject } from "../core/json.js";
import { type Message, promptLength } from "../core/message.js";
import { repairHistory } from "../formats/repair/index.js";
import { type Repair, repairAt } from "../formats/repair/repair-log.js";
import type { Route } from "./route.js";

/** A history that is ready for the planner. */
export interface Prepared {
  /** The destination's body, with any prompt that belongs outside the history. */
  readonly body: JsonObject | undefined;
  /** The system messages that open the history. */
  readonly prompt: readonly Message[];
  readonly history: readonly Message[];
}

/** Puts the system prompt where the destination wants it, and repairs the history. */
export function prepare({ destination, carriedPrompt }: Route, given: readonly Message[], repairs: Repair[]): Prepared {
  const { codec, rules, converted } = destination;
  let { body } = destination;
  let messages = [...carriedPrompt, ...given];
  const opening = messages.slice(0, promptLength(messages));
  // With nothing after it, the prompt stays in the history where it may, because a history cannot be empty.
  const movesOut = rules.prompt === "outside" || (converted && opening.length < messages.length);
  if (body && codec.withPrompt && movesOut && opening.length > 0) {
    const texts = opening.filter(({ parts }) => parts.length > 0);
    if (texts.length > 0) body = codec.withPrompt(body, texts);
    messages = messages.slice(opening.length);
    for (const message of converted ? [] : opening)
      repairs.push(repairAt(message, undefined, "a system message opens the history", "moved it to the system prompt"));
  }
  const repaired = repairHistory(messages, rules, repairs);
  const start = promptLength(repaired);
  return { body, prompt: repaired.slice(0, start), history: repaired.slice(start) };
}
