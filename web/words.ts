import type { CompactionEntry } from "../src/insight/trail.js";

export { formatCount, percent, plural } from "../src/core/text.js";

const SHORT = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });
const MONEY = new Intl.NumberFormat("en", { style: "currency", currency: "USD" });
const TIME = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export const shortCount = (count: number): string => SHORT.format(count);
export const dateTime = (time: string | number): string => TIME.format(new Date(time));

/** Every sum is in dollars and cents. */
export const money = (cents: number): string => MONEY.format(cents / 100);

/** Completes the sentence "The compaction happened because…". */
export function describeCause(cause: CompactionEntry["cause"]): string {
  if (cause === "overflow") return "the request no longer fitted";
  if (cause === "cleanup") return "cleanUp was run";
  return cause === "erasure" ? "something was erased" : `compact was asked to ${cause}`;
}
