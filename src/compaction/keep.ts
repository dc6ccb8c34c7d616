import { isAnchor, isCall } from "../core/message.js";
import { essentialTokens } from "../digest/digest.js";
import type { Reading } from "../digest/progress.js";
import { hasUserWords } from "./exchange.js";
import { withHarnessNotes } from "./harness-notes.js";
import { formsNeededBy, keepLoaders, keepWithNeeded } from "./needed.js";
import type { FullPolicy } from "./policy.js";
import { findRulesAndSkills, fitRulesAndSkills, rulesTokensIn } from "./rules-and-skills.js";
import type { PlanSettings } from "./settings.js";
import { type Kept, type Slot, tokensOf } from "./slot.js";
import { onlyUserWords, squeeze } from "./squeeze.js";
import { isInstruction, keepInstructions, keepLastFoldedEffort } from "./system-messages.js";

/** The share of the room that the latest user message may keep once it is no longer the newest exchange. */
const USER_MESSAGE_SHARE = 0.25;

/**
 * Protected slots, and a newest exchange that must be clipped anyway, fill the room only to this share, so the next
 * turn fits too.
 */
const CEILING_SHARE = 0.9;

/** A newest exchange that must be clipped leaves up to this share for what came before it. */
const HISTORY_SHARE = 0.3;

/** The most that is reserved in the digest for the user's instructions and current request, as a share of the room. */
const ESSENTIAL_DIGEST_SHARE = 0.4;

/** The tokens of the smallest digest, which gives only the range that was folded. */
const LEAST_DIGEST_TOKENS = 60;

export function isPinned({ exchange }: Pick<Slot, "exchange">, { pinned }: FullPolicy): boolean {
  return pinned.length > 0 && exchange.messages.some(({ seq }) => pinned.includes(seq));
}

/** The newest exchange, not counting system messages after it. */
export const newestIn = (slots: readonly Slot[]): Slot | undefined => slots.findLast((slot) => !isInstruction(slot));

/** The index of the newest exchange, or 0 if there are only system messages. */
const newestIndex = (slots: readonly Slot[]): number =>
  Math.max(
    0,
    slots.findLastIndex((slot) => !isInstruction(slot)),
  );

/** The last slot with a provider's own compaction block, which must be sent for as long as the conversation goes on. */
export const findAnchorSlot = (slots: readonly Slot[]): Slot | undefined =>
  slots.findLast(({ messages }) => messages.some(({ parts }) => parts.some(isAnchor)));

export const lastUserWordsIn = (slots: readonly Slot[]): Slot | undefined =>
  slots.findLast(({ exchange }) => hasUserWords(exchange));

function keepRulesAndSkills(slots: readonly Slot[], kept: Kept, spareTokens: number, settings: PlanSettings): void {
  const newest = newestIn(slots);
  const isOpen = (slot: Slot): boolean => slot !== newest && !kept.has(slot);
  const forms = [...findRulesAndSkills(slots, settings)].filter(([slot]) => isOpen(slot));
  const rules = fitRulesAndSkills(new Map(forms), spareTokens, settings);
  const left = spareTokens - tokensOf(rules.values());
  for (const [slot, form] of withHarnessNotes(slots.filter(isOpen), rules, left, settings)) kept.set(slot, form);
}

/** The slots with the latest user message, and with any later user text that came along with tool results. */
function findLatestUserSlots(slots: readonly Slot[]): Slot[] {
  const asks = [lastUserWordsIn(slots), slots.findLast(({ exchange }) => exchange.kind === "user")];
  return asks.filter((ask) => ask !== undefined);
}

function squeezeUserMessage(ask: Slot, maxTokens: number, settings: PlanSettings): Slot {
  const reason = "the latest user message takes over a quarter of the room";
  const squeezed = squeeze(ask, maxTokens, reason, settings);
  if (squeezed.tokens <= maxTokens || ask.exchange.kind === "user") return squeezed;
  return squeeze(onlyUserWords(ask, settings), maxTokens, reason, settings);
}

/**
 * Keeps what every request must have: pinned messages, the latest user message and the newest exchange. With `"least"`,
 * the user's message is cut as far as allowed and older system messages are dropped, so that the newest exchange gets
 * the rest.
 */
function keepEssentials(
  slots: readonly Slot[],
  amount: "fair" | "least",
  digestTokens: () => number,
  settings: PlanSettings,
): Kept {
  const { room, policy } = settings;
  const newestAt = newestIndex(slots);
  const anchor = findAnchorSlot(slots);
  const whole = slots.filter(
    (slot, at) => isPinned(slot, policy) || at > newestAt || (slot === anchor && at < newestAt),
  );
  const kept: Kept = new Map(whole.map((slot) => [slot, slot]));
  const newest = slots[newestAt];
  if (!newest) return kept;
  const left = () => room - tokensOf(kept.values());
  const spare = () => (amount === "least" ? 0 : left() - (kept.has(newest) ? 0 : Math.min(newest.tokens, left() / 2)));

  for (const [slot, form] of formsNeededBy([newest, ...whole], slots, settings))
    kept.set(slot, squeeze(form, spare(), "it stays only because a later message needs it", settings));
  for (const ask of findLatestUserSlots(slots))
    if (ask !== newest && !kept.has(ask))
      kept.set(
        ask,
        squeezeUserMessage(ask, Math.min(room * USER_MESSAGE_SHARE + rulesTokensIn(ask, settings), spare()), settings),
      );
  keepInstructions(slots, kept, spare(), settings);
  keepRulesAndSkills(slots, kept, spare(), settings);
  if (kept.has(newest)) return kept;

  const older = tokensOf(slots.filter((slot) => slot !== newest && !kept.has(slot)));
  // The user's instructions in the digest have priority over a large output or pasted file.
  const isCrowded = newest.tokens > left() - room * ESSENTIAL_DIGEST_SHARE;
  const reserve = isCrowded && amount === "fair" ? Math.min(digestTokens(), left() / 2) : 0;
  const fitsWhole = newest.tokens + Math.max(reserve, Math.min(older, LEAST_DIGEST_TOKENS)) <= left();
  const forHistory = Math.max(reserve, Math.min(older, room * HISTORY_SHARE));
  const share = Math.max(left() / 2, left() - room * (1 - CEILING_SHARE) - forHistory);
  const maxTokens = fitsWhole || amount === "least" ? left() : share;
  return kept.set(newest, squeeze(newest, maxTokens, "the newest exchange is too large for the room", settings));
}

/** Keeps slots from the newest back, with no gap, while they add no more than `tokens`. */
export function keepNewest(slots: readonly Slot[], kept: Kept, tokens: number, toForm = (slot: Slot) => slot): void {
  let left = tokens;
  for (const slot of slots.toReversed()) {
    if (kept.has(slot)) continue;
    left -= toForm(slot).tokens;
    if (left < 0) return;
    kept.set(slot, toForm(slot));
  }
}

function keepProtected(slots: readonly Slot[], kept: Kept, settings: PlanSettings): void {
  const { room, policy } = settings;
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
    for (const slot of slots.filter(usesProtectedTool).reverse())
      left -= keepWithNeeded([slot, slot], slots, kept, left, settings);
}

/** The slots that a compaction must leave alone: those that are pinned, protected by the policy, or instructions. */
export function protectedIn(slots: readonly Slot[], settings: PlanSettings): Set<Slot> {
  const kept: Kept = new Map(slots.filter((slot) => isPinned(slot, settings.policy)).map((slot) => [slot, slot]));
  keepInstructions(slots, kept, settings.room, settings);
  keepRulesAndSkills(slots, kept, settings.room, settings);
  keepProtected(slots, kept, settings);
  return new Set(kept.keys());
}

/** The tokens that the digest needs for the user's instructions and current request. */
function digestReserve(slots: readonly Slot[], reading: Reading, settings: PlanSettings): number {
  const newest = slots.slice(newestIndex(slots));
  const seqs = [...newest, ...findLatestUserSlots(slots)].flatMap(({ exchange }) =>
    exchange.messages.map(({ seq }) => seq),
  );
  return essentialTokens(reading, new Set(seqs), settings);
}

/**
 * Chooses the slots that stay. In order of priority: the essentials, the most recent, those that loaded tools, and the
 * protected.
 */
export function chooseKept(slots: readonly Slot[], read: () => Reading, settings: PlanSettings): Kept {
  const { room, policy } = settings;
  const digestTokens = (): number => digestReserve(slots, read(), settings);
  const generous = keepEssentials(slots, "fair", digestTokens, settings);
  const kept = tokensOf(generous.values()) <= room ? generous : keepEssentials(slots, "least", digestTokens, settings);
  const newest = tokensOf(slots.slice(newestIndex(slots)));
  const recent = Math.max(room * policy.recentShare - newest, (room * policy.recentShare) / 4);
  const left = room - tokensOf(kept.values());
  const reserve = left - recent < room * ESSENTIAL_DIGEST_SHARE ? digestTokens() : 0;
  keepNewest(slots, kept, Math.min(recent, left - Math.max(reserve, LEAST_DIGEST_TOKENS)));
  const forLoaders = room * CEILING_SHARE - tokensOf(kept.values()) - Math.max(reserve, LEAST_DIGEST_TOKENS);
  keepLoaders(slots, kept, forLoaders, settings);
  keepProtected(slots, kept, settings);
  keepLastFoldedEffort(slots, kept, room * CEILING_SHARE - tokensOf(kept.values()));
  return kept;
}
