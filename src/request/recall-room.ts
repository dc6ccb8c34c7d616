// The parts of automatic recall that `fit` and threads share: what to search, what to leave out, and how much to add.

import { seqRange } from "../compaction/exchange.js";
import type { PlanSettings } from "../compaction/settings.js";
import type { Slot } from "../compaction/slot.js";
import type { PlanState } from "../compaction/state.js";
import { textOf } from "../core/message.js";
import { oncePer } from "../core/once.js";
import { oneLine, tail } from "../core/text.js";
import { type RecallBlock, writeBlock } from "../recall/block.js";
import type { Shown } from "../recall/source.js";
import { messageText } from "../search/message-text.js";
import { isFoldedIn } from "./neighbours.js";

/** The share of the room that one block may take. In a small room the share is larger, or no passage would fit. */
const BLOCK_SHARE = 0.06;
const SMALL_ROOM = { share: 0.15, tokens: 160 };
const MAX_BLOCK_TOKENS = 1200;

/** How many exchanges before the user's message count as recent, and how much of each message is read. */
const RECENT_EXCHANGES = 2;
const RECENT_CHARS = 1500;

const EMPTY_BLOCK = writeBlock(0, []).message;

/** The most blocks that one run of consecutive user messages may get. */
export const MAX_BLOCKS_IN_TURN = 3;

/** The seq of the last message before `askSeq` that has been folded or cut, or 0. Recall searches up to there. */
export function findHiddenEnd({ folded, slots }: PlanState, askSeq: number): number {
  const cut = slots.findLast(({ cuts, exchange }) => cuts.size > 0 && seqRange(exchange).to < askSeq);
  return Math.min(askSeq - 1, Math.max(folded.at(-1)?.to ?? 0, cut ? seqRange(cut.exchange).to : 0));
}

/** Describes what the model can already see, so that recall does not repeat it. `ask` is the user's message. */
export function findShown({ folded, slots, digest, recalled }: PlanState, ask: Slot): Shown {
  const at = slots.indexOf(ask);
  const before = slots.slice(Math.max(0, at - RECENT_EXCHANGES), at).flatMap(({ messages }) => messages);
  const cut = new Map(
    slots.flatMap((slot) => (slot.cuts.size > 0 ? slot.exchange.messages.map(({ seq }) => [seq, slot] as const) : [])),
  );
  const [blocks, notes] = [
    recalled.map(({ message }) => textOf(message.parts)).join("\n"),
    textOf(digest?.parts ?? []),
  ];
  const writeClip = oncePer(({ messages }: Slot) => oneLine(messages.map(messageText).join(" ")));
  return {
    recent: before.map(({ parts }) => tail(textOf(parts), RECENT_CHARS)).join("\n"),
    isWhole: (seq) => !isFoldedIn(folded, seq) && !cut.has(seq),
    has(text, seq = 0) {
      const slot = cut.get(seq);
      return blocks.includes(text) || (slot !== undefined && writeClip(slot).includes(text));
    },
    isInDigest: (text) => notes.includes(text),
  };
}

interface BlockRoom {
  /** The tokens available for passages, after the block's own wrapper. */
  readonly maxTokens: number;
  fits(block: RecallBlock): boolean;
}

/**
 * How large a block may be. If the block must not trigger a compaction, pass the request's unused tokens as
 * `freeTokens`.
 */
export function findBlockRoom({ room, meter }: PlanSettings, freeTokens = room): BlockRoom {
  const share = Math.max(room * BLOCK_SHARE, Math.min(room * SMALL_ROOM.share, SMALL_ROOM.tokens));
  const most = Math.min(share, MAX_BLOCK_TOKENS, freeTokens);
  return {
    maxTokens: most - meter.message(EMPTY_BLOCK),
    fits: ({ message }) => meter.message(message) <= most,
  };
}
