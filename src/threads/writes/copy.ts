import type { Draft } from "../log/draft.js";
import { type MessageRecord, versionOf } from "../log/records.js";
import { chainOf } from "./batch.js";
import { endRun } from "./rewind.js";

/** Passes over the seqs up to `version`. */
function skipTo(draft: Draft, version: number): void {
  const [last, { branch, counts }] = [versionOf(draft.head), draft.head];
  if (version <= last) return;
  draft.set({ counts: { ...counts, message: version } });
  const before = endRun(draft, { from: branch.from, to: last, before: branch.before });
  draft.set({ branch: { ...branch, from: version + 1, before } });
}

/**
 * Gives an empty thread the live messages of another, which was at `version`. Handles are in the digest and in the
 * model's own words, so every message keeps its seq, and a gap stays a gap.
 */
export function copyMessages(draft: Draft, records: readonly Omit<MessageRecord, "chain">[], version: number): void {
  for (const [at, record] of records.entries()) {
    skipTo(draft, record.seq - 1);
    const chain = chainOf(draft.head.branch.chain, record.message, record.format);
    draft.add("message", { ...record, chain });
    draft.set({ branch: { ...draft.head.branch, count: at + 1, chain } });
  }
  skipTo(draft, version);
}
