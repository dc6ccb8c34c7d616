import { ignoreDamage } from "../core/errors.js";
import type { Branch } from "./branch.js";
import { type PathEnd, pathName } from "./path-hash.js";

/** How many lengths are tried in one call of the store. */
const PROBES = 24;

export interface SharedPath {
  /** The seq of its last message, or 0. */
  readonly seq: number;
  readonly count: number;
}

/**
 * The prefix lengths to probe, above `low` and up to `high`: an even spread, and the last few, where histories usually
 * diverge.
 */
function chooseLengths(low: number, high: number): number[] {
  const even = Array.from({ length: PROBES }, (_, at) => low + 1 + Math.floor((at * (high - low)) / PROBES));
  const last = [high - 3, high - 2, high - 1, high].filter((length) => length > low);
  return [...new Set([...even, ...last])].sort((a, b) => a - b);
}

/** The same messages can be appended twice. Then the copy on the current branch is the one that is meant. */
async function preferCurrent(current: Branch, found: SharedPath, hash: string | undefined): Promise<SharedPath> {
  if (found.count === 0 || found.count > current.count || (await current.has(found.seq))) return found;
  const seq = (await current.seqs({}, found.count)).at(-1) ?? 0;
  const record = await current.log.readOne("message", seq).catch(ignoreDamage);
  return record && record.hash === hash ? { ...found, seq } : found;
}

/** The longest prefix of a history that the thread has, on any branch. A history that only grew needs no read. */
export async function findSharedPath(current: Branch, paths: readonly PathEnd[]): Promise<SharedPath> {
  const { place, count, tip, log } = current;
  const continues = paths[count - 1]?.hash === place.path.hash;
  let found = continues ? { seq: tip, count } : { seq: 0, count: 0 };
  if ((continues && place.branch) || !current.head.counts.message) return found;
  // If a path is stored, so is every prefix of it.
  for (let high = paths.length; found.count < high; ) {
    const lengths = chooseLengths(found.count, high);
    const seqs = await log.texts(lengths.map((length) => pathName(paths[length - 1]?.hash ?? "")));
    const at = seqs.findLastIndex((seq) => Number(seq) > 0);
    if (at >= 0) found = { seq: Number(seqs[at]), count: lengths[at] ?? 0 };
    high = (lengths[at + 1] ?? high + 1) - 1;
  }
  return preferCurrent(current, found, paths[found.count - 1]?.hash);
}
