import { shown } from "../compaction/slot.js";
import { parseHandle } from "../core/handles.js";
import type { Role } from "../core/message.js";
import { oncePer } from "../core/once.js";
import { sum } from "../core/sum.js";
import { isFoldedIn } from "../request/neighbours.js";
import type { CompactionEntry } from "./trail.js";
import type { View } from "./view.js";

/** How a message stands in the context. */
export interface Standing {
  /** One of which several parts were cut in different ways is `"pruned"`. So is one that a repair left out. */
  readonly state: "whole" | "clipped" | "pruned" | "folded";
  /** What it takes in the context now. */
  readonly tokens: number;
  /** Why it is not whole. */
  readonly reason?: string;
}

export interface MessageState extends Standing {
  readonly seq: number;
  readonly role: Role;
}

const FOLDED: Standing = { state: "folded", tokens: 0 };

/** A compaction records nothing of a message that a repair had left out. */
const PASSED_OVER: Standing = { ...FOLDED, reason: "it held nothing that could be sent" };

/** The messages that are not folded, by seq. */
export const unfoldedIn = oncePer(({ planned: { plan, history } }: View): ReadonlyMap<number, Standing> => {
  const { meter } = history.settings;
  const standings = new Map<number, Standing>();
  for (const slot of plan.slots)
    for (const { seq, parts, from } of slot.exchange.messages) {
      if (from === "threadfold") continue;
      const before = standings.get(seq);
      const tokens =
        (before?.tokens ?? 0) +
        sum(
          parts.flatMap((part) => shown(slot, part) ?? []),
          meter.part,
        );
      const cuts = parts.flatMap((part) => slot.cuts.get(part) ?? []);
      const cut = cuts.find(({ kind }) => kind === "prune") ?? cuts[0];
      const how = cut && ({ state: cut.kind === "prune" ? "pruned" : "clipped", reason: cut.reason } as const);
      standings.set(seq, { state: "whole", ...before, ...how, tokens });
    }
  const faults = new Map(history.repairs.map(({ seq, fault }) => [seq, fault]));
  for (const { message, notes } of history.entries) {
    const { seq } = message;
    if (standings.has(seq) || isFoldedIn(plan.folded, seq)) continue;
    const reason = faults.get(seq) ?? notes?.repairs[0]?.fault ?? notes?.omissions[0]?.reason;
    const isPrompt = history.promptSeqs.includes(seq);
    standings.set(
      seq,
      isPrompt ? { state: "whole", tokens: meter.message(message) } : { state: "pruned", tokens: 0, reason },
    );
  }
  return standings;
});

/** Tells how any message of the branch stands. Ask in the order of the seqs. With a `trail`, a folded one has its reason. */
export function standingsIn(view: View, trail: readonly CompactionEntry[] = []): (seq: number) => Standing {
  const unfolded = unfoldedIn(view);
  const folds = trail
    .flatMap(({ cuts }) => cuts.filter(({ kind }) => kind === "fold"))
    .map(({ handle, reason }) => ({ to: parseHandle(handle)?.to ?? 0, standing: { ...FOLDED, reason } }))
    .sort((a, b) => b.to - a.to);
  return (seq) => {
    while ((folds.at(-1)?.to ?? seq) < seq) folds.pop();
    const isInFold = isFoldedIn(view.planned.plan.folded, seq);
    return unfolded.get(seq) ?? (isInFold ? (folds.at(-1)?.standing ?? FOLDED) : PASSED_OVER);
  };
}

/** How many message of the branchs are in each state. */
export function countStates(view: View): Record<Standing["state"], number> {
  const unfolded = unfoldedIn(view);
  const counts = { whole: 0, clipped: 0, pruned: 0, folded: view.branch.count - unfolded.size };
  for (const { state } of unfolded.values()) counts[state]++;
  return counts;
}
