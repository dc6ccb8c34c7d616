// A long thread has thousands of checkpoints, and walking back takes a call of the store for each. They are numbered
// in the order in which they were made, so on one branch they can be halved instead.
import type { Branch } from "./branch.js";
import { branchAt, findBranchEnd } from "./places.js";
import type { CheckpointRecord, Numbered } from "./records.js";

/** So few are quick to walk through. */
const FEW = 3;

export interface Change {
  /** The first checkpoint that passes the test. */
  readonly after?: Numbered<CheckpointRecord>;
  /** The last that does not. */
  readonly before?: Numbered<CheckpointRecord>;
}

type Test = (checkpoint: CheckpointRecord) => boolean;

/** `undefined` if it came upon another branch's. */
async function halve(branch: Branch, passes: Test): Promise<Change | undefined> {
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

/** Where the checkpoints of `branch` begin to pass a test which, once passed, is passed by every later one. */
export async function findChange(branch: Branch, passes: Test): Promise<Change> {
  let [after, walked]: [Change["after"], number] = [undefined, 0];
  for await (const checkpoint of branch.checkpointsBack()) {
    if (!passes(checkpoint)) return { after, before: checkpoint };
    after = checkpoint;
    const found = ++walked === FEW ? await halve(branch, passes) : undefined;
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
