import { edit, type Part, type ResultPart, textPart } from "../core/message.js";
import { isCopyOf, type Output } from "../tools/outputs.js";
import { matchDuplicates } from "./duplicates.js";
import { LOW_IMPORTANCE, scoreImportance } from "./importance.js";
import type { PlanSettings } from "./settings.js";
import { type Cut, listOutputs, type PruneReason, type Slot, shown, withCuts } from "./slot.js";

/** A stub takes tokens too, so an output is replaced only if it is at least this many times the size of its stub. */
const MIN_SAVING = 3;

/** Maps each outdated file read to the reason: the same read was made again later, or the file was rewritten. */
function findSuperseded(outputs: readonly Output[], isWhole: (output: Output) => boolean): Map<Output, string> {
  const superseded = new Map<Output, string>();
  const reads = new Map<string, Output>();
  const rewrites = new Map<string | undefined, Output>();
  for (const output of outputs.toReversed()) {
    const { activity, call, failed } = output;
    if (failed || !call) continue;
    for (const write of activity.writes) if (write.isWhole) rewrites.set(write.path, output);
    if (activity.kind !== "read") continue;
    const key = `${call.name} ${activity.command ?? call.arguments}`;
    const again = reads.get(key);
    const rewrite = activity.otherReads?.length ? undefined : rewrites.get(activity.path);
    if (again && isCopyOf(again, output)) superseded.set(output, `superseded by the same read at ${again.handle}`);
    else if (rewrite) superseded.set(output, `superseded by the file's rewrite at ${rewrite.handle}`);
    else if (isWhole(output)) reads.set(key, output);
  }
  return superseded;
}

const stubFor = (result: ResultPart, handle: string, reason: string): Part =>
  edit(result, { content: [textPart(`[Output ${handle} pruned: ${reason}]`)] });

/**
 * Replaces duplicate, superseded and unimportant outputs with stubs. `mayCut` chooses the slots, and `isWanted` the
 * reasons.
 */
export function prune(
  slots: readonly Slot[],
  mayCut: (slot: Slot) => boolean,
  { room, policy, meter }: PlanSettings,
  isWanted: (ground: PruneReason) => boolean = () => true,
): Slot[] {
  const bySlot = slots.map((slot) => ({ slot, outputs: listOutputs(slot, policy) }));
  const all = bySlot.flatMap(({ outputs }) => outputs);
  const cutParts = new Set(slots.flatMap(({ cuts }) => [...cuts.keys()]));
  const isWhole = ({ result }: Output): boolean => !cutParts.has(result);
  const superseded = findSuperseded(all, isWhole);
  const duplicates = matchDuplicates(all, (output) => isWhole(output) && !superseded.has(output));
  const repeated = new Set([...duplicates.values()].map(({ of }) => of));
  const now = slots.at(-1)?.position ?? 0;

  const reasonToPrune = (output: Output, slot: Slot): { ground: PruneReason; reason: string } | undefined => {
    const duplicate = duplicates.get(output);
    if (duplicate)
      return { ground: "duplicate", reason: `${duplicate.isExact ? "" : "near "}duplicate of ${duplicate.of.handle}` };
    const reason = superseded.get(output);
    if (reason) return { ground: "superseded", reason };
    if (repeated.has(output)) return undefined;
    const importance = scoreImportance(output, {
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
      const replacement = stubFor(result, handle, why.reason);
      // If the copy that a stub points to has since been cut, rewrite the stub to point to the copy that is left.
      const isStale =
        why.ground !== "unimportant" &&
        slot.cuts.get(result)?.kind === "prune" &&
        slot.cuts.get(result)?.reason !== why.reason;
      if (isStale || meter.part(current) >= MIN_SAVING * meter.part(replacement))
        cuts.set(result, { kind: "prune", handle, ...why, replacement });
    }
    return withCuts(slot, cuts, meter);
  });
}

/** Captures the handle of the output that a stub points to. */
const COPY_HANDLE = /(?:duplicate of|same read at) (#[\d.]+)$/;

/**
 * Rewords each stub that points to an output which is no longer whole in `slots`, so that the model does not look for
 * it.
 */
export function rewordStaleStubs(slots: readonly Slot[], { policy, meter }: PlanSettings): readonly Slot[] {
  const findCopyHandle = ({ kind, reason }: Cut): string | undefined =>
    kind === "prune" ? COPY_HANDLE.exec(reason)?.[1] : undefined;
  if (!slots.some(({ cuts }) => [...cuts.values()].some(findCopyHandle))) return slots;
  const whole = new Set(
    slots.flatMap((slot) =>
      listOutputs(slot, policy).flatMap(({ result, handle }) => (slot.cuts.has(result) ? [] : handle)),
    ),
  );
  return slots.map((slot) => {
    const cuts = new Map<Part, Cut>();
    for (const [part, cut] of slot.cuts) {
      const copy = findCopyHandle(cut);
      if (copy === undefined || whole.has(copy) || part.type !== "result") continue;
      const reason = "no whole copy is left";
      cuts.set(part, { ...cut, reason, replacement: stubFor(part, cut.handle, reason) });
    }
    return withCuts(slot, cuts, meter);
  });
}
