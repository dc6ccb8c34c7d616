import { rangeHandle } from "../../core/handles.js";
import type { Summary } from "../../digest/input.js";
import type { Log } from "./log.js";
import type { Head, SummaryRecord } from "./records.js";

export type NumberedSummary = SummaryRecord & { readonly number: number };

/** The summaries of live messages, newest first. Each covers more than the one after it. */
export const summariesBack = (log: Log, head: Head): AsyncGenerator<NumberedSummary> =>
  log.back("summary", head.summary);

/** The newest summary that covers nothing after `seq`. */
export async function summaryAt(log: Log, head: Head, seq: number): Promise<NumberedSummary | undefined> {
  for await (const summary of summariesBack(log, head)) if (summary.to <= seq) return summary;
  return undefined;
}

export const toSummary = ({ from, to, text }: SummaryRecord): Summary => ({ handle: rangeHandle(from, to), text });

export const newestSummary = (log: Log, head: Head): Promise<NumberedSummary | undefined> =>
  summaryAt(log, head, Number.POSITIVE_INFINITY);
