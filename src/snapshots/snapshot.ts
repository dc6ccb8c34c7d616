import { randomUUID } from "node:crypto";
import { ThreadfoldError } from "../core/errors.js";
import type { JsonObject } from "../core/json.js";
import { checkOptions, object, options } from "../core/options.js";
import { quoted } from "../core/text.js";
import { storeKey } from "../stores/store-key.js";
import { checkText, copyField } from "../threads/fields.js";
import type { Draft } from "../threads/log/draft.js";
import type { Log } from "../threads/log/log.js";
import { NUMBER, positionOf, type SnapshotRecord, versionOf } from "../threads/log/records.js";
import { name } from "../threads/options.js";
import { StoredThread } from "../threads/stored-thread.js";
import type { AnyThread } from "../threads/thread.js";

export interface Snapshot {
  readonly id: string;
  readonly createdAt: Date;
  readonly metadata: JsonObject;
  /** The thread's version and its live messages, at that time. */
  readonly version: number;
  readonly messageCount: number;
}

export interface SnapshotOptions {
  /** Any string that no other snapshot of the thread has. Default: a new UUID. */
  readonly id?: string;
  /** Your own data about the snapshot. */
  readonly metadata?: object;
}

const OPTIONS = options({ id: name, metadata: object });

/** The record that holds a snapshot's number. */
const indexOf = (id: string): string => `snapshot-id/${storeKey(id)}`;

export const describeSnapshot = ({ id, at, metadata = {}, version, position }: SnapshotRecord): Snapshot => ({
  id,
  createdAt: new Date(at),
  metadata,
  version,
  messageCount: position.branch.count,
});

/** Takes a snapshot of the draft as it stands, and gives its number. */
export function addSnapshot(draft: Draft, about: Pick<SnapshotRecord, "id" | "at" | "metadata">): number {
  const number = draft.add("snapshot", { ...about, version: versionOf(draft.head), position: positionOf(draft.head) });
  draft.records.set(indexOf(about.id), String(number));
  return number;
}

export async function findSnapshot(log: Log, id: string): Promise<SnapshotRecord> {
  const number = await log.named(indexOf(checkText(id, "The snapshot's id")), NUMBER);
  if (number !== undefined) return log.readOne("snapshot", number);
  await log.head();
  throw new ThreadfoldError(
    "not_found",
    `The thread ${quoted(log.id)} has no snapshot ${quoted(id)}. List its snapshots to see their ids.`,
  );
}

/**
 * Marks the thread's messages, compactions and settings as they are now. It copies no message, so it costs the same
 * however long the thread is.
 *
 * @throws {ThreadfoldError} `conflict` if the id is taken.
 */
export async function createSnapshot(thread: AnyThread, given: SnapshotOptions = {}): Promise<Snapshot> {
  checkOptions(given, OPTIONS);
  const { id = randomUUID() } = given;
  const about = { id, at: Date.now(), metadata: given.metadata && copyField(given.metadata, "metadata") };
  return StoredThread.within(thread, async ({ log }) => {
    const head = await log.commit(async (draft) => {
      if ((await log.named(indexOf(id), NUMBER)) !== undefined)
        throw new ThreadfoldError(
          "conflict",
          `The thread ${quoted(log.id)} already has a snapshot ${quoted(id)}. Choose another id.`,
        );
      addSnapshot(draft, about);
    });
    return describeSnapshot({ ...about, version: versionOf(head), position: head });
  });
}

/** Oldest first. A rewind or a restore removes none. */
export async function listSnapshots(thread: AnyThread): Promise<Snapshot[]> {
  return StoredThread.reading(thread, async (log, { counts }) => {
    const numbers = Array.from({ length: counts.snapshot ?? 0 }, (_, at) => at + 1);
    return (await log.read("snapshot", numbers)).map(describeSnapshot);
  });
}
