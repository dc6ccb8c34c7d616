import { hasCode, ThreadfoldError } from "../../core/errors.js";
import { rangeHandle } from "../../core/handles.js";
import type { Message } from "../../core/message.js";
import type { SummaryJob, Written } from "../../summaries/summarize.js";
import { logSummary } from "../../workspace/daily-log.js";
import type { Home } from "../home.js";
import type { Log } from "../log/log.js";
import { messagesBetween } from "../log/reading.js";
import type { Head, SummaryRecord } from "../log/records.js";
import type { NumberedSummary } from "../log/summaries.js";

/** A summary that has been written and not yet stored. */
export interface NewSummary extends Pick<Written, "usage" | "cost"> {
  readonly record: SummaryRecord;
  readonly handle: string;
}

type Terms = Pick<SummaryJob, "summarizer" | "focus" | "budget" | "room" | "maxCalls" | "signal">;

/** Has the messages after `base`, up to the seq `through`, summarized. `undefined` if there are none. */
export async function writeSummary(
  home: Home,
  log: Log,
  head: Head,
  base: NumberedSummary | undefined,
  through: number,
  terms: Terms,
): Promise<NewSummary | undefined> {
  let from = base?.from;
  // The system prompt is in every request, so a summary need not repeat it.
  async function* messages(): AsyncGenerator<Message> {
    for await (const message of messagesBetween(log, head, base?.to ?? 0, through)) {
      if (message.role !== "system") from ??= message.seq;
      if (from !== undefined) yield message;
    }
  }
  const { summarize } = await import("../../summaries/summarize.js");
  const written = await summarize(messages(), { ...home.summary, ...terms, earlier: base?.text });
  if (!written || from === undefined) return undefined;
  const { text, to, usage, cost } = written;
  const record = {
    at: Date.now(),
    previous: base?.number,
    from,
    to,
    text,
    checkpoint: head.checkpoint,
    usage: usage && { ...usage },
    cost,
  };
  return { record, handle: rangeHandle(from, to), usage, cost };
}

/** Tells of a failure, unless it is only that the thread has gone or the memory was closed. */
export function reportFailure(home: Home, thread: string, error: unknown, signal?: AbortSignal): void {
  if (error instanceof ThreadfoldError && !hasCode(error, "not_found") && !signal?.aborted)
    home.emit({ type: "failure", thread, error });
}

/** Tells of a summary that is stored, and copies it to the daily log. Gives whether the copy was written. */
export async function announce(
  home: Home,
  thread: string,
  { record, handle, usage, cost }: NewSummary,
): Promise<boolean> {
  home.emit({ type: "summary", thread, handle, ...(usage && { usage }), ...(cost !== undefined && { cost }) });
  if (!home.workspace) return false;
  try {
    await logSummary(home.workspace, thread, handle, record.text);
    return true;
  } catch (error) {
    reportFailure(home, thread, error);
    return false;
  }
}
