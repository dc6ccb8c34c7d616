import { addMessage } from "./add-messages.js";
import type { Branch } from "./branch.js";
import type { Draft } from "./draft.js";
import { findBranchEnd } from "./places.js";
import { type MessageRecord, newestSeq, type Run } from "./records.js";

/** A message without its place in the tree. */
type CopiedMessage = Pick<MessageRecord, "seq" | "at" | "format" | "pinned" | "metadata" | "message">;

/**
 * Copies one branch of another thread, whose newest seq was `lastSeq`, into an empty thread. Every message keeps its
 * seq, even if that leaves gaps, because the digest and the model's replies mention handles.
 */
export function copyMessages(
  draft: Draft,
  records: readonly CopiedMessage[],
  { lastSeq, version }: { lastSeq: number; version: number },
): void {
  const skipTo = (seq: number): void =>
    draft.set({ counts: { ...draft.head.counts, message: Math.max(seq, newestSeq(draft.head)) } });
  for (const { seq, at, format, pinned, metadata, message } of records) {
    skipTo(seq - 1);
    addMessage(draft, { pinned, at, format, metadata, message });
  }
  skipTo(lastSeq);
  draft.set({
    version: Math.max(version, newestSeq(draft.head)),
    copied: { tip: draft.tip, through: newestSeq(draft.head) },
  });
}

/** A branch that has all the messages which were copied into the thread, if any were. */
export async function copiedBranch(current: Branch): Promise<Branch | undefined> {
  const tip = current.head.copied?.tip;
  return tip ? current.at((await findBranchEnd(current, tip)).place) : undefined;
}

/** Whether `seq` is one of the gaps in a copy. */
export async function isMissingFromCopy(current: Branch, seq: number): Promise<boolean> {
  return seq <= (current.head.copied?.through ?? 0) && !(await (await copiedBranch(current))?.has(seq));
}

/** Whether the thread has the message `seq`, on any branch. */
export const hasMessage = async (current: Branch, seq: number): Promise<boolean> =>
  seq >= 1 && seq <= newestSeq(current.head) && !(await isMissingFromCopy(current, seq));

/** The seqs that the thread has messages for, on any branch. */
export async function listAllRuns(current: Branch): Promise<Run[]> {
  const [from, to] = [(current.head.copied?.through ?? 0) + 1, newestSeq(current.head)];
  const copied = (await (await copiedBranch(current))?.runs({ through: from - 1 })) ?? [];
  return from <= to ? [...copied, [from, to]] : copied;
}
