import { ThreadfoldError } from "../core/errors.js";
import { parseHandle, rangeHandle } from "../core/handles.js";
import { plural } from "../core/text.js";
import { unexpected } from "../formats/expect.js";
import type { Branch, Range } from "./branch.js";
import { copiedBranch, isMissingFromCopy } from "./copy.js";
import { findBranchEnd } from "./places.js";
import { newestSeq } from "./records.js";

/** The messages that a handle names: those of `range` on `branch`. */
export interface Named {
  readonly branch: Branch;
  readonly range: Required<Range>;
  readonly partIndex?: number;
}

/**
 * A range is on the branch of its last message.
 *
 * @throws {ThreadfoldError} `invalid_input` or `not_found`.
 */
export async function findHandle(current: Branch, handle: string): Promise<Named> {
  const span = typeof handle === "string" ? parseHandle(handle) : undefined;
  if (!span)
    throw unexpected(
      handle,
      "The handle",
      "Write #42 for a message, #42.2 for one of its parts, or #3-57 for a range.",
    );
  const { from, to, partIndex } = span;
  const lastSeq = newestSeq(current.head);
  if (to > lastSeq) {
    const newest = lastSeq === 0 ? "It has no messages." : `Its handles run from #1 to #${lastSeq}.`;
    throw new ThreadfoldError("not_found", `The thread has no message #${to}. ${newest}`);
  }
  const range = { after: from - 1, through: to };
  const branch = (await isMissingFromCopy(current, to))
    ? await copiedBranch(current)
    : current.at((await findBranchEnd(current, to)).place);
  if (!branch || (await branch.runs(range)).length === 0)
    throw new ThreadfoldError(
      "not_found",
      `This thread was imported from a snapshot, and ${rangeHandle(from, to)} had been abandoned by then. Look in the thread that it came from.`,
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
