import type { JsonObject } from "../core/json.js";
import type { Message } from "../core/message.js";
import { copyValue } from "../core/values.js";
import type { Repair } from "../formats/repair/repair.js";
import type { GivenEntry } from "./entries.js";
import type { Route } from "./route.js";

export interface Assembly {
  readonly body: JsonObject | undefined;
  readonly messages: readonly Message[];
  /** The route's history, where the caller holds it. */
  readonly entries: readonly GivenEntry[];
  /** Whether the history differs from the one that was given. */
  readonly isChanged: boolean;
  /** The messages after which the provider should be told to cache, if it is to be told. */
  readonly cacheAfter?: readonly Message[];
}

export interface Assembled {
  readonly request: unknown;
  /** For each message of the request, the seq of the one that it was made from. It is 0 for threadfold's own. */
  readonly sources: readonly number[];
}

/** Writes the request. A message that nothing touched is the caller's own object; any other shares nothing with the memo. */
export function assemble(route: Route, assembly: Assembly, repairs: Repair[]): Assembled {
  const { codec } = route.destination;
  const { body, messages, entries, isChanged, cacheAfter } = assembly;
  const write = (message: Message): unknown[] => {
    const isUntouched = !message.edited && message.raw !== undefined && message.raw === entries[message.seq - 1]?.given;
    if (isUntouched) return [route.request.history[message.seq - 1]];
    return (message.raw && !message.edited ? [message.raw] : codec.write(message)).map(copyValue);
  };
  const [history, sources]: [unknown[], number[]] = [[], []];
  for (const message of messages)
    for (const one of write(message)) {
      history.push(one);
      sources.push(message.raw ? message.seq : 0);
    }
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
  return { request: body ? written : written[key], sources };
}
