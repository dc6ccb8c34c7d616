// What `threadfold run` says once the agent has ended.

import { groupBy } from "../core/group-by.js";
import { dollars, formatCount, percent, plural } from "../core/text.js";
import type { Call, Savings } from "../run/savings.js";
import { quoteForShell } from "../server/quote-for-shell.js";
import { isMemoryStore } from "../server/store-address.js";
import { table } from "./terminal.js";

const MAX_LISTED = 10;

/**
 * Drops the project's hash. Commands accept the short id unless the log was imported too, or another folder has that
 * id.
 */
const shorten = (id: string): string => id.replace(/@[\da-f]+$/, "");

function listThreads(calls: readonly Call[]): string {
  const threads = [...groupBy(calls, ({ thread = "" }) => thread)].filter(([id]) => id !== "");
  const rows = threads.slice(0, MAX_LISTED).map(([id, own]) => {
    const last = own.findLast(({ isSideCall }) => !isSideCall) ?? own.at(-1);
    return [shorten(id), ...[own.length, last?.compactions ?? 0, last?.budget ?? 0].map(formatCount)];
  });
  const more = threads.length > MAX_LISTED ? `\nand ${formatCount(threads.length - MAX_LISTED)} more` : "";
  return table([["Thread", "Calls", "Compactions", "Budget"], ...rows], "lrrr") + more;
}

function describeSavings({ sent, uncut, unpriced }: Savings): string {
  if (sent.tokens === uncut.tokens && sent.price === uncut.price)
    return `Sent ${formatCount(sent.tokens)} input tokens. Nothing needed cutting, so no money was saved or lost.`;
  const tokens = `Sent ${formatCount(sent.tokens)} input tokens in place of about ${formatCount(uncut.tokens)}.`;
  const difference = Math.abs(uncut.price - sent.price);
  const isLoss = sent.price > uncut.price;
  const share = percent(difference, uncut.price);
  const outcome = isLoss ? "Lost" : "Saved";
  const money =
    unpriced.length > 0
      ? `${outcome} about ${share} of their cost, at the usual discount for the cache. The price of ${unpriced.join(" and ")} is not known: give --prices for dollars.`
      : `${outcome} about ${dollars(difference)} (${share}): with the cache, they cost ${dollars(sent.price)} in place of ${dollars(uncut.price)}.`;
  const why = isLoss ? "\nEach cut rewrites the cache, which pays off only over the calls that follow it." : "";
  return `${tokens}\n${money}${why}`;
}

/** `storeFlag` is the `--store` that the user gave. A server's address is not repeated, because it may hold a password. */
export function describeRun(calls: readonly Call[], savings: Savings, storeFlag: string | undefined): string {
  if (calls.length === 0) return "threadfold: No model call was answered through the proxy.";
  const [heading, totals] = [`threadfold: Fitted ${plural(calls.length, "call")}.`, describeSavings(savings)];
  const main = calls.findLast(({ thread }) => thread !== undefined);
  if (!main?.thread) return `${heading}\n${totals}`;
  const store = storeFlag && ` --store ${/^sqlite:/i.test(storeFlag) ? quoteForShell(storeFlag) : "URL"}`;
  const page = `To see what the model saw: threadfold inspect ${quoteForShell(main.parent ?? main.thread)} --open${store ?? ""}`;
  return [heading, listThreads(calls), totals, ...(isMemoryStore(storeFlag ?? "") ? [] : [page])].join("\n");
}
