// What a run's calls cost, beside an estimate of what they would have cost with nothing cut.
import { groupBy } from "../core/group-by.js";
import { sum } from "../core/sum.js";
import type { Usage } from "../formats/usage.js";
import { loadPricing, type Rates } from "../replay/prices.js";
import type { Report } from "../request/report.js";
import type { FinishedCall } from "../server/proxy/proxy.js";
import { knowsWindow } from "../tokens/knows-window.js";
import { defaultBudget } from "../tokens/models.js";

/** Only the fields needed to price a call, because a run may make thousands. */
export interface Call extends Pick<Report, "model" | "budget" | "tokensBefore" | "tokensAfter" | "compactions"> {
  readonly thread?: string;
  readonly parent?: string;
  readonly isSideCall?: boolean;
  readonly usage?: Pick<Usage, "inputTokens" | "cacheReadTokens">;
}

interface Input {
  readonly tokens: number;
  readonly cachedTokens: number;
}

interface Total {
  readonly tokens: number;
  /** In dollars, for input only. */
  readonly price: number;
}

export interface Savings {
  readonly sent: Total;
  readonly uncut: Total;
  /** Models with no known price, for which reference prices were used. */
  readonly unpriced: readonly string[];
}

interface PricingOptions {
  /** Default: each model's list prices. */
  readonly rates?: Rates;
  /** The size at which the agent compacts for itself. Default: when the model's window is full. */
  readonly compactsAt?: number;
}

export function toCall({ thread, report, usage }: FinishedCall): Call {
  const { model, budget, tokensBefore, tokensAfter, compactions } = report;
  const { id, parent, isSideCall } = thread ?? {};
  return { thread: id, parent, isSideCall, model, budget, tokensBefore, tokensAfter, compactions, usage };
}

const breaksCache = (call: Call, previous: Call): boolean => call.compactions > previous.compactions;

/** With no usage from the provider, the cache is taken to hold the request before, as in a replay. */
function findSent(call: Call, previous?: Call): Input {
  const { usage, tokensAfter } = call;
  if (usage) return { tokens: usage.inputTokens, cachedTokens: usage.cacheReadTokens };
  const shared = previous && !breaksCache(call, previous) ? previous.tokensAfter : 0;
  return { tokens: tokensAfter, cachedTokens: Math.min(shared, tokensAfter) };
}

/** The largest history that the agent would send before it compacted for itself. */
async function findLimit(model: string | undefined, compactsAt = Number.POSITIVE_INFINITY): Promise<number> {
  if (!(await knowsWindow({ model }))) return compactsAt;
  return Math.min(compactsAt, await defaultBudget({ model, window: undefined, maxOutputTokens: undefined }));
}

/** Prices the calls of one thread to one model. What was cut would have come from the cache, if the rest did. */
async function priceCalls(calls: readonly Call[], { rates, compactsAt }: PricingOptions) {
  const model = calls[0]?.model;
  const [pricing, limit] = [await loadPricing(model, rates), await findLimit(model, compactsAt)];
  const hasCache = calls.some(({ usage }) => !usage || usage.cacheReadTokens > 0);
  // Our counts run high. The smallest ratio of the provider's count to ours shows by how much.
  const scale = calls.reduce((least, call) => Math.min(least, findSent(call).tokens / call.tokensAfter || 1), 1);
  const countWhole = (call: Call): number =>
    Math.round(findSent(call).tokens + (call.tokensBefore - call.tokensAfter) * scale);

  const estimateUncut = (call: Call, sent: Input, previous: Call | undefined): Input => {
    const whole = countWhole(call);
    // At the limit the agent would have started again from a summary, which is taken to cost nothing.
    const tokens = whole > limit ? Math.max(sent.tokens, whole % limit) : whole;
    const isBreak = previous !== undefined && breaksCache(call, previous);
    const hasExpired = previous !== undefined && !isBreak && sent.cachedTokens === 0;
    const missed = isBreak ? Math.max(0, whole - countWhole(previous)) : sent.tokens - sent.cachedTokens;
    return { tokens, cachedTokens: hasCache && !hasExpired ? Math.max(0, tokens - missed) : 0 };
  };
  const toTotal = ({ tokens, cachedTokens }: Input): Total => ({
    tokens,
    price: pricing.price(tokens, Math.min(cachedTokens, tokens)),
  });
  let previous: Call | undefined;
  return calls.map((call) => {
    const sent = findSent(call, previous);
    const uncut = call.tokensBefore === call.tokensAfter ? sent : estimateUncut(call, sent, previous);
    if (!call.isSideCall) previous = call;
    return { sent: toTotal(sent), uncut: toTotal(uncut), unpriced: pricing.isKnown ? [] : [model ?? "the model"] };
  });
}

export async function estimateSavings(calls: readonly Call[], terms: PricingOptions = {}): Promise<Savings> {
  // Each of these has a cache of its own.
  const series = groupBy(calls, ({ thread, model }) => JSON.stringify([thread, model]));
  const priced = (await Promise.all([...series.values()].map((one) => priceCalls(one, terms)))).flat();
  const total = (key: "sent" | "uncut"): Total => ({
    tokens: sum(priced, (call) => call[key].tokens),
    price: sum(priced, (call) => call[key].price),
  });
  const unpriced = [...new Set(priced.flatMap((call) => call.unpriced))];
  return { sent: total("sent"), uncut: total("uncut"), unpriced };
}
