import { compact } from "../compaction/compact.js";
import { type Exchange, startsReply } from "../compaction/exchange.js";
import { addUntilDue, overflows } from "../compaction/planner.js";
import type { PlanSettings } from "../compaction/settings.js";
import { INITIAL_STATE, listContextMessages } from "../compaction/state.js";
import type { Message } from "../core/message.js";
import { sum } from "../core/sum.js";
import { readInput } from "../fit/fit.js";
import type { FitOptions } from "../fit/options.js";
import { contextTooLarge } from "../request/cannot-fit.js";
import { prepareHistory } from "../request/prepare.js";
import { resolveLinks } from "../request/resolve-links.js";
import type { SourcedBudget } from "../tokens/models.js";
import { loadPricing, type Rates } from "./prices.js";

export const STRATEGIES = ["threadfold", "slidingWindow", "nothingCut"] as const;
type Strategy = (typeof STRATEGIES)[number];

interface Charge {
  readonly tokens: number;
  /** The start that this request shares with the one before it. */
  readonly cachedTokens: number;
  /** In dollars, for input only. */
  readonly price: number;
}

export interface Totals extends Charge {
  readonly largestRequest: number;
  /** Requests that did not begin with the whole of the one before. */
  readonly cacheBreaks: number;
}

export interface Replay extends SourcedBudget {
  readonly prices: string;
  /** One for each recorded reply, named by its seq. */
  readonly calls: readonly ({ readonly seq: number } & Readonly<Record<Strategy, Charge>>)[];
  readonly totals: Readonly<Record<Strategy, Totals>>;
}

/** Takes the exchanges added since the last call, and returns the next request's size without its system prompt. */
type Sender = (added: readonly Exchange[]) => { tokens: number; sharedTokens: number };

function withSharedPrefix(next: (added: readonly Exchange[]) => readonly Message[], { meter }: PlanSettings): Sender {
  let previous: readonly Message[] = [];
  return (added) => {
    const messages = next(added);
    const firstNew = messages.findIndex((message, at) => message !== previous[at]);
    previous = messages;
    return {
      tokens: sum(messages, meter.message),
      sharedTokens: sum(messages.slice(0, firstNew < 0 ? undefined : firstNew), meter.message),
    };
  };
}

function threadfold(settings: PlanSettings, budget: number): Sender {
  let state = INITIAL_STATE;
  return withSharedPrefix((added) => {
    const progress = addUntilDue(state, added, 0, settings);
    state = progress.isDue ? compact(progress.state, settings) : progress.state;
    if (overflows(state, settings)) throw contextTooLarge(state, settings, budget);
    return listContextMessages(state);
  }, settings);
}

/** The latest user message, and the newest whole exchanges that fit beside it. */
function slidingWindow(settings: PlanSettings): Sender {
  const countExchange = ({ messages }: Exchange): number => sum(messages, settings.meter.message);
  let window: Exchange[] = [];
  return withSharedPrefix((added) => {
    window = [...window, ...added];
    const lastUserMessage = window.findLast(({ kind }) => kind === "user");
    let excess = sum(window, countExchange) - settings.room;
    window = window.filter((exchange) => {
      if (excess <= 0 || exchange === lastUserMessage) return true;
      excess -= countExchange(exchange);
      return false;
    });
    return window.flatMap(({ messages }) => messages);
  }, settings);
}

function nothingCut({ meter }: PlanSettings): Sender {
  let tokens = 0;
  return (added) => {
    const sharedTokens = tokens;
    tokens += sum(added, ({ messages }) => sum(messages, meter.message));
    return { tokens, sharedTokens };
  };
}

const byStrategy = <T>(make: (strategy: Strategy) => T): Record<Strategy, T> => ({
  threadfold: make("threadfold"),
  slidingWindow: make("slidingWindow"),
  nothingCut: make("nothingCut"),
});

function sumCharges(charges: readonly Charge[]): Totals {
  return {
    tokens: sum(charges, ({ tokens }) => tokens),
    cachedTokens: sum(charges, ({ cachedTokens }) => cachedTokens),
    price: sum(charges, ({ price }) => price),
    largestRequest: charges.reduce((largest, { tokens }) => Math.max(largest, tokens), 0),
    cacheBreaks: charges.filter(({ cachedTokens }, at) => cachedTokens < (charges[at - 1]?.tokens ?? 0)).length,
  };
}

/** Prices the request before each recorded reply under each strategy, with a cache that never expires. */
export async function replay(input: object, options: FitOptions, rates?: Rates): Promise<Replay> {
  const { conversation, settings: given } = await readInput(input, options);
  const { budget, budgetSource, route } = given;
  const entries = resolveLinks(conversation.entries, route.envelope);
  const { exchanges, fixedTokens, settings } = prepareHistory(entries, conversation, given);
  const pricing = await loadPricing(route.destination.model, rates);
  const senders = {
    threadfold: threadfold(settings, budget),
    slidingWindow: slidingWindow(settings),
    nothingCut: nothingCut(settings),
  };

  const calls: Replay["calls"][number][] = [];
  let added: Exchange[] = [];
  for (const exchange of exchanges) {
    const previous = added.at(-1);
    if (previous && startsReply(exchange, previous)) {
      const charges = byStrategy((strategy): Charge => {
        const sent = senders[strategy](added);
        const tokens = fixedTokens + sent.tokens;
        const cachedTokens = calls.length === 0 ? 0 : fixedTokens + sent.sharedTokens;
        return { tokens, cachedTokens, price: pricing.price(tokens, cachedTokens) };
      });
      calls.push({ seq: exchange.messages[0]?.seq ?? 0, ...charges });
      added = [];
    }
    added.push(exchange);
  }
  return {
    budget,
    budgetSource,
    prices: pricing.source,
    calls,
    totals: byStrategy((strategy) => sumCharges(calls.map((call) => call[strategy]))),
  };
}
