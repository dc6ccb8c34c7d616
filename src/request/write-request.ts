import type { JsonObject } from "../core/json.js";
import type { Message } from "../core/message.js";
import { copyValue } from "../core/values.js";
import type { Repair } from "../formats/repair/repair.js";
import type { PreparedHistory } from "./prepare.js";

interface Contents {
  readonly messages: readonly Message[];
  /** Whether the history differs from the one that was given. */
  readonly isChanged: boolean;
  /** The messages after which to place a cache marker. Absent if markers are off. */
  readonly cacheAfter?: readonly Message[];
}

/**
 * Chooses where cache markers go: at the end of this request, at the end of the previous request (which Anthropic
 * otherwise finds only within 20 blocks), and after the digest. The tail, from `tailSeq` on, is sent only once, so it
 * is not cached.
 */
export function cachePoints(
  all: readonly Message[],
  digest: Message | undefined,
  tailSeq = Number.POSITIVE_INFINITY,
): Message[] {
  const messages = all.filter(({ seq }) => seq < tailSeq);
  const lastReply = messages.findLastIndex(({ role }) => role === "assistant");
  return [messages.at(-1), messages[lastReply - 1], digest].filter((message) => message !== undefined);
}

/**
 * Writes the request, and returns the seq that each of its messages came from. An unchanged message is the caller's own
 * object. Any other message is a copy that shares nothing with the memo.
 */
export function writeRequest(
  { route, body, entries }: Pick<PreparedHistory, "route" | "body" | "entries">,
  { messages, isChanged, cacheAfter }: Contents,
  repairs: Repair[],
): { request: unknown; sources: number[] } {
  const { codec } = route.destination;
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
  // A shorthand for the history, such as a bare string, is kept as written unless the history changed.
  const keepsShorthand = !isChanged && body !== undefined && !Array.isArray(body[key]);
  let written: JsonObject = keepsShorthand ? { ...body } : { ...body, [key]: history };
  written = codec.repairBody?.(written, route.destination, repairs) ?? written;
  if (cacheAfter)
    written =
      codec.markCache?.(
        written,
        cacheAfter.map((message) => messages.indexOf(message)),
        route.destination.model,
      ) ?? written;
  return { request: body ? written : written[key], sources };
}
