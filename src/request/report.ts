import type { Cut } from "../compaction/slot.js";
import type { PlanState } from "../compaction/state.js";
import { rangeHandle } from "../core/handles.js";
import type { Part } from "../core/message.js";
import { sum } from "../core/sum.js";
import type { Format } from "../formats/codec.js";
import type { Omission } from "../formats/convert.js";
import type { Repair } from "../formats/repair/repair.js";
import type { Meter } from "../tokens/meter.js";

/** One way in which the fitted request differs from the one that was given. */
export interface Change {
  /** `"omit"` is something that could not cross to another format. */
  readonly kind: "clip" | "prune" | "fold" | "repair" | "omit";
  /** `#42` (a message), `#42.2` (one of its parts), `#3-57` (a range), or the name of a field of the body. */
  readonly handle: string;
  /** The tokens of what was taken out or replaced. */
  readonly tokensBefore: number;
  /** The tokens of what stands in its place. The digest is counted under the first fold. */
  readonly tokensAfter: number;
  readonly reason: string;
}

export interface Report {
  /** The format of the fitted request. */
  readonly format: Format;
  /** The model whose tokens are counted. Absent for plain o200k. */
  readonly model?: string;
  readonly budget: number;
  readonly tokensBefore: number;
  readonly tokensAfter: number;
  /** How many times this history has been cut since its start. The cache is broken only when this goes up. */
  readonly compactions: number;
  /** Everything that differs in this request, but for cache markers. Empty when it came back unchanged. */
  readonly changes: readonly Change[];
}

export function cutsOf({ folded, digest, slots }: PlanState, meter: Meter): Change[] {
  const folds = folded.map(
    ({ from, to, tokens }, at): Change => ({
      kind: "fold",
      handle: rangeHandle(from, to),
      tokensBefore: tokens,
      tokensAfter: at === 0 && digest ? meter.message(digest) : 0,
      reason: digest ? "older exchanges gave way to the digest" : "older exchanges gave way, with no room for a digest",
    }),
  );
  const tokensByCut = new Map<Cut, number>();
  for (const slot of slots)
    for (const [part, cut] of slot.cuts) tokensByCut.set(cut, (tokensByCut.get(cut) ?? 0) + meter.part(part));
  const cuts = [...tokensByCut].map(([{ kind, handle, reason, replacement }, tokensBefore]) => {
    return { kind, handle, tokensBefore, tokensAfter: replacement ? meter.part(replacement) : 0, reason };
  });
  return [...folds, ...cuts];
}

const tokensOf = (parts: readonly Part[] | undefined, meter: Meter): number => sum(parts ?? [], meter.part);

export function repairChange({ handle, fault, remedy, removed, added }: Repair, meter: Meter): Change {
  return {
    kind: "repair",
    handle,
    tokensBefore: tokensOf(removed, meter),
    tokensAfter: tokensOf(added, meter),
    reason: `${fault}: ${remedy}`,
  };
}

export function omissionChange({ handle, reason, part }: Omission, meter: Meter): Change {
  return { kind: "omit", handle, tokensBefore: part ? meter.part(part) : 0, tokensAfter: 0, reason };
}
