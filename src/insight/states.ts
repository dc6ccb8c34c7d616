import { shown } from "../compaction/slot.js";
import { parseHandle } from "../core/handles.js";
import type { Role } from "../core/message.js";
import { oncePer } from "../core/once.js";
import { sum } from "../core/sum.js";
import { isFoldedIn } from "../request/neighbours.js";
import type { CompactionEntry } from "./trail.js";
import type { View } from "./view.js";

/** What the context has of a message: all of it, a shortened version, a stub, or only what the digest says. */
export type ContextState = "whole" | "clipped" | "pruned" | "folded";

/** What the context has of a message, and why. */
export interface MessageStatus {
  /**
   * What the context has of the message. It is also `"pruned"` if some parts were pruned and others clipped, or if a
   * repair left the message out.
   */
  readonly state: ContextState;
  /** The tokens that the message takes in the context now. */
  readonly tokens: number;
  /** Why the message is not whole. */
  readonly reason?: string;
}

/** What the context has of one message, and why. */
export interface MessageState extends MessageStatus {
  /** The message's number in the thread. */
  readonly seq: number;
  /** Who sent it. */
  readonly role: Role;
}

const FOLDED: MessageStatus = { state: "folded", tokens: 0 };

/** A compaction records nothing of a message that a repair had left out. */
const PASSED_OVER: MessageStatus = { ...FOLDED, reason: "it held nothing that could be sent" };

/** The messages that are not folded, by seq. */
export const unfoldedIn = oncePer(({ planned: { plan, history } }: View): ReadonlyMap<number, MessageStatus> => {
  const { meter } = history.settings;
  const standings = new Map<number, MessageStatus>();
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

/**
 * Returns a function that looks up the state of any message of the branch. Call it in ascending order of seq. With a
 * `trail`, folded messages have their reasons too.
 */
export function makeStateLookup(view: View, trail: readonly CompactionEntry[] = []): (seq: number) => MessageStatus {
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

/** Counts the branch's messages in each state. */
export function countStates(view: View): Record<ContextState, number> {
  const unfolded = unfoldedIn(view);
  const counts = { whole: 0, clipped: 0, pruned: 0, folded: view.branch.count - unfolded.size };
  for (const { state } of unfolded.values()) counts[state]++;
  return counts;
}
