import type { Branch } from "./branch.js";
import type { Draft } from "./draft.js";
import { encode } from "./encoding.js";
import { listNumbers } from "./numbers.js";
import { BRANCH } from "./records.js";

/** One branch in the result of `thread.branches()`. */
export interface BranchListing {
  /** The seq of the branch's last message. `rewind(tip)` makes this branch the current one. */
  readonly tip: number;
  /** How many messages the branch has. */
  readonly messageCount: number;
  /** When a message was last added to the branch, or when a rewind created it. */
  readonly updatedAt: Date;
  /** Whether this is the current branch. */
  readonly isCurrent: boolean;
}

/** Lists branches, most recently updated first. After a rewind, the current branch may be a prefix of another. */
export async function listBranches({ log, head, place, tip, count }: Branch): Promise<BranchListing[]> {
  const numbers = listNumbers(1, head.counts.branch ?? 0);
  const names = numbers.filter((number) => number !== place.branch).map((number) => `branch/${number}`);
  const others = (await log.allRequired(names, BRANCH)).filter(({ unlisted }) => !unlisted);
  return [...others, ...(numbers.length > 0 ? [{ tip, count, updatedAt: place.updatedAt }] : [])]
    .sort((a, b) => b.updatedAt - a.updatedAt || b.tip - a.tip)
    .map((one) => ({
      tip: one.tip,
      messageCount: one.count,
      updatedAt: new Date(one.updatedAt),
      isCurrent: one.tip === tip,
    }));
}

/** Hides a branch that is not current from the list, until it is used again. Its messages are kept. */
export function unlistBranch(draft: Draft, { place: { branch, updatedAt }, tip, count }: Branch): void {
  if (branch) draft.records.set(`branch/${branch}`, encode({ tip, count, updatedAt, unlisted: true }));
}
