// Chooses which system messages from the middle of a history stay in the context.
import { isText, textOf } from "../core/message.js";
import { keepWithNeeded, onlyWithdraws } from "./needed.js";
import type { PlanSettings } from "./settings.js";
import type { Kept, Slot } from "./slot.js";
import { squeeze } from "./squeeze.js";

/** System and developer messages from mid-history stay until they take this share. Then the oldest are folded. */
const INSTRUCTIONS_SHARE = 0.5;
/** The share of the room for system messages that repeat a newer one with different numbers. */
const REPEATS_SHARE = 0.1;

export const isInstruction = ({ exchange }: Slot): boolean => exchange.kind === "instruction";

/**
 * In an opaque system message, these match the line that sets the reasoning effort, and the lines that only give its
 * type.
 */
const EFFORT_LINE = /^(reasoning_?)?effort: /im;
const FRAME_LINE = /^(role|type|id): |^content: $/;

function setsOnlyEffort({ exchange }: Slot): boolean {
  const [part, ...others] = exchange.messages.flatMap(({ parts }) => parts);
  if (exchange.kind !== "instruction" || part?.type !== "opaque" || others.length > 0) return false;
  return (
    EFFORT_LINE.test(part.text) &&
    part.text.split("\n").every((line) => EFFORT_LINE.test(line) || FRAME_LINE.test(line))
  );
}

/**
 * Lists one copy of each system message, newest first. One that differs from a newer message only in its numbers is a
 * repeat, so that a harness that gives the time on every turn cannot crowd out a rule that was given once. Of the
 * messages that set the reasoning effort, only the last is listed.
 */
function listSystemSlots(slots: readonly Slot[]): { distinct: Slot[]; repeats: Slot[] } {
  const found: { distinct: Slot[]; repeats: Slot[] } = { distinct: [], repeats: [] };
  const seen = new Set<unknown>();
  const effort = slots.findLast(setsOnlyEffort);
  for (const slot of slots.filter((one) => isInstruction(one) && (one === effort || !setsOnlyEffort(one))).reverse()) {
    const parts = slot.exchange.messages.flatMap((message) => message.parts);
    const text = parts.every(isText) ? textOf(parts) : undefined;
    const wording = text?.replace(/\d+/g, "\0") ?? slot;
    if (text === undefined || !seen.has(text)) found[seen.has(wording) ? "repeats" : "distinct"].push(slot);
    seen.add(text).add(wording);
  }
  return found;
}

/** Keeps as many system messages as fit in `spareTokens`: distinct ones first, and then repeats. */
export function keepInstructions(
  slots: readonly Slot[],
  kept: Kept,
  spareTokens: number,
  settings: PlanSettings,
): void {
  const { distinct, repeats } = listSystemSlots(slots.filter((slot) => !kept.has(slot)));
  let left = Math.min(settings.room * INSTRUCTIONS_SHARE, spareTokens);
  const keepThoseThatFit = (candidates: readonly Slot[], toForm = (slot: Slot) => slot): void => {
    for (const slot of candidates) {
      const form = kept.has(slot) ? undefined : toForm(slot);
      // A message that only removes a tool is kept if the tool's definition is, but is no reason to keep the
      // definition.
      if (form && !onlyWithdraws(slot, slots)) left -= keepWithNeeded([slot, form], slots, kept, left, settings);
    }
  };
  keepThoseThatFit(distinct);
  keepThoseThatFit(
    distinct.filter((slot) => slot.tokens > settings.room * REPEATS_SHARE),
    (slot) => squeeze(slot, left, "system messages take over half of the room", settings),
  );
  left = Math.min(left, settings.room * REPEATS_SHARE);
  keepThoseThatFit(repeats);
}

/**
 * Keeps the reasoning effort that applied just before the newest kept slots, so that those turns keep their setting.
 */
export function keepLastFoldedEffort(slots: readonly Slot[], kept: Kept, spareTokens: number): void {
  const end = slots.findLastIndex((slot) => !kept.has(slot)) + 1;
  const effort = slots.slice(0, end).findLast(setsOnlyEffort);
  if (effort && effort.tokens <= spareTokens) kept.set(effort, effort);
}
