import { flatMap } from "../core/flat-map.js";
import { isAnchor, type Message } from "../core/message.js";
import { EMPTY_LEDGER, type Ledger } from "../digest/ledger.js";
import type { RecallBlock } from "../recall/block.js";
import { type Load, NO_LOAD } from "./media-limits.js";
import type { Slot } from "./slot.js";

/** A run of messages that is out of the context. */
export interface Folded {
  readonly from: number;
  readonly to: number;
  readonly tokens: number;
}

/** What the planner has decided about a history so far. It is never changed, only succeeded. */
export interface PlanState {
  readonly slots: readonly Slot[];
  readonly folded: readonly Folded[];
  readonly ledger: Ledger;
  /** Absent until something is folded, and when there is no room even for its handle. */
  readonly digest?: Message;
  /** What has been recalled since the last compaction, or in the turn of that, oldest first. */
  readonly recalled: readonly RecallBlock[];
  /** Of the slots, the digest and what is recalled. */
  readonly tokens: number;
  readonly load: Load;
  readonly compactions: number;
  /** The tokens that each of the latest turns brought, oldest first, whatever has been cut since. */
  readonly turnSizes: readonly number[];
}

export const INITIAL_STATE: PlanState = {
  slots: [],
  folded: [],
  ledger: EMPTY_LEDGER,
  recalled: [],
  tokens: 0,
  load: NO_LOAD,
  compactions: 0,
  turnSizes: [],
};

/**
 * The messages to send after the system prompt. The digest comes first, so that the last word in the user's role is
 * the user's own. A provider ignores what stands before its own compaction block, so the digest follows a kept one.
 */
export function contextOf({ slots, digest, folded, recalled }: PlanState): Message[] {
  const messages = flatMap(slots, (slot) => slot.messages);
  if (slots.some(({ exchange }) => exchange.isInterrupted)) messages.sort((a, b) => a.seq - b.seq);
  for (const { seq, message } of recalled)
    messages.splice(
      messages.findLastIndex((one) => one.seq === seq),
      0,
      message,
    );
  if (!digest) return messages;
  const lastFolded = folded.at(-1)?.to ?? 0;
  const isOldAnchor = (slot: Slot) => slot.messages.some(({ seq, parts }) => seq < lastFolded && parts.some(isAnchor));
  const anchorEnd = slots.findLast(isOldAnchor)?.messages.at(-1);
  return messages.toSpliced(anchorEnd ? messages.indexOf(anchorEnd) + 1 : 0, 0, digest);
}
