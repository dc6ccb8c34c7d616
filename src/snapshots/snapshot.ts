import { ThreadfoldError } from "../core/errors.js";
import type { JsonObject } from "../core/json.js";
import { checkOptions, name, object, options } from "../core/options.js";
import { quoted } from "../core/text.js";
import { checkText, copyField, type Draft, type Log, NUMBER, newestSeq, type SnapshotRecord } from "../log/index.js";
import { randomUUID } from "../platform/crypto.js";
import { storeKey } from "../stores/store-key.js";
import type { AnyThread } from "../threads/index.js";
import { accessThread } from "../threads/internal.js";

/** A saved point in a thread. */
export interface Snapshot {
  /** The snapshot's id, which is unique in its thread. */
  readonly id: string;
  /** When the snapshot was taken. */
  readonly createdAt: Date;
  /** Your own data about the snapshot. */
  readonly metadata: JsonObject;
  /** The thread's version at that time. */
  readonly version: number;
  /** How many messages the current branch had at that time. */
  readonly messageCount: number;
}

export interface SnapshotOptions {
  /** Any string that no other snapshot of the thread has. Defaults to a new UUID. */
  readonly id?: string;
  /** Your own data about the snapshot. Defaults to `{}`. */
  readonly metadata?: object;
}

const OPTIONS = options({ id: name, metadata: object });

/** The record that holds a snapshot's number. */
const indexName = (id: string): string => `snapshot-id/${storeKey(id)}`;

export const describeSnapshot = ({ id, at, metadata = {}, version, place }: SnapshotRecord): Snapshot => ({
  id,
  createdAt: new Date(at),
  metadata,
  version,
  messageCount: place.path.count,
});

/** Takes a snapshot of the draft as it stands. */
export function addSnapshot(draft: Draft, about: Pick<SnapshotRecord, "id" | "at" | "metadata">): SnapshotRecord {
  const { version, settings, place } = draft.head;
  const snapshot = { ...about, version, lastSeq: newestSeq(draft.head), settings, place };
  draft.records.set(indexName(about.id), String(draft.add("snapshot", snapshot)));
  return snapshot;
}

export async function findSnapshot(log: Log, id: string): Promise<SnapshotRecord> {
  const number = await log.named(indexName(checkText(id, "The snapshot's id")), NUMBER);
  if (number !== undefined) return log.readOne("snapshot", number);
  await log.head();
  throw new ThreadfoldError(
    "not_found",
    `The thread ${quoted(log.id)} has no snapshot ${quoted(id)}. List its snapshots to see their ids.`,
  );
}

/**
 * Saves a point that you can restore, compare or export: the thread's messages, compactions and settings as they are
 * now. Returns the snapshot. It copies no messages, so it costs the same however long the thread is.
 *
 * @throws {ThreadfoldError} `conflict` if the id is taken.
 *
 * @example
 * ```ts
 * import { openMemory } from "threadfold";
 * import { createSnapshot } from "threadfold/snapshots";
 *
 * const memory = await openMemory();
 * const thread = await memory.createThread();
 * await thread.append({ role: "user", content: "Where is order 7731?" });
 * const { id, messageCount } = await createSnapshot(thread, { id: "before-refund" });
 * console.log(id, messageCount);
 * ```
 * ```text
 * before-refund 1
 * ```
 */
export async function createSnapshot(thread: AnyThread, given: SnapshotOptions = {}): Promise<Snapshot> {
  checkOptions(given, OPTIONS);
  const { id = randomUUID() } = given;
  const about = { id, at: Date.now(), metadata: given.metadata && copyField(given.metadata, "metadata") };
  return accessThread(thread).write(async (draft, { log }) => {
    if ((await log.named(indexName(id), NUMBER)) === undefined) return describeSnapshot(addSnapshot(draft, about));
    throw new ThreadfoldError(
      "conflict",
      `The thread ${quoted(log.id)} already has a snapshot ${quoted(id)}. Choose another id.`,
    );
  });
}

/**
 * Returns the thread's snapshots, oldest first. A rewind or a restore does not remove any.
 *
 * @throws {ThreadfoldError} `invalid_input` if `thread` is not a thread.
 *
 * @example
 * ```ts
 * import { openMemory } from "threadfold";
 * import { createSnapshot, listSnapshots } from "threadfold/snapshots";
 *
 * const memory = await openMemory();
 * const thread = await memory.createThread();
 * await createSnapshot(thread, { id: "first" });
 * await createSnapshot(thread, { id: "second" });
 * console.log((await listSnapshots(thread)).map(({ id }) => id));
 * ```
 * ```text
 * [ 'first', 'second' ]
 * ```
 */
export async function listSnapshots(thread: AnyThread): Promise<Snapshot[]> {
  return accessThread(thread).read(async ({ log, head: { counts } }) => {
    const numbers = Array.from({ length: counts.snapshot ?? 0 }, (_, at) => at + 1);
    return (await log.read("snapshot", numbers)).map(describeSnapshot);
  });
}
