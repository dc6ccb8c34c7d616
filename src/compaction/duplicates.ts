import { hashLine } from "../core/hash-line.js";
import { isText } from "../core/message.js";
import { oncePer } from "../core/once.js";
import type { Output } from "../tools/outputs.js";

interface Duplicate {
  /** The newer output that it repeats. */
  readonly of: Output;
  readonly isExact: boolean;
}

/** The share of their lines that two outputs have in common when they are near duplicates. */
const NEAR_DUPLICATE_SHARE = 0.9;

/** What differs between two runs that are otherwise the same: clock times and durations. */
const TIMES = /\d{1,2}:\d\d:\d\d(\.\d{1,9})?|\b\d{1,9}(\.\d{1,9})? ?(ms|s|seconds)\b/g;

/** To keep the search linear, two outputs are compared only if they share one of their smallest few line hashes. */
const BUCKETS = 3;
const MAX_CANDIDATES = 8;

const linesWithoutTimes = ({ text }: Output): string[] => text.replace(TIMES, "").split("\n");

/**
 * The smallest few hashes of an output's lines. They are cached, because every compaction looks at the output again.
 */
const smallestLineHashes = oncePer((output: Output): number[] => {
  const keys: number[] = [];
  for (const key of new Int32Array(linesWithoutTimes(output).map(hashLine)).sort())
    if (key !== keys.at(-1) && keys.push(key) === BUCKETS) break;
  return keys;
});

function overlap(a: ReadonlySet<string>, b: ReadonlySet<string>): number {
  if (Math.min(a.size, b.size) < NEAR_DUPLICATE_SHARE * Math.max(a.size, b.size)) return 0;
  let shared = 0;
  for (const line of a) if (b.has(line)) shared++;
  return shared / Math.max(a.size, b.size);
}

/**
 * Finds the outputs that a newer output repeats. Only an output that passes `canBeTheCopy` counts as the newer one.
 * Near duplicates must come from the same arguments or from shell commands, so two records that differ in one field
 * don't match.
 */
export function matchDuplicates(
  outputs: readonly Output[],
  canBeTheCopy: (output: Output) => boolean = () => true,
): Map<Output, Duplicate> {
  const duplicates = new Map<Output, Duplicate>();
  const byText = new Map<string, Output>();
  const buckets = new Map<number, Output[]>();
  const distinctLines = oncePer((output: Output) => new Set(linesWithoutTimes(output)));
  for (const output of outputs.toReversed()) {
    if (!output.result.content.every(isText)) continue;
    const same = byText.get(output.text);
    if (same) {
      duplicates.set(output, { of: same, isExact: true });
      continue;
    }
    const keys = smallestLineHashes(output);
    const isComparable = ({ call, activity }: Output) =>
      call?.arguments === output.call?.arguments || (activity.kind === "command" && output.activity.kind === "command");
    const near = keys
      .flatMap((key) => buckets.get(key)?.slice(-MAX_CANDIDATES) ?? [])
      .find(
        (other) =>
          isComparable(other) &&
          other.failed === output.failed &&
          overlap(distinctLines(output), distinctLines(other)) >= NEAR_DUPLICATE_SHARE,
      );
    if (near) {
      duplicates.set(output, { of: near, isExact: false });
      continue;
    }
    if (!canBeTheCopy(output)) continue;
    byText.set(output.text, output);
    for (const key of keys) {
      const bucket = buckets.get(key) ?? [];
      bucket.push(output);
      buckets.set(key, bucket);
    }
  }
  return duplicates;
}
