import { matchDuplicates } from "../compaction/duplicates.js";
import { outputsOf } from "../compaction/slot.js";
import { sum } from "../core/sum.js";
import type { AnyThread } from "../threads/index.js";
import { type View, withView } from "./view.js";
import { findWaste } from "./waste.js";

/** Tool outputs in the context that a newer one repeats. */
export interface DuplicateGroup {
  /** `"near"` if any of them differs from the newest, in up to a tenth of its lines or in its times. */
  readonly kind: "exact" | "near";
  /** The newest copy, which stays, and the tool that gave it. */
  readonly kept: string;
  readonly tool: string | undefined;
  /** The handles of the others, oldest first. */
  readonly duplicates: readonly string[];
  /** Pruning leaves an output alone if it is protected, or hardly larger than its stub. */
  readonly tokensFreed: number;
}

export interface Duplicates {
  /** Those that free the most come first. */
  readonly groups: readonly DuplicateGroup[];
  readonly tokensFreed: number;
}

interface Group extends Pick<DuplicateGroup, "kept" | "tool"> {
  kind: DuplicateGroup["kind"];
  readonly duplicates: string[];
  tokensFreed: number;
}

function groupDuplicates(view: View): Duplicates {
  const { slots } = view.planned.plan;
  const outputs = slots.flatMap((slot) => outputsOf(slot, view.planned.history.settings.policy));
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

/** The repeated tool outputs in the context, and what pruning them would free. */
export async function findDuplicates(thread: AnyThread): Promise<Duplicates> {
  return withView(thread, groupDuplicates);
}
