import { unexpected } from "../formats/expect.js";
import type { FitResult } from "../request/report.js";
import type { AnyThread } from "../threads/index.js";
import { accessThread } from "../threads/internal.js";
import { type Missing, pastView } from "./past-view.js";

/** A past request and its report. */
export interface RequestAt extends FitResult<unknown> {
  /** Present if no request was recorded, as in an imported log. The result is then what threadfold would have sent. */
  readonly isReconstruction?: true;
  /** What the request had that was never stored, or has since been erased. Absent if nothing is missing. */
  readonly missing?: readonly Missing[];
}

/**
 * Rebuilds the request that produced the reply `seq`, on any branch, even if the thread's settings have changed since.
 * Returns that request and its report, and changes nothing.
 *
 * @throws {ThreadfoldError} `not_found` if there is no such message, or `invalid_input` if it is not a reply to a
 * request.
 *
 * @example
 * ```ts
 * import { openMemory } from "threadfold";
 * import { requestAt } from "threadfold/insight";
 *
 * const memory = await openMemory();
 * const thread = await memory.createThread({ budget: 8000 });
 * await thread.append({ role: "user", content: "Where is order 7731?" });
 * await thread.context();
 * const { seq } = await thread.append({ role: "assistant", content: "It left on Monday." });
 * await thread.update({ budget: 32_000 });
 *
 * const { report } = await requestAt(thread, seq);
 * console.log(report.budget);
 * ```
 * ```text
 * 8000
 * ```
 */
export async function requestAt(thread: AnyThread, seq: number): Promise<RequestAt> {
  const access = accessThread(thread);
  if (!Number.isSafeInteger(seq) || seq < 1) throw unexpected(seq, "The seq", "Pass the seq of a reply, such as 42.");
  const { planned, isReconstruction, missing } = await access.read((branch) => pastView(branch, seq));
  const { request, report } = planned;
  return { request, report, ...(isReconstruction && { isReconstruction }), ...(missing.length > 0 && { missing }) };
}
