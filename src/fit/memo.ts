import { hashLine } from "../core/hash-line.js";
import { textOf } from "../core/message.js";
import { checkOptions } from "../core/options.js";
import { sum } from "../core/sum.js";
import { sameValue } from "../core/values.js";
import { CACHE_SHARE } from "../platform/cache-share.js";
import type { Route } from "../request/route.js";
import { EMPTY_MEMO, type Memo } from "../request/state.js";
import { loadPageCounts } from "../tokens/document-pages.js";
import { loadMeter } from "../tokens/load-meter.js";
import type { Meter } from "../tokens/meter.js";
import { type CounterOptions, MEMO_OPTIONS, type MemoOptions } from "./options.js";
import { readHistory, type SizedEntry } from "./read-history.js";
import { TurnCache } from "./turn-cache.js";

/** The work done so far on one history. It only saves time: the result is the same without it. */
export interface Conversation {
  readonly key: string;
  readonly counter: CounterOptions["counter"];
  readonly meter: Meter;
  readonly entries: readonly SizedEntry[];
  readonly bytes: number;
  memo: Memo;
}

const DEFAULT_MEGABYTES = 200 * CACHE_SHARE;

/**
 * The memory that a conversation takes, with its parsed messages, index and plans. These match the heap measured on
 * chats and coding sessions to within 20%.
 */
const BYTES = { perChar: 5, perMessage: 1200, perConversation: 50_000 };

const estimateBytes = (entries: readonly SizedEntry[]): number =>
  BYTES.perConversation + sum(entries, ({ chars }) => BYTES.perMessage + BYTES.perChar * chars);

/** Different conversations may share their first messages, but seldom more than this many. */
const OPENING_MESSAGES = 4;

function hashOpening({ entries }: Conversation): number {
  const start = entries.findIndex(({ original }) => original.role !== "system");
  const texts = entries.slice(start, start + OPENING_MESSAGES).map(({ original }) => textOf(original.parts));
  return hashLine(texts.join("\n"));
}

const makeCache = (megabytes: number) => new TurnCache(megabytes * 1e6, hashOpening);

let conversations = makeCache(DEFAULT_MEGABYTES);

/**
 * Sets the size of the memo: the cache of recent histories that lets `fit` and `countTokens` process only what is new
 * in each turn. It applies to the whole process, and empties the memo. The size affects speed, never results.
 *
 * @throws {ThreadfoldError} `invalid_config` for a wrong option.
 *
 * @example
 * ```ts
 * import { configureMemo, fit } from "threadfold";
 *
 * configureMemo({ maxMegabytes: 1000 });
 * const { request } = await fit([{ role: "user", content: "Hello." }], { budget: 1000 });
 * console.log(request);
 * ```
 * ```text
 * [ { role: 'user', content: 'Hello.' } ]
 * ```
 */
export function configureMemo(options: MemoOptions): void {
  checkOptions(options, MEMO_OPTIONS);
  conversations = makeCache(options.maxMegabytes ?? DEFAULT_MEGABYTES);
}

/**
 * Messages are matched by value, never by identity, because callers edit them in place. The opening system messages are
 * passed over, because one that tells the time differs on every turn.
 */
function sharedLength(entries: readonly SizedEntry[], history: readonly unknown[]): number {
  const end = Math.min(entries.length, history.length);
  let at = 0;
  while (at < end && entries[at]?.original.role === "system") at++;
  while (at < end && sameValue(entries[at]?.given, history[at])) at++;
  return at;
}

/**
 * Reads the route's history, reusing whatever was read and counted for the known history that shares most of its start.
 */
export async function openConversation(route: Route, counter: CounterOptions["counter"]): Promise<Conversation> {
  const { request, destination } = route;
  const key = JSON.stringify([request.codec.format, destination.codec.format, destination.model, destination.rules]);
  let best: Conversation | undefined;
  let shared = 0;
  for (const known of conversations.items()) {
    const length =
      known.key === key && known.counter === counter && known.entries.length > shared
        ? sharedLength(known.entries, request.history)
        : 0;
    if (length > shared) [best, shared] = [known, length];
    if (shared === request.history.length) break;
  }
  const unchanged = (entry: SizedEntry, at: number) =>
    entry.original.role !== "system" || sameValue(entry.given, request.history[at]) ? entry : undefined;
  const entries = readHistory(route, best?.entries.slice(0, shared).map(unchanged));
  await loadPageCounts(entries.filter((entry, at) => entry !== best?.entries[at]).map(({ original }) => original));
  const meter = best?.meter ?? (await loadMeter(destination.model, destination.codec.format, counter));
  // Histories that share only their opening are different conversations. Otherwise this history replaces the cached
  // one.
  const succeeds =
    best !== undefined && shared > best.entries.length / 2 && (shared === best.entries.length || shared > 4);
  const before = succeeds ? best : undefined;
  const conversation = {
    key,
    counter,
    meter,
    entries,
    bytes: estimateBytes(entries),
    memo: before?.memo ?? EMPTY_MEMO,
  };
  conversations.add(conversation, before);
  return conversation;
}
