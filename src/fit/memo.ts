import { LRUCache } from "lru-cache";
import { type Exchange, startsReply } from "../compaction/exchange.js";
import { advance } from "../compaction/planner.js";
import { type PlanSettings, planKey } from "../compaction/settings.js";
import { INITIAL_STATE, type PlanState } from "../compaction/state.js";
import { sameValue } from "../core/values.js";
import { ENTRY_CHARS, type GivenEntry, readEntries } from "../request/entries.js";
import type { Prepared } from "../request/prepare.js";
import type { Route } from "../request/route.js";
import { loadMeter } from "../tokens/load-meter.js";
import type { Meter } from "../tokens/meter.js";
import type { CounterOptions } from "./options.js";

interface Plan {
  /** The room and policy that it was made for. */
  readonly key: string;
  readonly exchanges: readonly Exchange[];
  readonly state: PlanState;
}

/** The work done so far on one history. It only saves time: the result is the same without it. */
export interface Conversation {
  readonly key: string;
  readonly counter: CounterOptions["counter"];
  readonly meter: Meter;
  readonly entries: readonly GivenEntry[];
  prepared?: Prepared;
  /** The newest last. */
  plans: readonly Plan[];
}

const MAX_CONVERSATIONS = 256;

/** About eight million tokens of history. A larger one is fitted afresh each time. */
const MAX_CHARS = 32 * 2 ** 20;

/** Enough to resume after the last turn or two is edited or regenerated. */
const MAX_PLANS = 4;

const conversations = new LRUCache<Conversation, true>({
  max: MAX_CONVERSATIONS,
  maxSize: MAX_CHARS,
  sizeCalculation: (_, { entries }) => 1 + (entries.at(-1)?.chars ?? 0) + entries.length * ENTRY_CHARS,
});

/** Messages are matched by value, never by identity, because callers edit them in place. */
function sharedLength(entries: readonly GivenEntry[], history: readonly unknown[]): number {
  const end = Math.min(entries.length, history.length);
  let at = 0;
  while (at < end && sameValue(entries[at]?.given, history[at])) at++;
  return at;
}

/** Reads the route's history, reusing whatever was read and counted for the known history that shares most of its start. */
export async function openConversation(route: Route, counter: CounterOptions["counter"]): Promise<Conversation> {
  const { request, destination } = route;
  const key = JSON.stringify([request.codec.format, destination.codec.format, destination.model, destination.rules]);
  let best: Conversation | undefined;
  let shared = 0;
  for (const known of conversations.keys()) {
    const length =
      known.key === key && known.counter === counter && known.entries.length > shared
        ? sharedLength(known.entries, request.history)
        : 0;
    if (length > shared) [best, shared] = [known, length];
    if (shared === request.history.length) break;
  }
  const entries = readEntries(route, best?.entries.slice(0, shared) ?? []);
  const meter = best?.meter ?? (await loadMeter(destination.model, destination.codec.format, counter));
  // Histories that share only their opening are different conversations. Otherwise this one succeeds the other.
  const succeeds =
    best !== undefined && shared > best.entries.length / 2 && (shared === best.entries.length || shared > 4);
  if (best && succeeds) conversations.delete(best);
  const conversation = { plans: [], ...(succeeds && best), key, counter, meter, entries };
  conversations.set(conversation, true);
  return conversation;
}

/** Whether planning `exchanges` from the start would have passed through the state after `planned`. */
export function leadsTo(planned: readonly Exchange[], exchanges: readonly Exchange[]): boolean {
  const [last, next] = [planned.at(-1), exchanges[planned.length]];
  if (planned.length > exchanges.length || (last && next && !startsReply(next, last))) return false;
  return planned.every(({ messages }, at) => sameValue(messages, exchanges[at]?.messages));
}

/** The planner's state after `exchanges`, resumed from an earlier one where there is one. */
export function planOf(conversation: Conversation, exchanges: readonly Exchange[], setting: PlanSettings): PlanState {
  const key = planKey(setting);
  const earlier = conversation.plans.findLast((plan) => plan.key === key && leadsTo(plan.exchanges, exchanges));
  const added = exchanges.slice(earlier?.exchanges.length ?? 0);
  if (earlier && added.length === 0) return earlier.state;
  const state = advance(earlier?.state ?? INITIAL_STATE, added, setting);
  conversation.plans = [...conversation.plans, { key, exchanges, state }].slice(-MAX_PLANS);
  return state;
}
