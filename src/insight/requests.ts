import { continuesReply, type Message } from "../core/message.js";
import { shareOf, sum } from "../core/sum.js";
import { readUsage } from "../formats/codecs.js";
import type { Usage } from "../formats/usage.js";
import { loadPricing } from "../replay/prices.js";
import { loadPageCounts } from "../tokens/document-pages.js";
import { type CompactionEntry, recordedTrail } from "./trail.js";
import { tokensUncutIn, type View } from "./view.js";

/** The request before one reply. */
interface PastRequest {
  /** The seq of the request's last message. */
  readonly seq: number;
  /** The seq of its reply. Absent for the next request. */
  readonly reply?: number;
  readonly tokens: number;
  readonly cachedTokens: number;
  /** What it would have held with nothing cut. */
  readonly tokensUncut: number;
  /**
   * Whether the figures are the provider's. If not, they are our own count, and assume that everything cacheable was
   * cached.
   */
  readonly isReported: boolean;
  readonly isCompacted: boolean;
}

export interface RequestHistory {
  readonly requests: readonly PastRequest[];
  /** False if the thread has earlier requests that are not listed. */
  readonly isWhole: boolean;
  readonly compactions: readonly CompactionEntry[];
  readonly cacheShare: number;
  /** Dollars for the input as it was sent, and for the whole history each time. `source` says at whose prices. */
  readonly cost: { readonly sent: number; readonly uncut: number; readonly source: string };
}

/** How many of the latest messages are counted again. This many take about half a second. */
const RECENT_MESSAGES = 3000;

const listNewest = (newest: number): number[] =>
  Array.from({ length: Math.min(newest, RECENT_MESSAGES) }, (_, at) => newest - at).reverse();

async function readUsages({ branch: { log, head } }: View): Promise<Map<number, Usage | undefined>> {
  const numbers = listNewest(head.counts.usage ?? 0);
  return new Map((await log.read("usage", numbers)).map(({ seq, usage }) => [seq, readUsage(usage)]));
}

/** The tokens that were recalled for each of the user's latest messages, by its seq. */
async function countRecalled({ branch: { log, place }, planned }: View): Promise<Map<number, number>> {
  const records = await log.read("recall", listNewest(place.recall ?? 0));
  const { plan, history } = planned;
  return new Map([
    ...records.flatMap(({ choices }) => choices.map(({ seq, tokens }) => [seq, tokens] as const)),
    ...plan.recalled.map(({ seq, message }) => [seq, history.settings.meter.message(message)] as const),
  ]);
}

/** Our count of each request after `start`, which is the compaction that it begins from, if any. */
async function countRequests(view: View, start: CompactionEntry | undefined, later: readonly CompactionEntry[]) {
  const { branch, planned } = view;
  const { fixedTokens, bodyTokens } = planned.history;
  const recalled = await countRecalled(view);
  const waiting = later.toReversed();
  const counted: { seq: number; reply?: number; tokens: number; said: number; isCompacted: boolean }[] = [];
  let [tokens, said, isCompacted] = [start ? fixedTokens + start.tokensAfter : bodyTokens, 0, false];
  let last: Message | undefined;
  const endRequest = (reply?: number): void => {
    if (last) counted.push({ seq: last.seq, reply, tokens, said, isCompacted });
    isCompacted = false;
  };
  for await (const message of branch.messages({ after: start?.seq })) {
    if (message.role === "assistant" && !continuesReply(message, last)) endRequest(message.seq);
    await loadPageCounts([message]);
    const size = planned.history.settings.meter.message(message);
    [tokens, said, last] = [tokens + size, said + size, message];
    for (let next = waiting.at(-1); next && next.seq <= message.seq; next = waiting.at(-1)) {
      [tokens, isCompacted] = [fixedTokens + next.tokensAfter, true];
      waiting.pop();
    }
    tokens += recalled.get(message.seq) ?? 0;
  }
  // After a reply, the next request is not known yet. It still shows a compaction that has been made for it.
  if (last?.role !== "assistant" || isCompacted) endRequest();
  const uncutAtStart = tokensUncutIn(view) - said;
  return counted.map(({ said, ...one }) => ({ ...one, tokensUncut: Math.max(one.tokens, uncutAtStart + said) }));
}

/**
 * The size and price of the thread's latest requests. Building each again would take too long, so they are counted from
 * its log.
 */
export async function listPastRequests(view: View): Promise<RequestHistory> {
  const { branch, planned, due } = view;
  const since = branch.tip - RECENT_MESSAGES;
  const trail = [...(await recordedTrail(branch, since)), ...due];
  const first = trail.findLastIndex(({ seq }) => seq <= since);
  const compactions = trail.slice(first + 1);
  const counted = await countRequests(view, trail[first], compactions);
  const usages = await readUsages(view);

  const requests = counted.map((one, at): PastRequest => {
    const usage = usages.get(one.seq);
    const shared = one.isCompacted ? planned.history.fixedTokens : (counted[at - 1]?.tokens ?? 0);
    const { inputTokens: tokens = one.tokens, cacheReadTokens: cached = shared } = usage ?? {};
    const tokensUncut = tokens + one.tokensUncut - one.tokens;
    return { ...one, tokens, tokensUncut, cachedTokens: Math.min(cached, tokens), isReported: usage !== undefined };
  });

  // The last has had no reply yet, unless its usage shows one.
  const isUnsent = requests.at(-1)?.seq === branch.tip && !requests.at(-1)?.isReported;
  const paid = isUnsent ? requests.slice(0, -1) : requests;
  const { price, source } = await loadPricing(planned.report.model, undefined);
  let cachedUncut = 0;
  const uncut = sum(paid.entries(), ([at, { tokens, cachedTokens, tokensUncut, isCompacted }]) => {
    // The whole history would have missed the cache where the request did, except at a compaction.
    const wasWarm = isCompacted ? cachedUncut > 0 : cachedTokens > 0;
    const before = isCompacted ? (requests[at - 1]?.tokensUncut ?? 0) : tokensUncut - tokens + cachedTokens;
    cachedUncut = wasWarm ? Math.min(before, tokensUncut) : 0;
    return price(tokensUncut, cachedUncut);
  });
  return {
    requests,
    isWhole: first < 0,
    compactions,
    cacheShare: shareOf(
      sum(paid, ({ cachedTokens }) => cachedTokens),
      sum(paid, ({ tokens }) => tokens),
    ),
    cost: { sent: sum(paid, ({ tokens, cachedTokens }) => price(tokens, cachedTokens)), uncut, source },
  };
}
