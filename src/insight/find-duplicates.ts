import { matchDuplicates } from "../compaction/duplicates.js";
import { listOutputs } from "../compaction/slot.js";
import { sum } from "../core/sum.js";
import type { AnyThread } from "../threads/index.js";
import { type View, withView } from "./view.js";
import { findWaste } from "./waste.js";

/** A tool output in the context, with the older outputs that it repeats. */
export interface DuplicateGroup {
  /** `"near"` if any copy differs from the newest in its timestamps, or in up to a tenth of its lines. */
  readonly kind: "exact" | "near";
  /** The handle of the newest copy, which pruning keeps. */
  readonly kept: string;
  /** The tool that produced the newest copy, if it is known. */
  readonly tool: string | undefined;
  /** The handles of the older copies, oldest first. */
  readonly duplicates: readonly string[];
  /**
   * The tokens that pruning would free. A copy counts for nothing if it is protected, or hardly larger than its stub.
   */
  readonly tokensFreed: number;
}

export interface Duplicates {
  /** The groups of duplicates. The group that frees the most tokens comes first. */
  readonly groups: readonly DuplicateGroup[];
  /** The tokens that pruning all of them would free. */
  readonly tokensFreed: number;
}

interface Group extends Pick<DuplicateGroup, "kept" | "tool"> {
  kind: DuplicateGroup["kind"];
  readonly duplicates: string[];
  tokensFreed: number;
}

function groupDuplicates(view: View): Duplicates {
  const { slots } = view.planned.plan;
  const outputs = slots.flatMap((slot) => listOutputs(slot, view.planned.history.settings.policy));
  const stubbed = new Set(
    slots.flatMap(({ cuts }) => [...cuts].flatMap(([part, { kind }]) => (kind === "prune" ? part : []))),
  );
  const [repeats, waste] = [matchDuplicates(outputs), findWaste(view)];
  const byKept = new Map<string, Group>();
  for (const output of outputs) {
    const repeat = repeats.get(output);
    if (!repeat || stubbed.has(output.result)) continue;
    const { handle: kept, call } = repeat.of;
    const group = byKept.get(kept) ?? { kind: "exact", kept, tool: call?.name, duplicates: [], tokensFreed: 0 };
    if (!repeat.isExact) group.kind = "near";
    group.duplicates.push(output.handle);
    group.tokensFreed += waste.get(output.result)?.tokens ?? 0;
    byKept.set(kept, group);
  }
  const groups = [...byKept.values()].sort((a, b) => b.tokensFreed - a.tokensFreed);
  return { groups, tokensFreed: sum(groups, ({ tokensFreed }) => tokensFreed) };
}

/**
 * Returns the groups of repeated tool outputs in the context, and the tokens that pruning them would free. It changes
 * nothing. To prune them, use `cleanUp`.
 *
 * @throws {ThreadfoldError} `invalid_input` if `thread` is not a thread.
 *
 * @example
 * ```ts
 * import { openMemory } from "threadfold";
 * import { findDuplicates } from "threadfold/insight";
 *
 * const memory = await openMemory();
 * const thread = await memory.createThread({ budget: 8000 });
 * await thread.append({ role: "user", content: "Check the orders." });
 * for (const id of ["a", "b"])
 *   await thread.append([
 *     { role: "assistant", tool_calls: [{ id, type: "function", function: { name: "orders", arguments: "{}" } }] },
 *     { role: "tool", tool_call_id: id, content: "Order 7731 has shipped.\n".repeat(50) },
 *   ]);
 *
 * const [group] = (await findDuplicates(thread)).groups;
 * console.log(group?.kind, group?.kept, group?.duplicates);
 * ```
 * ```text
 * exact #5 [ '#3' ]
 * ```
 */
export async function findDuplicates(thread: AnyThread): Promise<Duplicates> {
  return withView(thread, groupDuplicates);
}
