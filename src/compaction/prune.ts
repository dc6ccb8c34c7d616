import { edit, type Part, textPart } from "../core/message.js";
import type { Output } from "../tools/outputs.js";
import { matchDuplicates } from "./duplicates.js";
import { importanceOf, LOW_IMPORTANCE } from "./importance.js";
import type { Setting } from "./setting.js";
import { type Cut, type Ground, outputsOf, type Slot, shown, withCuts } from "./slot.js";

/** A stub has a cost of its own, so an output must be this many times its size to be worth replacing. */
const MIN_SAVING = 3;

/** For each file read, the later output that makes it out of date: the same read again, or a rewrite of the file. */
function findSuperseded(outputs: readonly Output[]): Map<Output, string> {
  const superseded = new Map<Output, string>();
  const reads = new Map<string, Output>();
  const rewrites = new Map<string | undefined, Output>();
  for (const output of outputs.toReversed()) {
    const { activity, call, failed } = output;
    if (failed || !call) continue;
    for (const { path, isWhole } of activity.writes) if (isWhole) rewrites.set(path, output);
    if (activity.kind !== "read") continue;
    const key = `${call.name} ${activity.command ?? call.arguments}`;
    const again = reads.get(key);
    const rewrite = rewrites.get(activity.path);
    if (again) superseded.set(output, `superseded by the same read at ${again.handle}`);
    else if (rewrite) superseded.set(output, `superseded by the file's rewrite at ${rewrite.handle}`);
    else reads.set(key, output);
  }
  return superseded;
}

/** Tier 2: stubs the duplicate, superseded and unimportant outputs of the slots that `mayCut` allows, as far as `isWanted`. */
export function prune(
  slots: readonly Slot[],
  mayCut: (slot: Slot) => boolean,
  { room, policy, meter }: Setting,
  isWanted: (ground: Ground) => boolean = () => true,
): Slot[] {
  const bySlot = slots.map((slot) => ({ slot, outputs: outputsOf(slot, policy) }));
  const all = bySlot.flatMap(({ outputs }) => outputs);
  const duplicates = matchDuplicates(all);
  const repeated = new Set([...duplicates.values()].map(({ of }) => of));
  const superseded = findSuperseded(all);
  const now = slots.at(-1)?.position ?? 0;

  const reasonToPrune = (output: Output, slot: Slot): { ground: Ground; reason: string } | undefined => {
    const duplicate = duplicates.get(output);
    if (duplicate)
      return { ground: "duplicate", reason: `${duplicate.isExact ? "" : "near "}duplicate of ${duplicate.of.handle}` };
    const reason = superseded.get(output);
    if (reason) return { ground: "superseded", reason };
    if (repeated.has(output)) return undefined;
    const importance = importanceOf(output, {
      tokens: meter.part(output.result),
      ageTokens: now - slot.position,
      room,
    });
    if (importance >= LOW_IMPORTANCE) return undefined;
    return { ground: "unimportant", reason: `low importance (${importance} of 100)` };
  };

  return bySlot.map(({ slot, outputs }) => {
    const cuts = new Map<Part, Cut>();
    for (const output of mayCut(slot) ? outputs : []) {
      const { result, handle } = output;
      const current = shown(slot, result);
      // An opaque part may carry state, such as a tool that a search made available.
      if (!current || output.isProtected || result.content.some((part) => part.type === "opaque")) continue;
      const why = reasonToPrune(output, slot);
      if (!why || !isWanted(why.ground)) continue;
      const replacement = edit(result, { content: [textPart(`[Output ${handle} pruned: ${why.reason}]`)] });
      if (meter.part(current) >= MIN_SAVING * meter.part(replacement))
        cuts.set(result, { kind: "prune", handle, ...why, replacement });
    }
    return withCuts(slot, cuts, meter);
  });
}
