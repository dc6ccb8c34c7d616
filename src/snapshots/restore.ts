import { isLive, lastLiveSeq } from "../threads/log/branch.js";
import type { Draft } from "../threads/log/draft.js";
import type { Log } from "../threads/log/log.js";
import { headAt, positionOf, type SnapshotRecord, versionOf } from "../threads/log/records.js";
import { StoredThread } from "../threads/stored-thread.js";
import type { AnyThread } from "../threads/thread.js";
import { endRun } from "../threads/writes/rewind.js";
import { describeSnapshot, findSnapshot, type Snapshot } from "./snapshot.js";

async function restoreTo(log: Log, draft: Draft, snapshot: SnapshotRecord): Promise<void> {
  const { head } = draft;
  const { version, position } = snapshot;
  const { branch, thinking } = position;
  const last = await lastLiveSeq(log, headAt(head, snapshot));
  const goesBack = last === 0 || (await isLive(log, head, last));
  const next = versionOf(head) + 1;
  // Seqs are never used twice, so its last run of messages ends where it did, and the next message starts another.
  const before = endRun(draft, { from: branch.from, to: version, before: branch.before });
  draft.set({
    ...positionOf(position),
    branch: { ...branch, from: next, before },
    // The daily log is not undone, so turns that it has from these same messages must not be written again.
    archived: goesBack ? head.archived : position.archived,
    thinking: thinking && thinking.after > version ? { ...thinking, after: next } : thinking,
    // An old, short time to live would soon delete the thread with all its snapshots.
    settings: { ...position.settings, ttlSeconds: head.settings.ttlSeconds },
    recovery: undefined,
    // A summary that is in flight would change the next compaction, so its claim is void.
    summarizing: head.summarizing && { ...head.summarizing, until: undefined },
  });
  draft.touch();
}

/**
 * Gives the thread the messages, compactions and settings of a snapshot, so that its context is the same again. Any
 * other message is abandoned, as by `rewind`, and a later snapshot can still be restored.
 *
 * @throws {ThreadfoldError} `not_found`.
 */
export async function restoreSnapshot(thread: AnyThread, id: string): Promise<Snapshot> {
  return StoredThread.within(thread, async ({ log }) => {
    const snapshot = await findSnapshot(log, id);
    await log.commit((draft) => restoreTo(log, draft, snapshot));
    return describeSnapshot(snapshot);
  });
}
