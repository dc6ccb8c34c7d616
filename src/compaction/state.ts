import { flatMap } from "../core/flat-map.js";
import { isAnchor, type Message } from "../core/message.js";
import { EMPTY_LEDGER, type Ledger } from "../digest/ledger.js";
import type { RecallBlock } from "../recall/block.js";
import { type MediaLoad, NO_LOAD } from "./media-limits.js";
import type { Slot } from "./slot.js";

/** A range of messages that has been folded, with its tokens. */
export interface Folded {
  readonly from: number;
  readonly to: number;
  readonly tokens: number;
}

/** What the planner has decided about a history so far. It is immutable: each step returns a new state. */
export interface PlanState {
  readonly slots: readonly Slot[];
  readonly folded: readonly Folded[];
  readonly ledger: Ledger;
  /** Absent until something is folded, or if there is no room for even the smallest digest. */
  readonly digest?: Message;
  /** The blocks recalled since the last compaction, or during its turn, oldest first. */
  readonly recalled: readonly RecallBlock[];
  /** The total tokens of the slots, the digest and the recalled blocks. */
  readonly tokens: number;
  readonly load: MediaLoad;
  readonly compactions: number;
  /** The tokens that each of the latest turns added, oldest first. Later cuts don't change them. */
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
 * The messages to send after the system prompt. The digest comes first, so that the last user message is really the
 * user's. But a provider ignores everything before its own compaction block, so if such a block is kept, the digest
 * goes after it.
 */
export function listContextMessages({ slots, digest, folded, recalled }: PlanState): Message[] {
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
