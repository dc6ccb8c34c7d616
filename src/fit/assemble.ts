import type { JsonObject } from "../core/json.js";
import { type Message, promptLength } from "../core/message.js";
import { copyValue } from "../core/values.js";
import { repairHistory } from "../formats/repair/index.js";
import { type Repair, repairAt } from "../formats/repair/repair-log.js";
import type { Entry } from "./entries.js";
import type { Route } from "./route.js";

/** A history that is ready for the planner. */
export interface Prepared {
  /** The destination's body, with any prompt that belongs outside the history. */
  readonly body: JsonObject | undefined;
  /** The system messages that open the history. */
  readonly prompt: readonly Message[];
  readonly conversation: readonly Message[];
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
  return { body, prompt: repaired.slice(0, start), conversation: repaired.slice(start) };
}

export interface Assembly {
  readonly body: JsonObject | undefined;
  readonly messages: readonly Message[];
  readonly entries: readonly Entry[];
  /** Whether the history differs from the one that was given. */
  readonly isChanged: boolean;
  /** The messages after which the provider should be told to cache, if it is to be told. */
  readonly cacheAfter?: readonly Message[];
}

/** Writes the request. A message that nothing touched is the caller's own object; any other shares nothing with the memo. */
export function assemble({ request, destination: { codec } }: Route, assembly: Assembly, repairs: Repair[]): unknown {
  const { body, messages, entries, isChanged, cacheAfter } = assembly;
  const history = messages.flatMap((message): unknown[] => {
    const isUntouched = !message.edited && message.raw !== undefined && message.raw === entries[message.seq - 1]?.given;
    if (isUntouched) return [request.history[message.seq - 1]];
    return (message.raw && !message.edited ? [message.raw] : codec.write(message)).map(copyValue);
  });
  const { key } = codec.history(body ?? {});
  // A shorthand for the history, such as a bare string, stays as it was spelt unless it had to change.
  const keepsSpelling = !isChanged && body !== undefined && !Array.isArray(body[key]);
  let written: JsonObject = keepsSpelling ? { ...body } : { ...body, [key]: history };
  written = codec.repairBody?.(written, repairs) ?? written;
  if (cacheAfter)
    written =
      codec.markCache?.(
        written,
        cacheAfter.map((message) => messages.indexOf(message)),
      ) ?? written;
  return body ? written : written[key];
}
