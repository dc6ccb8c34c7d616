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
    // The current time to live is kept, because an old, short one would soon delete the thread with all its snapshots.
    settings: { ...settings, ttlSeconds },
    // A summary that is in flight would change the next compaction, so its claim is void.
    summarizing: summarizing && { ...summarizing, until: undefined },
  });
}

/**
 * Puts the thread's messages, compactions and settings back as they were at a snapshot, so that its context is the same
 * again. Returns that snapshot. Newer messages stay on their own branch, as after `rewind`, so you can still restore a
 * later snapshot.
 *
 * @throws {ThreadfoldError} `not_found` if the thread has no snapshot with this id.
 *
 * @example
 * ```ts
 * import { openMemory } from "threadfold";
 * import { createSnapshot, restoreSnapshot } from "threadfold/snapshots";
 *
 * const memory = await openMemory();
 * const thread = await memory.createThread();
 * await thread.append({ role: "user", content: "Name a colour." });
 * await createSnapshot(thread, { id: "asked" });
 * await thread.append({ role: "assistant", content: "Teal." });
 *
 * await restoreSnapshot(thread, "asked");
 * console.log((await thread.messages()).length);
 * ```
 * ```text
 * 1
 * ```
 */
export async function restoreSnapshot(thread: AnyThread, id: string): Promise<Snapshot> {
  return accessThread(thread).write(async (draft, current) => {
    const snapshot = await findSnapshot(current.log, id);
    await restoreTo(current, draft, snapshot);
    return describeSnapshot(snapshot);
  });
}
