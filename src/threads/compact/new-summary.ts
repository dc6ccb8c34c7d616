import { hasCode, ThreadfoldError } from "../../core/errors.js";
import { rangeHandle } from "../../core/handles.js";
import type { Message } from "../../core/message.js";
import type { Branch } from "../../log/branch.js";
import type { Log } from "../../log/log.js";
import type { Numbered, SummaryRecord } from "../../log/records.js";
import { joinStretches, splitStretches } from "../../summaries/stretches.js";
import type { SummaryJob, SummaryResult } from "../../summaries/summarize.js";
import { logSummary } from "../../workspace/daily-log.js";
import type { Services } from "../services.js";

/** A summary that has been written and not yet stored. */
export interface NewSummary extends Omit<SummaryResult, "stretches"> {
  readonly record: SummaryRecord;
  readonly handle: string;
}

type Terms = Pick<SummaryJob, "summarizer" | "focus" | "budget" | "room" | "maxChunks" | "signal">;

/** Summarizes the messages after `base`, up to the seq `through`. Returns `undefined` if there are none. */
export async function writeSummary(
  services: Services,
  branch: Branch,
  base: Numbered<SummaryRecord> | undefined,
  through: number,
  terms: Terms,
): Promise<NewSummary | undefined> {
  let hasBegun = base !== undefined;
  // The system prompt is in every request, so a summary need not repeat it.
  async function* messages(): AsyncGenerator<Message> {
    for await (const message of branch.messages({ after: base?.to, through })) {
      hasBegun ||= message.role !== "system";
      if (hasBegun) yield message;
    }
  }
  const { summarize } = await import("../../summaries/summarize.js");
  const earlier = base ? splitStretches(base) : [];
  const written = await summarize(messages(), { ...services.summary, ...terms, earlier });
  if (!written) return undefined;
  const { stretches, ...rest } = written;
  const record = {
    at: Date.now(),
    previous: base?.number,
    ...joinStretches(stretches),
    checkpoint: branch.place.checkpoint,
    usage: rest.usage && { ...rest.usage },
    cost: rest.cost,
  };
  return { ...rest, record, handle: rangeHandle(record.from, record.to) };
}

/** Emits a failure event, unless the thread was deleted or the memory was closed. */
export function reportFailure(services: Services, thread: string, error: unknown, signal?: AbortSignal): void {
  if (error instanceof ThreadfoldError && !hasCode(error, "not_found") && !signal?.aborted)
    services.emit({ type: "failure", thread, error });
}

/**
 * Emits the event for a stored summary, and copies its new parts to the daily log. Returns whether the copy was
 * written.
 */
export async function publishSummary(
  services: Services,
  log: Log,
  { added, handle, usage, cost, condensingError }: NewSummary,
): Promise<boolean> {
  const thread = log.id;
  services.emit({ type: "summary", thread, handle, ...(usage && { usage }), ...(cost !== undefined && { cost }) });
  if (condensingError) reportFailure(services, thread, condensingError);
  if (!services.dailyLogs.workspace) return false;
  const { from, to, text } = joinStretches(added);
  try {
    const range = rangeHandle(from, to);
    return await services.dailyLogs.add(log, range, true, (workspace) => logSummary(workspace, thread, range, text));
  } catch (error) {
    reportFailure(services, thread, error);
    return false;
  }
}
