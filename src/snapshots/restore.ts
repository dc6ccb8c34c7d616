import { type Branch, type Draft, restorePlace, type SnapshotRecord } from "../log/index.js";
import type { AnyThread } from "../threads/index.js";
import { accessThread } from "../threads/internal.js";
import { describeSnapshot, findSnapshot, type Snapshot } from "./snapshot.js";

async function restoreTo(current: Branch, draft: Draft, { place, settings }: SnapshotRecord): Promise<void> {
  const { tip } = current.at(place);
  const goesBack = tip === 0 || (await current.has(tip));
  // The daily log is not undone, so turns that it has from these same messages must not be written again.
  await restorePlace(current, draft, { ...place, archived: goesBack ? current.place.archived : place.archived });
  const {
    summarizing,
    settings: { ttlSeconds },
  } = current.head;
  draft.set({
    // An old, short time to live would soon delete the thread with all its snapshots.
    settings: { ...settings, ttlSeconds },
    // A summary that is in flight would change the next compaction, so its claim is void.
    summarizing: summarizing && { ...summarizing, until: undefined },
  });
}

/**
 * Gives the thread the messages, compactions and settings of a snapshot, so that its context is the same again. Any
 * other message stays on its own branch, as after `rewind`, and a later snapshot can still be restored.
 *
 * @throws {ThreadfoldError} `not_found`.
 */
export async function restoreSnapshot(thread: AnyThread, id: string): Promise<Snapshot> {
  return accessThread(thread).write(async (draft, current) => {
    const snapshot = await findSnapshot(current.log, id);
    await restoreTo(current, draft, snapshot);
    return describeSnapshot(snapshot);
  });
}
