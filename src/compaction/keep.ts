import { isAnchor, isCall, textOf } from "../core/message.js";
import { hasUserWords } from "./exchange.js";
import type { FullPolicy } from "./policy.js";
import type { Setting } from "./setting.js";
import { type Slot, tokensOf } from "./slot.js";
import { squeeze } from "./squeeze.js";

/** The latest user message keeps this share once it is no longer the newest exchange. */
const ASK_SHARE = 0.25;

/** System and developer messages from mid-history stay until they take this share. Then the oldest are folded. */
const INSTRUCTIONS_SHARE = 0.5;

/** Protection, and a newest exchange that must be clipped anyway, stop here, so that the next turn fits too. */
const CEILING_SHARE = 0.9;

/** A newest exchange that must be clipped leaves up to this share for what came before it. */
const HISTORY_SHARE = 0.3;

/** Room for a digest that is only its handle. */
const LEAST_DIGEST_TOKENS = 60;

/** The slots that stay, each with the form in which it stays. */
export type Kept = Map<Slot, Slot>;

export function isPinned({ exchange }: Slot, { pinned }: FullPolicy): boolean {
  return pinned.length > 0 && exchange.messages.some(({ seq }) => pinned.includes(seq));
}

/** Where the newest exchange is, not counting system messages after it. */
export const newestIndex = (slots: readonly Slot[]): number =>
  Math.max(
    0,
    slots.findLastIndex(({ exchange }) => exchange.kind !== "instruction"),
  );

/** The newest copy of each instruction, newest first. */
function instructionsIn(slots: readonly Slot[]): Slot[] {
  const byText = new Map<unknown, Slot>();
  for (const slot of slots.toReversed()) {
    const parts = slot.exchange.kind === "instruction" ? slot.messages.flatMap((message) => message.parts) : [];
    const key = parts.every((part) => part.type === "text") ? textOf(parts) : slot;
    if (parts.length > 0 && !byText.has(key)) byText.set(key, slot);
  }
  return [...byText.values()];
}

/** What the promise of fitting keeps. `generosity` is 1, or 0 to keep only the least that the promise allows. */
function essentials(slots: readonly Slot[], generosity: 0 | 1, setting: Setting): Kept {
  const { room, policy } = setting;
  const newestAt = newestIndex(slots);
  const anchor = slots.findLast(({ messages }) => messages.some(({ parts }) => parts.some(isAnchor)));
  const whole = slots.filter(
    (slot, at) => isPinned(slot, policy) || at > newestAt || (slot === anchor && at < newestAt),
  );
  const kept: Kept = new Map(whole.map((slot) => [slot, slot]));
  const left = () => room - tokensOf(kept.values());
  const newest = slots[newestAt];
  if (!newest) return kept;
  const spare = () => left() - (kept.has(newest) ? 0 : Math.min(newest.tokens, left() / 2));

  const asks = [
    slots.findLast(({ exchange }) => exchange.kind === "user"),
    generosity ? slots.findLast(({ exchange }) => hasUserWords(exchange)) : undefined,
  ];
  for (const ask of asks) {
    if (!ask || ask === newest || kept.has(ask)) continue;
    const maxTokens = generosity * Math.min(room * ASK_SHARE, spare());
    kept.set(ask, squeeze(ask, maxTokens, "the latest user message takes over a quarter of the room", setting));
  }

  let forInstructions = generosity * Math.min(room * INSTRUCTIONS_SHARE, spare());
  for (const slot of instructionsIn(slots)) {
    if (kept.has(slot) || slot.tokens > forInstructions) continue;
    kept.set(slot, slot);
    forInstructions -= slot.tokens;
  }

  if (kept.has(newest)) return kept;
  const older = tokensOf(slots.filter((slot) => slot !== newest && !kept.has(slot)));
  const fitsWhole = newest.tokens + Math.min(older, LEAST_DIGEST_TOKENS) <= left();
  const share = Math.max(left() / 2, left() - room * (1 - CEILING_SHARE) - Math.min(older, room * HISTORY_SHARE));
  const maxTokens = fitsWhole || !generosity ? left() : share;
  return kept.set(newest, squeeze(newest, maxTokens, "the newest exchange is too large for the room", setting));
}

/** Keeps slots from the newest back, with no gap, while they add no more than `tokens`. */
export function keepNewest(slots: readonly Slot[], kept: Kept, tokens: number, formOf = (slot: Slot) => slot): void {
  let left = tokens;
  for (const slot of slots.toReversed()) {
    if (kept.has(slot)) continue;
    left -= formOf(slot).tokens;
    if (left < 0) return;
    kept.set(slot, formOf(slot));
  }
}

function keepProtected(slots: readonly Slot[], kept: Kept, { room, policy }: Setting): void {
  let left = room * CEILING_SHARE - tokensOf(kept.values());
  const keepIfFits = (group: readonly Slot[]): boolean => {
    const more = tokensOf(group) - tokensOf(group.flatMap((slot) => kept.get(slot) ?? []));
    if (more > left) return false;
    for (const slot of group) kept.set(slot, slot);
    left -= more;
    return true;
  };
  const turnStarts = [...slots.keys()].filter((at) => slots[at]?.exchange.kind === "user").reverse();
  turnStarts.slice(0, policy.protectTurns).every((from, turn) => keepIfFits(slots.slice(from, turnStarts[turn - 1])));

  const usesProtectedTool = ({ messages }: Slot) =>
    messages.some(({ parts }) => parts.some((part) => isCall(part) && policy.protectedTools.includes(part.name)));
  if (policy.protectedTools.length > 0)
    for (const slot of slots.filter(usesProtectedTool).reverse()) keepIfFits([slot]);
}

/** What a compaction leaves alone, in order of priority: the essentials, the most recent, and the protected. */
export function chooseKept(slots: readonly Slot[], setting: Setting): Kept {
  const { room, policy } = setting;
  const generous = essentials(slots, 1, setting);
  const kept = tokensOf(generous.values()) <= room ? generous : essentials(slots, 0, setting);
  const newest = tokensOf(slots.slice(newestIndex(slots)));
  const recent = Math.max(room * policy.recentShare - newest, (room * policy.recentShare) / 4);
  keepNewest(slots, kept, Math.min(recent, room - tokensOf(kept.values()) - LEAST_DIGEST_TOKENS));
  keepProtected(slots, kept, setting);
  return kept;
}
