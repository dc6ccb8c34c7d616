import type { Cut } from "../compaction/slot.js";
import type { PlanState } from "../compaction/state.js";
import { parseHandle, rangeHandle } from "../core/handles.js";
import { sum } from "../core/sum.js";
import type { Format } from "../formats/codec.js";
import type { Omission } from "../formats/convert.js";
import type { Repair } from "../formats/repair/repair.js";
import type { RecallBlock } from "../recall/block.js";
import type { Meter } from "../tokens/meter.js";
import type { BudgetSource } from "../tokens/models.js";
import { type Entry, omissionsIn } from "./entries.js";
import type { RequestSettings } from "./settings.js";

/** One way in which the fitted request differs from the one that was given. */
export interface Change {
  /**
   * What was done:
   *
   * - `"clip"`: a long output or message was shortened.
   * - `"prune"`: a tool output or a file was replaced by a short stub.
   * - `"fold"`: old exchanges were taken out, and the digest describes them.
   * - `"repair"`: something that the provider would reject was fixed.
   * - `"omit"`: something was left out because the target format has no equivalent.
   * - `"recall"`: a passage was brought back because it matches the user's message.
   */
  readonly kind: "clip" | "prune" | "fold" | "repair" | "omit" | "recall";
  /**
   * What was changed: `#42` (a message), `#42.2` (one of its parts), `#3-57` (a range), or the name of a field of the
   * body.
   */
  readonly handle: string;
  /** The id of the thread that a recalled passage came from. Present only if that is another thread. */
  readonly thread?: string;
  /** The tokens of what was taken out or replaced. */
  readonly tokensBefore: number;
  /** The tokens of the replacement, or 0 if there is none. The digest's tokens are counted under the first fold. */
  readonly tokensAfter: number;
  /** Why the change was made, in words for a person to read. */
  readonly reason: string;
}

/** Describes a fitted request: its budget, its size, and everything that was changed to make it fit. */
export interface Report {
  /** The format of the fitted request. */
  readonly format: Format;
  /** The model that the tokens were counted for. Absent if none was named: counts then default to plain o200k. */
  readonly model?: string;
  /** The most input tokens that the request was allowed. */
  readonly budget: number;
  /** Where the budget came from: the caller, the model's context window, or an overflow that lowered it. */
  readonly budgetSource: BudgetSource;
  /** The input tokens of the whole request before anything was cut, including the system prompt and tools. */
  readonly tokensBefore: number;
  /** The input tokens of the fitted request, including the system prompt and tools. */
  readonly tokensAfter: number;
  /** How many compactions this history has had since its start. Each one breaks the prompt cache. */
  readonly compactions: number;
  /** A larger budget to use. Present only while the budget is so tight that a compaction is needed every few turns. */
  readonly suggestedBudget?: number;
  /** Every change made to the request, except for cache markers. Empty if the request came back unchanged. */
  readonly changes: readonly Change[];
}

/** A fitted request and its report. */
export interface FitResult<B> {
  /** The request to send to the provider. It has the shape of the input, unless it was converted to another format. */
  readonly request: B;
  /** The request's size, and what was changed to make it fit. */
  readonly report: Report;
}

function listCuts({ folded, digest, slots }: PlanState, meter: Meter): Change[] {
  const folds = folded.map(
    ({ from, to, tokens }, at): Change => ({
      kind: "fold",
      handle: rangeHandle(from, to),
      tokensBefore: tokens,
      tokensAfter: at === 0 && digest ? meter.message(digest) : 0,
      reason: digest
        ? "older exchanges were folded into the digest"
        : "older exchanges were folded, with no room for a digest",
    }),
  );
  const tokensByCut = new Map<Cut, number>();
  for (const slot of slots)
    for (const [part, cut] of slot.cuts) tokensByCut.set(cut, (tokensByCut.get(cut) ?? 0) + meter.part(part));
  const cuts = [...tokensByCut].map(([{ kind, handle, reason, replacement }, tokensBefore]) => {
    return { kind, handle, tokensBefore, tokensAfter: replacement ? meter.part(replacement) : 0, reason };
  });
  // Sort by seq, so that the order does not depend on which cuts were replayed from a record and which are new.
  const readSeq = ({ handle }: Change): number => parseHandle(handle)?.from ?? 0;
  return [...folds, ...cuts.sort((a, b) => readSeq(a) - readSeq(b))];
}

/** Divides a block's tokens among its passages by length, to avoid counting each passage on every request. */
function listRecalled({ seq, message, lines }: RecallBlock, meter: Meter): Change[] {
  const tokensPerChar = meter.message(message) / sum(lines, ({ text }) => text.length);
  let chars = 0;
  return lines.map(({ handle, thread, text }) => {
    const before = Math.round(chars * tokensPerChar);
    chars += text.length;
    const tokensAfter = Math.round(chars * tokensPerChar) - before;
    const reason = `it may be relevant to #${seq}`;
    return { kind: "recall", handle, ...(thread !== undefined && { thread }), tokensBefore: 0, tokensAfter, reason };
  });
}

/** Lists every change in a request: its cuts, recalled passages and repairs, and what its format could not carry. */
export function listChanges(
  plan: PlanState,
  repairs: readonly Repair[],
  entries: readonly Entry[],
  { route, meter }: RequestSettings,
): Change[] {
  const fromRepair = ({ handle, fault, remedy, removed = [], added = [] }: Repair): Change => ({
    kind: "repair",
    handle,
    tokensBefore: sum(removed, meter.part),
    tokensAfter: sum(added, meter.part),
    reason: `${fault}: ${remedy}`,
  });
  const fromOmission = ({ handle, reason, part }: Omission): Change => ({
    kind: "omit",
    handle,
    tokensBefore: part ? meter.part(part) : 0,
    tokensAfter: 0,
    reason,
  });
  const omissions = [...route.omissions, ...omissionsIn(entries)];
  return [
    ...listCuts(plan, meter),
    ...plan.recalled.flatMap((block) => listRecalled(block, meter)),
    ...repairs.map(fromRepair),
    ...omissions.map(fromOmission),
  ];
}

export function reportTerms({
  route,
  budget,
  budgetSource,
}: RequestSettings): Pick<Report, "format" | "model" | "budget" | "budgetSource"> {
  const { codec, model } = route.destination;
  return { format: codec.format, ...(model && { model }), budget, budgetSource };
}
