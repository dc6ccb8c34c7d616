import { type DigestLimits, writeDigest } from "../digest/digest.js";
import { recordFolded, withCalls } from "../digest/ledger.js";
import type { Reading } from "../digest/progress.js";
import { createContextReader, toDigestExchanges, toShownExchanges } from "./digest-input.js";
import { loggedIn } from "./exchange.js";
import { chooseKept, isPinned, keepNewest } from "./keep.js";
import { evictMedia, findExceededLimit, measureLoad } from "./media-limits.js";
import { withNeedsMet } from "./needed.js";
import { prune, rewordStaleStubs } from "./prune.js";
import { listCurrentBlocks, recalledTokens, withRecalled } from "./recalled.js";
import { hidesCalls } from "./rules-and-skills.js";
import type { PlanSettings } from "./settings.js";
import { type Kept, type Slot, tokensOf } from "./slot.js";
import { clipOutputs } from "./squeeze.js";
import type { Folded, PlanState } from "./state.js";
import { findDeeperCut } from "./thrashing.js";

/** An older output is oversized if it takes more than this share of the room. */
const OVERSIZED_SHARE = 0.25;

/** The digest gets this share of the target even when a large newest exchange already fills it. */
const DIGEST_SHARE_OF_TARGET = 0.4;

/** The digest leaves this share of the room free for the next turn, as long as more than that is left. */
const HEADROOM_SHARE = 0.1;

/** If the digest leaves at least this share of the room unused, more of the newest exchanges are kept. */
const SPARE_SHARE = 0.08;

/**
 * Adds the `gone` slots to the folded ranges. Two ranges are merged unless a kept message lies between them, so gaps
 * from dropped or abandoned messages don't create extra ranges.
 */
function withFolded(
  folded: readonly Folded[],
  gone: readonly Slot[],
  kept: readonly Slot[],
  { meter }: PlanSettings,
): Folded[] {
  const added = gone
    .flatMap(({ exchange }) => loggedIn(exchange))
    .map((message) => ({ from: message.seq, to: message.seq, tokens: meter.message(message) }));
  const keptSeqs = kept.flatMap(({ exchange }) => loggedIn(exchange)).map(({ seq }) => seq);
  const runs: Folded[] = [];
  for (const next of [...folded, ...added].sort((a, b) => a.from - b.from)) {
    const last = runs.at(-1);
    if (!last || (next.from > last.to + 1 && keptSeqs.some((seq) => seq > last.to && seq < next.from))) runs.push(next);
    else runs[runs.length - 1] = { from: last.from, to: Math.max(last.to, next.to), tokens: last.tokens + next.tokens };
  }
  return runs;
}

export const digestTokens = ({ digest }: PlanState, { meter }: PlanSettings): number =>
  digest ? meter.message(digest) : 0;

/** The tokens that the digest may take when the rest of the context takes `keptTokens`. */
export function digestRoom(keptTokens: number, { room, policy }: PlanSettings): number {
  const target = room * policy.cutTo;
  const left = room - keptTokens;
  const wanted = Math.max(target - keptTokens, target * DIGEST_SHARE_OF_TARGET);
  return Math.floor(Math.min(wanted, Math.max(left - room * HEADROOM_SHARE, Math.min(left, room * HEADROOM_SHARE))));
}

export function withSlots(state: PlanState, slots: readonly Slot[], settings: PlanSettings): PlanState {
  const load = measureLoad(slots, settings);
  const tokens = tokensOf(slots) + digestTokens(state, settings) + recalledTokens(state.recalled, settings);
  return { ...state, slots, load, tokens };
}

/** Every compaction must end here, because any cut may have removed the output that a "duplicate of" stub points to. */
export function finishCompaction(before: PlanState, after: PlanState, settings: PlanSettings): PlanState {
  const cut = withSlots({ ...after, recalled: [] }, rewordStaleStubs(after.slots, settings), settings);
  const withBlocks = withRecalled(cut, listCurrentBlocks(before, settings), settings);
  return { ...(withBlocks.tokens <= settings.room ? withBlocks : cut), compactions: before.compactions + 1 };
}

/** Folds every slot that is not kept, and writes a new digest in the room that is left. */
export function fold(
  state: PlanState,
  chosen: Kept,
  reading: Reading,
  settings: PlanSettings,
  asked?: DigestLimits,
): PlanState {
  const kept = withNeedsMet(state.slots, chosen);
  const slots = state.slots.flatMap((slot) => kept.get(slot) ?? []);
  const gone = state.slots.filter((slot) => !kept.has(slot));
  const folded = withFolded(state.folded, gone, slots, settings);
  const ledger = recordFolded(state.ledger, reading, toDigestExchanges(gone, settings), settings);
  // The digest lists calls that were cut from kept slots. The stored ledger gets them only when their exchange is
  // folded, so that it never has them twice.
  const listed = withCalls(ledger, toDigestExchanges(slots.filter(hidesCalls), settings), settings);
  const used = tokensOf(slots);
  const limits = { maxTokens: digestRoom(used, settings), hardMaxTokens: settings.room - used, ...asked };
  const [from, to] = [folded[0]?.from, folded.at(-1)?.to];
  const digest =
    from === undefined || to === undefined
      ? undefined
      : writeDigest(
          { ledger: listed, from, to, reading, visible: toShownExchanges(slots, settings), ...limits },
          settings,
        );
  return withSlots({ ...state, folded, ledger, digest }, slots, settings);
}

/**
 * Cuts in three stages, and stops at the first that frees enough: prune old outputs, clip oversized ones, then fold.
 */
function cutTokens(state: PlanState, settings: PlanSettings): PlanState {
  const { room, policy } = settings;
  const target = room * policy.cutTo;
  const read = createContextReader(state, settings);
  const kept = chooseKept(state.slots, read, settings);
  const keptForms = new Set(kept.values());
  const mayCut = (slot: Slot): boolean => !keptForms.has(slot);
  // A fold is not worth making if the digest would take all the tokens that it frees.
  const enough =
    Math.min(room, tokensOf(keptForms) + digestRoom(tokensOf(keptForms), settings)) - digestTokens(state, settings);

  const slots = state.slots.map((slot) => {
    const form = kept.get(slot) ?? slot;
    // Only a fold may remove the calls next to a rules file, because only a fold writes the digest that lists them.
    return hidesCalls(form) && !hidesCalls(slot) ? slot : form;
  });
  const pruned = policy.prune ? prune(slots, mayCut, settings) : slots;
  if (tokensOf(pruned) <= enough) return withSlots(state, pruned, settings);
  const oversized = Math.floor(room * OVERSIZED_SHARE);
  const reason = "an old output takes over a quarter of the room";
  const clipped = pruned.map((slot) => (mayCut(slot) ? clipOutputs(slot, oversized, reason, settings) : slot));
  if (tokensOf(clipped) <= enough) return withSlots(state, clipped, settings);

  const folded = fold(state, kept, read(), settings);
  if (target - folded.tokens < room * SPARE_SHARE) return folded;
  const clippedForms = new Map(state.slots.map((slot, at) => [slot, clipped[at]]));
  const keptCount = kept.size;
  keepNewest(state.slots, kept, target - folded.tokens, (slot) => clippedForms.get(slot) ?? slot);
  return kept.size > keptCount ? fold(state, kept, read(), settings) : folded;
}

/** Cuts to the policy's target, or deeper if the next compaction would otherwise follow at once. */
function cutEnough(state: PlanState, settings: PlanSettings): PlanState {
  const cut = cutTokens(state, settings);
  const deeper = findDeeperCut(cut, settings);
  const deep = deeper && cutTokens(state, deeper);
  return deep && deep.tokens < cut.tokens ? deep : cut;
}

/** Cuts for tokens if `isOver`, and then until the provider's limits on images and files are met. */
function cutToRoom(state: PlanState, isOver: boolean, settings: PlanSettings): PlanState {
  const evict = (from: PlanState): PlanState =>
    withSlots(
      from,
      evictMedia(from.slots, from.tokens, (slot) => !isPinned(slot, settings.policy), settings),
      settings,
    );
  let cut = evict(isOver ? cutEnough(state, settings) : state);
  // An image inside a provider's own item cannot be removed from the item, so its exchange must be folded.
  while (findExceededLimit(cut.load, cut.tokens, settings)) {
    const smaller = evict(cutTokens(cut, { ...settings, room: cut.tokens - 1 }));
    if (smaller.slots.length >= cut.slots.length) break;
    cut = smaller;
  }
  return cut;
}

/**
 * Makes one deep cut, so that the next compaction is far off and the cache stays warm until then. Of the recalled
 * blocks, only `blocks` stay, and only if everything else still fits.
 */
export function compact(
  state: PlanState,
  settings: PlanSettings,
  blocks = listCurrentBlocks(state, settings),
): PlanState {
  const [withoutBlocks, isOver] = [withRecalled(state, [], settings), state.tokens > settings.room];
  const room = settings.room - recalledTokens(blocks, settings);
  const cutForBlocks = blocks.length > 0 && cutToRoom(withoutBlocks, isOver, { ...settings, room });
  if (cutForBlocks && cutForBlocks.tokens <= room) return finishCompaction(state, cutForBlocks, settings);
  return finishCompaction(withoutBlocks, cutToRoom(withoutBlocks, isOver, settings), settings);
}
