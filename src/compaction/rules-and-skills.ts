// Instructions that have no system role: a harness's rules files, and the skills that the assistant has loaded.

import { isFromUser, isResult, type Part } from "../core/message.js";
import { sum } from "../core/sum.js";
import { userParts } from "../digest/user-text.js";
import { isCopyOf, type Output } from "../tools/outputs.js";
import type { PlanSettings } from "./settings.js";
import { listOutputs, type Slot, shown, withoutParts } from "./slot.js";
import { clipOutputs, squeeze } from "./squeeze.js";

/** Rules files and skills together stay whole within this share. */
const RULES_SHARE = 0.3;

/** A clip with fewer tokens than this is not worth keeping. */
const MIN_CLIP_TOKENS = 100;

/** In a reply that loaded a skill, each of the other outputs is clipped to this many tokens. */
const SIBLING_TOKENS = 100;

/** The parts of a slot that are rules files, each with its key. */
const rulesIn = ({ exchange, answers }: Slot): [Part, string][] =>
  exchange.messages
    .filter(isFromUser)
    .flatMap((message) => userParts(message, answers))
    .flatMap(({ part, rulesKey }) => (rulesKey === undefined ? [] : [[part, rulesKey]]));

/** The extra tokens that `slot` may take for its rules files. */
export function rulesTokensIn(slot: Slot, { meter, room }: PlanSettings): number {
  return Math.min(
    room * RULES_SHARE,
    sum(rulesIn(slot), ([part]) => meter.part(part)),
  );
}

/**
 * Cuts `slot` down to the parts `kept`. The request that came with a rules file was answered long ago, and would look
 * new if it were kept without its answer.
 */
export function keepOnlyInstructions(slot: Slot, kept: readonly Part[], { meter }: PlanSettings): Slot {
  const isLeftOut = (part: Part): boolean => !kept.includes(part) && shown(slot, part) !== undefined;
  return withoutParts(slot, isLeftOut, "only the instructions in it stay", meter);
}

/** Whether `slot` is kept only for its rules file, with its calls and results removed. */
export function hidesCalls(slot: Slot): boolean {
  const results = [...slot.cuts.keys()].filter(isResult);
  return results.length > 0 && !slot.messages.some(({ parts }) => parts.some(isResult)) && rulesIn(slot).length > 0;
}

/**
 * Finds the slots with the newest copy of each rules file and skill, and maps each to the form in which it stays. Rules
 * files come before skills, and each group is newest first.
 */
export function findRulesAndSkills(slots: readonly Slot[], settings: PlanSettings): Map<Slot, Slot> {
  const forms = new Map<Slot, Slot>();
  const newestFirst = slots.toReversed();
  const seen = new Set<string>();
  for (const slot of newestFirst) {
    const newest: Part[] = [];
    for (const [part, key] of rulesIn(slot).reverse()) {
      if (seen.has(key) || !shown(slot, part)) continue;
      seen.add(key);
      newest.push(part);
    }
    if (newest.length > 0) forms.set(slot, keepOnlyInstructions(slot, newest, settings));
  }
  const copies = new Map<string, Output>();
  for (const slot of newestFirst)
    for (const output of listOutputs(slot, settings.policy)) {
      const newer = output.skill === undefined ? undefined : copies.get(output.skill);
      if (output.skill === undefined || (newer && isCopyOf(newer, output))) continue;
      copies.set(output.skill, output);
      forms.set(slot, clipOutputs(slot, SIBLING_TOKENS, "only the skill beside it stays whole", settings));
    }
  return forms;
}

/**
 * Keeps as many of `forms` as fit in `maxTokens`. Rules files come first, so that a tool's result can never push one
 * out. One that is too large is clipped, unless it is a skill and a newer skill has been kept.
 */
export function fitRulesAndSkills(
  forms: ReadonlyMap<Slot, Slot>,
  maxTokens: number,
  settings: PlanSettings,
): Map<Slot, Slot> {
  const kept = new Map<Slot, Slot>();
  let left = Math.min(maxTokens, settings.room * RULES_SHARE);
  const keep = (slot: Slot, form: Slot): void => {
    if (form.tokens > left) return;
    kept.set(slot, form);
    left -= form.tokens;
  };
  const clip = (slot: Slot, form: Slot): void => {
    if (!kept.has(slot) && left >= MIN_CLIP_TOKENS)
      keep(slot, squeeze(form, left, "rules files and skills take over their share of the room", settings));
  };
  const files = [...forms].filter(([slot]) => rulesIn(slot).length > 0);
  for (const [slot, form] of files) keep(slot, form);
  for (const [slot, form] of files) clip(slot, form);
  const skills = [...forms].filter(([slot]) => rulesIn(slot).length === 0);
  for (const [at, [slot, form]] of skills.entries()) {
    keep(slot, form);
    // A very small newer entry may be only a notice that the skill was already loaded, so it does not prevent a clip.
    if (skills.slice(0, at).every(([, newer]) => newer.tokens < MIN_CLIP_TOKENS)) clip(slot, form);
  }
  return kept;
}
