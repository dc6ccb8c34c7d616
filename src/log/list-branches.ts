import type { Branch } from "./branch.js";
import type { Draft } from "./draft.js";
import { encode } from "./encoding.js";
import { BRANCH } from "./records.js";

export interface BranchListing {
  /** The seq of its last message. `rewind(tip)` makes it the current one. */
  readonly tip: number;
  /** How many messages the branch has. */
  readonly messageCount: number;
  /** When a message was last added to it, or it was made by a rewind. */
  readonly updatedAt: Date;
  /** Whether this is the current branch. */
  readonly isCurrent: boolean;
}

/** The last updated first. After a rewind, the current one may be the start of another. */
export async function listBranches({ log, head, place, tip, count }: Branch): Promise<BranchListing[]> {
  const numbers = Array.from({ length: head.counts.branch ?? 0 }, (_, at) => at + 1);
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

/** Takes a branch that has been left off the list, until it is used again. Its messages stay. */
export function unlistBranch(draft: Draft, { place: { branch, updatedAt }, tip, count }: Branch): void {
  if (branch) draft.records.set(`branch/${branch}`, encode({ tip, count, updatedAt, unlisted: true }));
}
