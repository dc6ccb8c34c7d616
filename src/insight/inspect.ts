import { textOf } from "../core/message.js";
import type { Format } from "../formats/codec.js";
import type { AnyThread } from "../threads/index.js";
import type { BudgetSource } from "../tokens/models.js";
import { breakDownTokens, measureToolOutputs, type TokenBreakdown, type ToolOutputTokens } from "./breakdown.js";
import { type MessageState, makeStateLookup } from "./states.js";
import { type CompactionEntry, recordedTrail } from "./trail.js";
import { type View, withView } from "./view.js";

export interface Inspection {
  /** The format of the request. */
  readonly format: Format;
  /** The model whose tokens are counted. Absent if the thread names none. */
  readonly model?: string;
  /** The budget. Absent if the thread has neither a budget nor a known model. */
  readonly budget?: number;
  /** Where the budget came from. */
  readonly budgetSource?: BudgetSource;
  /** The request's tokens, by role and by kind of content. */
  readonly tokens: TokenBreakdown;
  /** The tokens of tool outputs, by tool. */
  readonly toolOutputs: ToolOutputTokens;
  /** The text that replaces the folded messages. Absent if there is none. */
  readonly digest?: string;
  /** The state of every message of the current branch, oldest first. */
  readonly messages: readonly MessageState[];
  /** The compactions that led to this context, oldest first. */
  readonly compactions: readonly CompactionEntry[];
}

export async function buildInspection(view: View): Promise<Inspection> {
  const { branch, budget, budgetSource, due, planned } = view;
  const { format, model } = planned.report;
  const compactions = [...(await recordedTrail(branch)), ...due];
  const findStatus = makeStateLookup(view, compactions);
  const messages: MessageState[] = [];
  for await (const { seq, role } of branch.messages()) messages.push({ seq, role, ...findStatus(seq) });
  const digest = planned.plan.digest && textOf(planned.plan.digest.parts);
  const [tokens, toolOutputs] = [breakDownTokens(view), measureToolOutputs(view)];
  return { format, model, budget, budgetSource, tokens, toolOutputs, digest, messages, compactions };
}

/**
 * Returns what the thread's next request holds, what became of each message, and why. It reads the whole log and
 * changes nothing.
 *
 * @throws {ThreadfoldError} `invalid_input` if `thread` is not a thread.
 *
 * @example
 * ```ts
 * import { openMemory } from "threadfold";
 * import { inspect } from "threadfold/insight";
 *
 * const memory = await openMemory();
 * const thread = await memory.createThread({ budget: 500 });
 * for (let day = 1; day <= 30; day++)
 *   await thread.append([
 *     { role: "user", content: `What about day ${day}?` },
 *     { role: "assistant", content: `Day ${day} is planned.` },
 *   ]);
 * const { messages } = await inspect(thread);
 * console.log(messages[0]?.state, "because", messages[0]?.reason);
 * ```
 * ```text
 * folded because the history took 510 tokens, and the room was 497
 * ```
 */
export async function inspect(thread: AnyThread): Promise<Inspection> {
  return withView(thread, buildInspection);
}
