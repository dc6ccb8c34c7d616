import { ThreadfoldError } from "../core/errors.js";
import { parseHandle, rangeHandle, type Span } from "../core/handles.js";
import { plural } from "../core/text.js";
import { unexpected } from "../formats/expect.js";
import type { Branch, Range } from "./branch.js";
import { copiedBranch, isMissingFromCopy } from "./copy.js";
import { listEarlierHistories } from "./earlier-histories.js";
import { findBranchEnd } from "./places.js";
import { newestSeq } from "./records.js";

/** The messages that a handle names: those of `range` on `branch`. */
export interface HandleTarget {
  readonly branch: Branch;
  readonly range: Required<Range>;
  readonly partIndex?: number;
}

/** @throws {ThreadfoldError} `invalid_input` for what is not written as a handle. */
export function expectHandle(handle: string): Span {
  const span = typeof handle === "string" ? parseHandle(handle) : undefined;
  if (span) return span;
  throw unexpected(handle, "The handle", "Write #42 for a message, #42.2 for one of its parts, or #3-57 for a range.");
}

async function findOwner(current: Branch, seq: number): Promise<Branch | undefined> {
  return (await isMissingFromCopy(current, seq))
    ? copiedBranch(current)
    : current.at((await findBranchEnd(current, seq)).place);
}

async function findInConversation(current: Branch, range: Range): Promise<Branch | undefined> {
  if ((await current.runs(range)).length > 0) return current;
  for (const earlier of await listEarlierHistories(current)) if ((await earlier.runs(range)).length > 0) return earlier;
  return undefined;
}

/**
 * Finds the messages that a handle names. A range is read on the branch of its last message. With the scope `"branch"`,
 * only messages of `current` and of its earlier histories can be found.
 *
 * @throws {ThreadfoldError} `invalid_input` or `not_found`.
 */
export async function findHandle(
  current: Branch,
  handle: string,
  scope: "thread" | "branch" = "thread",
): Promise<HandleTarget> {
  const { from, to, partIndex } = expectHandle(handle);
  const lastSeq = newestSeq(current.head);
  if (to > lastSeq) {
    const newest = lastSeq === 0 ? "It has no messages." : `Its handles run from #1 to #${lastSeq}.`;
    throw new ThreadfoldError("not_found", `The thread has no message #${to}. ${newest}`);
  }
  const range = { after: from - 1, through: to };
  const inConversation = scope === "branch" ? await findInConversation(current, range) : undefined;
  if (scope === "branch" && !inConversation)
    throw new ThreadfoldError(
      "not_found",
      `${rangeHandle(from, to)} is not part of this conversation. Search for what you need.`,
    );
  const branch = inConversation ?? (await findOwner(current, to));
  if (!branch || (await branch.runs(range)).length === 0)
    throw new ThreadfoldError(
      "not_found",
      `This thread was imported from a snapshot, and ${rangeHandle(from, to)} was on another branch, which the snapshot left out. Look in the original thread.`,
    );
  const [record] = partIndex === undefined ? [] : await branch.readWithoutPieces([from]);
  const parts = record && branch.toMessage(record).parts;
  if (parts && !parts[partIndex ?? 0])
    throw new ThreadfoldError(
      "not_found",
      `The message #${from} has ${plural(parts.length, "part")}. Ask for #${from} itself.`,
    );
  return { branch, range, partIndex };
}
