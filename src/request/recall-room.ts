// What `fit` and threads share of automatic recall: what to search, what to leave out, and how much may be added.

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

/** One block may take this share of the room. A small room gives it more, or it could hold no passage at all. */
const BLOCK_SHARE = 0.06;
const SMALL_ROOM = { share: 0.15, tokens: 160 };
const MAX_BLOCK_TOKENS = 1200;

/** What counts as having just been said. */
const RECENT_EXCHANGES = 2;
const RECENT_CHARS = 1500;

const FRAME = writeBlock(0, []).message;

/** The most blocks for one run of the user's messages. */
export const MAX_BLOCKS_IN_TURN = 3;

/** The seq of the last message before `askSeq` that has been folded or cut, or 0. Recall searches up to there. */
export function findHiddenEnd({ folded, slots }: PlanState, askSeq: number): number {
  const cut = slots.findLast(({ cuts, exchange }) => cuts.size > 0 && seqRange(exchange).to < askSeq);
  return Math.min(askSeq - 1, Math.max(folded.at(-1)?.to ?? 0, cut ? seqRange(cut.exchange).to : 0));
}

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

export interface BlockRoom {
  /** For the passages. */
  readonly maxTokens: number;
  fits(block: RecallBlock): boolean;
}

/** `freeTokens` is what the request has left, where the block must not bring on a compaction. */
export function findBlockRoom({ room, meter }: PlanSettings, freeTokens = room): BlockRoom {
  const share = Math.max(room * BLOCK_SHARE, Math.min(room * SMALL_ROOM.share, SMALL_ROOM.tokens));
  const most = Math.min(share, MAX_BLOCK_TOKENS, freeTokens);
  return {
    maxTokens: most - meter.message(FRAME),
    fits: ({ message }) => meter.message(message) <= most,
  };
}
