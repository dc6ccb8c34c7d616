// One write replaces the head and every record that changes, so a thread is wholly of one format or the other.
import { hasCode, messageOf, ThreadfoldError } from "../../core/errors.js";
import { quoted } from "../../core/text.js";
import type { Store } from "../../stores/store.js";
import { storeKey } from "../../stores/store-key.js";
import { Draft, makeSalt, writeDraft } from "../draft.js";
import { encode } from "../encoding.js";
import { newestSeq, type Place, tipAt } from "../records.js";
import { EarlyPieces } from "./early-pieces.js";
import { OLD_MESSAGE, OLD_SNAPSHOT, type OldHead, type OldThread, type Position, withoutPath } from "./format-1.js";
import { NewTree } from "./new-tree.js";
import { OldLog } from "./old-log.js";
import { OldPaths } from "./old-paths.js";

function upgradeRecovery(head: OldHead, place: Place): Place["recovery"] {
  if (head.recovery?.version !== newestSeq(head)) return undefined;
  const { checkpoint, ceiling, hasFailed } = head.recovery;
  return { seq: tipAt(place), checkpoint, ceiling, hasFailed };
}

/** Records also look damaged when another process has just migrated or deleted the thread, and that is no error. */
async function throwIfDamaged(store: Store, { head, text }: OldThread): Promise<void> {
  if ((await store.readHead(storeKey(head.id))) !== text) return;
  throw new ThreadfoldError(
    "store_damaged",
    `The thread ${quoted(head.id)} has damaged records, so the order of its messages is lost. Restore it from a backup.`,
  );
}

async function rewriteThread(store: Store, thread: OldThread): Promise<void> {
  const { head } = thread;
  const log = new OldLog(store, head);
  // An imported thread has gaps in its seqs, so `listSeqs` checks the count of messages.
  if (!(await log.hasRecordsFor({ ...head.counts, message: 0 }))) return throwIfDamaged(store, thread);
  const snapshots = await log.readAll("snapshot", OLD_SNAPSHOT);
  const paths = await OldPaths.read(log, snapshots.values());
  const stored = await paths.listSeqs(snapshots.get(head.origin ?? 0));
  if (!stored) return throwIfDamaged(store, thread);

  const { rewind: _, ...counts } = head.counts;
  const draft = new Draft({ ...withoutPath(thread), counts, salt: makeSalt(), copied: stored.copied });
  const tree = await NewTree.start(log, draft);
  const pieces = new EarlyPieces(store, thread, draft);
  for await (const [seq, found] of log.read("message", stored.seqs, OLD_MESSAGE)) {
    const message = found?.content.seq === seq ? found : undefined;
    tree.addMessage(seq, paths.addMessage(seq, message), message?.content);
    if (!(await pieces.add(seq))) return;
  }
  tree.saveBranches();

  const findPlace = (position: Position, lastSeq: number): Place | undefined => {
    const tip = paths.findTip(position, lastSeq);
    if (tip === undefined) return undefined;
    // A path that was found by its hashes may be another copy of the same messages, with other seqs.
    return tree.findPlace(paths.hasDamagedRewinds ? tree.withDecisionsAt(position, tip) : position, tip, lastSeq);
  };
  for (const [number, { position, ...about }] of snapshots) {
    const place = findPlace(position, about.version);
    const snapshot = { ...about, lastSeq: about.version, settings: position.settings, place };
    if (place) draft.records.set(`snapshot/${number}`, encode(snapshot));
  }
  const place = findPlace(head, newestSeq(head));
  if (!place) return throwIfDamaged(store, thread);
  draft.set({ place: { ...place, recovery: upgradeRecovery(head, place) }, sharedBody: head.body });
  await writeDraft(store, draft, head.revision);
}

/** Says why a call that only reads needs a store that takes writes. */
function explainOutage(cause: unknown, id: string): never {
  if (!hasCode(cause, "store_unavailable")) throw cause;
  throw new ThreadfoldError(
    "store_unavailable",
    `The thread ${quoted(id)} was stored by an earlier threadfold, and must be rewritten once before it can be read. That needs a store that is writable and has room. Nothing is lost. ${messageOf(cause)}`,
    { cause },
  );
}

/** By revision, so that calls which find the same head at once share the work. */
const running = new WeakMap<Store, Map<string, Promise<void>>>();

/** It leaves the thread as it is if another process writes to it first, so read the head again afterwards. */
export function migrateThread(store: Store, thread: OldThread): Promise<void> {
  const { id, revision } = thread.head;
  const migrations = running.get(store) ?? new Map<string, Promise<void>>();
  const migration =
    migrations.get(revision) ??
    rewriteThread(store, thread)
      .catch((error) => explainOutage(error, id))
      .finally(() => migrations.delete(revision));
  running.set(store, migrations.set(revision, migration));
  return migration;
}
