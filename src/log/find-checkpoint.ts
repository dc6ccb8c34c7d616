// A long thread has thousands of checkpoints, and walking back takes one store call for each. They are numbered in the
// order of their creation, so a binary search works when they are all on one branch.
import type { Branch } from "./branch.js";
import { branchAt, findBranchEnd } from "./places.js";
import type { CheckpointRecord, Numbered } from "./records.js";

/** How many checkpoints to walk through before trying a binary search. */
const WALKED_FIRST = 3;

interface Change {
  /** The first checkpoint that passes the test. */
  readonly after?: Numbered<CheckpointRecord>;
  /** The last that does not. */
  readonly before?: Numbered<CheckpointRecord>;
}

type Test = (checkpoint: CheckpointRecord) => boolean;

/** Returns `undefined` if a checkpoint of another branch misled the search. */
async function binarySearch(branch: Branch, passes: Test): Promise<Change | undefined> {
  const read = async (number: number) => ({ ...(await branch.log.readOne("checkpoint", number)), number });
  let [low, high] = [0, branch.place.checkpoint ?? 0];
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if (passes(await read(middle))) high = middle;
    else low = middle;
  }
  const after = await read(high);
  const before = after.previous ? await read(after.previous) : undefined;
  const isRight = passes(after) && !(before && passes(before)) && (await branch.has(after.through));
  return isRight ? { after, before } : undefined;
}

/**
 * Finds the first checkpoint of `branch` that passes the test, and the one before it. Every later checkpoint must pass
 * too.
 */
export async function findChange(branch: Branch, passes: Test): Promise<Change> {
  let [after, walked]: [Change["after"], number] = [undefined, 0];
  for await (const checkpoint of branch.checkpointsBack()) {
    if (!passes(checkpoint)) return { after, before: checkpoint };
    after = checkpoint;
    const found = ++walked === WALKED_FIRST ? await binarySearch(branch, passes) : undefined;
    if (found) return found;
  }
  return { after };
}

/** The branch that ends at `seq`, as it most likely stood then. Its time does not grow with the compactions since. */
export async function branchLikelyAt(current: Branch, seq: number): Promise<Branch> {
  const { place } = await findBranchEnd(current, seq);
  const { before } = await findChange(current.at(place), ({ through }) => through > seq);
  return branchAt(current.at({ ...place, checkpoint: before?.number }), seq);
}
