// Finds the exchanges that must stay because a kept one depends on them. A citation is not a dependency: if its source
// is gone, repair removes the citation.
import { isSource, type LinkKind, linkKey } from "../core/links.js";
import { findProgram, listProvisions, loadedBy, type Part } from "../core/message.js";
import { oncePer } from "../core/once.js";
import { hasUserWords } from "./exchange.js";
import type { PlanSettings } from "./settings.js";
import { type Slot, shown, tokensOf, withoutParts } from "./slot.js";
import { clipOutputs } from "./squeeze.js";

/** The share of the room for exchanges that loaded a tool which no kept exchange calls. */
const LOADED_TOOLS_SHARE = 0.2;

/** In a reply that loaded a tool, each of the other outputs is clipped to this many tokens. */
const SIBLING_TOKENS = 100;

const partsIn = ({ messages }: Slot): Part[] => messages.flatMap(({ parts }) => parts);

/**
 * `part`, which is in `later`, refers to something in `earlier`. If only `earlier` were kept, it would look unfinished.
 */
interface Dependency {
  readonly earlier: Slot;
  readonly later: Slot;
  readonly part: Part;
  /**
   * A `"step"` cannot be sent without `earlier`. An `"answer"` can, because repair then removes it or its reference. A
   * `"mention"` is a part of an unknown type, which repair leaves alone.
   */
  readonly kind: "step" | "answer" | "mention";
}

const NEEDED_WHOLE: readonly LinkKind[] = ["program", "definition"];

function referencesIn(part: Part): { key: string; kind: Dependency["kind"] }[] {
  const needs = (part.needs ?? []).filter((need) => !isSource(need));
  const mentions = part.type === "opaque" ? (part.mayAnswer ?? []) : [];
  return [
    ...needs.map(
      (need) => ({ key: linkKey(need), kind: NEEDED_WHOLE.includes(need.kind) ? "step" : "answer" }) as const,
    ),
    ...mentions.map((id) => ({ key: linkKey({ kind: "call", id }), kind: "mention" }) as const),
  ];
}

const refersBack = (part: Part): boolean =>
  part.needs !== undefined || (part.type === "opaque" && part.mayAnswer !== undefined);

/**
 * Maps each slot to the dependencies that it is on either end of. A program is replayed, so each step depends on the
 * previous one.
 */
const findDependencies = oncePer((slots: readonly Slot[]): Map<Slot, Dependency[]> => {
  const found = new Map<Slot, Dependency[]>();
  if (!slots.some(({ messages }) => messages.some(({ parts }) => parts.some(refersBack)))) return found;
  const latest = new Map<string, Slot>();
  for (const later of slots)
    for (const part of partsIn(later)) {
      for (const { key, kind } of referencesIn(part)) {
        const earlier = latest.get(key);
        if (earlier && earlier !== later)
          for (const end of [earlier, later])
            found.set(end, [...(found.get(end) ?? []), { earlier, later, part, kind }]);
        if (earlier || findProgram(part)) latest.set(key, later);
      }
      for (const link of listProvisions(part)) latest.set(linkKey(link), later);
    }
  return found;
});

/**
 * Collects `roots` and the slots that they need. Each maps to the parts of it that are needed, or to `undefined` if all
 * are. An agent's loop can be a chain of replies that each finish one call and start the next. So the search follows
 * only one link of such a chain in each direction.
 */
function collectNeeded(
  roots: readonly Slot[],
  slots: readonly Slot[],
  mayTrim: boolean,
): Map<Slot, Part[] | undefined> {
  const dependencies = findDependencies(slots);
  const whole = new Set(roots);
  const answers = new Map<Slot, Part[]>();
  const endsChain = (slot: Slot): boolean => {
    const onward = (dependencies.get(slot) ?? []).filter(({ earlier }) => earlier === slot);
    return mayTrim && onward.length > 0 && onward.every(({ kind }) => kind !== "step") && !hasUserWords(slot.exchange);
  };
  for (const slot of whole)
    for (const { earlier, later, part, kind } of dependencies.get(slot) ?? []) {
      if (later === slot) {
        if (kind === "step" || roots.includes(slot) || !isAwaited(slot, dependencies)) whole.add(earlier);
      } else if (kind !== "step" && endsChain(later)) answers.set(later, [...(answers.get(later) ?? []), part]);
      else whole.add(later);
    }
  return new Map([...answers, ...[...whole].map((slot) => [slot, undefined] as const)]);
}

const isAwaited = (slot: Slot, dependencies: ReadonlyMap<Slot, readonly Dependency[]>): boolean =>
  dependencies.get(slot)?.some(({ earlier }) => earlier === slot) === true;

/** Adds the last reply to `roots` if a program may still be running in it. */
function withRunning(roots: readonly Slot[], slots: readonly Slot[]): readonly Slot[] {
  const reply = slots.findLast(({ exchange }) => exchange.kind === "reply");
  const last = reply?.messages.at(-1)?.parts.at(-1);
  return reply && last && findProgram(last) ? [...roots, reply] : roots;
}

/** The slots that `roots` need, for a caller that keeps slots whole. */
export const neededBy = (roots: readonly Slot[], slots: readonly Slot[]): Slot[] =>
  [...collectNeeded(withRunning(roots, slots), slots, false).keys()].filter((slot) => !roots.includes(slot));

function keepOnlyAnswers(slot: Slot, parts: readonly Part[], { meter }: PlanSettings): Slot {
  const isLeftOut = (part: Part): boolean => !parts.some((kept) => kept === shown(slot, part));
  return withoutParts(slot, isLeftOut, "only its answer to a call that stays is kept", meter);
}

/** The slots that `roots` need, each mapped to the smallest form in which it can stay. */
export function formsNeededBy(roots: readonly Slot[], slots: readonly Slot[], settings: PlanSettings): Map<Slot, Slot> {
  const needed = [...collectNeeded(withRunning(roots, slots), slots, true)].filter(([slot]) => !roots.includes(slot));
  return new Map(needed.map(([slot, parts]) => [slot, parts ? keepOnlyAnswers(slot, parts, settings) : slot]));
}

/**
 * Removes from `kept` each slot that cannot be sent without a slot that is not kept. The essential slots are safe,
 * because what they need has already been kept.
 */
export function withNeedsMet(slots: readonly Slot[], kept: ReadonlyMap<Slot, Slot>): Map<Slot, Slot> {
  const forms = slots.map((slot) => kept.get(slot) ?? slot);
  const dependencies = findDependencies(forms);
  const gone = new Set(dependencies.size > 0 ? slots.filter((slot) => !kept.has(slot)) : []);
  for (const slot of gone)
    for (const { earlier, later, kind } of dependencies.get(slot) ?? []) {
      const other = slot === later ? earlier : later;
      const mayStay = other === later && (kind === "answer" || (kind === "mention" && isAwaited(later, dependencies)));
      if (!mayStay && !hasUserWords(other.exchange)) gone.add(other);
    }
  return new Map([...kept].filter(([, form]) => !gone.has(form)));
}

/** Whether `slot` does nothing but remove tools that earlier slots define. */
export function onlyWithdraws(slot: Slot, slots: readonly Slot[]): boolean {
  const dependencies = findDependencies(slots).get(slot);
  const withdraws = (part: Part) => part.needs?.[0]?.withdraws && dependencies?.some((one) => one.part === part);
  return dependencies !== undefined && partsIn(slot).every(withdraws);
}

/**
 * Keeps `slot` as `form`, with everything that it needs, if that adds no more than `tokens`. Returns the tokens added.
 */
export function keepWithNeeded(
  [slot, form]: readonly [Slot, Slot],
  slots: readonly Slot[],
  kept: Map<Slot, Slot>,
  tokens: number,
  settings: PlanSettings,
): number {
  const needed = findDependencies(slots).has(slot) ? formsNeededBy([slot], slots, settings) : [];
  const group = new Map([...needed].filter(([one]) => !kept.has(one))).set(slot, form);
  const added = tokensOf(group.values()) - (kept.get(slot)?.tokens ?? 0);
  if (added > tokens) return 0;
  for (const [one, itsForm] of group) kept.set(one, itsForm);
  return added;
}

/**
 * Maps the slot that last loaded each deferred tool to the slots that call the tool. The most recently used come first.
 */
export function findLoaders(slots: readonly Slot[]): Map<Slot, Slot[]> {
  const loaders = new Map<string, Slot>();
  for (const slot of slots) for (const { id } of partsIn(slot).flatMap(loadedBy)) loaders.set(id, slot);
  const callers = new Map<Slot, Slot[]>();
  const current = new Set(loaders.values());
  for (const slot of loaders.size > 0 ? slots.toReversed() : []) {
    const used = partsIn(slot).flatMap((part) => (part.type === "call" && loaders.get(part.name)) || []);
    for (const loader of used) callers.set(loader, [...(callers.get(loader) ?? []), slot]);
    if (current.has(slot) && !callers.has(slot)) callers.set(slot, []);
  }
  return callers;
}

/** Keeps the slots that loaded tools, within `spareTokens`, because the model cannot see a tool whose reference has gone. */
export function keepLoaders(
  slots: readonly Slot[],
  kept: Map<Slot, Slot>,
  spareTokens: number,
  settings: PlanSettings,
): void {
  let used = 0;
  for (const [slot, callers] of findLoaders(slots)) {
    if (kept.has(slot)) continue;
    const form = clipOutputs(slot, SIBLING_TOKENS, "only the tools that it loaded stay whole", settings);
    const isInUse = callers.some((caller) => kept.has(caller));
    const limit = Math.min(spareTokens, isInUse ? spareTokens : settings.room * LOADED_TOOLS_SHARE);
    used += keepWithNeeded([slot, form], slots, kept, limit - used, settings);
  }
}
