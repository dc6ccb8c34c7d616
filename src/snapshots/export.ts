import { MAX_CHARS } from "../core/limits.js";
import { LEDGER_VERSION } from "../digest/ledger.js";
import {
  type Branch,
  copyChoices,
  encode,
  packLedger,
  readChoices,
  readLedger,
  type SnapshotRecord,
  withDigests,
} from "../log/index.js";
import type { AnyThread } from "../threads/index.js";
import { accessThread } from "../threads/internal.js";
import { type Document, snapshotTooLarge, writeDocument } from "./document.js";
import { findSnapshot } from "./snapshot.js";

async function makeDocument(branch: Branch, snapshot: SnapshotRecord): Promise<Document> {
  const { log, head, place } = branch;
  let chars = 0;
  async function all<T>(items: AsyncIterable<T>): Promise<T[]> {
    const found: T[] = [];
    for await (const item of items) {
      chars += encode({ item }).length;
      if (chars > MAX_CHARS) throw snapshotTooLarge();
      found.push(item);
    }
    return found;
  }
  const checkpoints = (await all(branch.checkpointsBack())).reverse();
  const compactions = await all(withDigests(log, checkpoints));
  const last = checkpoints.at(-1);
  const ledger = last && (await readLedger(log, last));
  const messages = (await all(branch.pages())).flat();
  // An export does not say what was erased, so no thinking that was bound to the old text may be sent from it.
  // The same goes for passages from other threads, which it leaves out.
  const choices = await readChoices(branch);
  const isChanged =
    messages.some(({ erased }) => erased) || choices.some(({ passages }) => passages.some(({ thread }) => thread));
  const recalled = copyChoices(choices, messages);
  const thinking = isChanged ? { after: branch.tip, prefix: "" } : place.thinking;
  return {
    snapshot: { ...snapshot, thread: head.id, project: head.project },
    state: { ...place, thinking, settings: head.settings, anchor: place.usage },
    body: await branch.body(),
    messages,
    summaries: (await all(branch.summariesBack())).reverse(),
    recalled: recalled.length > 0 ? recalled : undefined,
    ledger: ledger && { version: LEDGER_VERSION, packed: packLedger(ledger) },
    compactions,
  };
}

/**
 * Returns a snapshot as self-contained JSON text, for `importSnapshot`. It holds the branch's messages, compactions,
 * summaries, body and settings. The same snapshot always exports as the same text.
 *
 * @throws {ThreadfoldError} `not_found` if the thread has no snapshot with this id, or `too_large` past 256 MB.
 *
 * @example
 * ```ts
 * import { openMemory } from "threadfold";
 * import { createSnapshot, exportSnapshot } from "threadfold/snapshots";
 *
 * const memory = await openMemory();
 * const thread = await memory.createThread();
 * await thread.append({ role: "user", content: "Where is order 7731?" });
 * const { id } = await createSnapshot(thread);
 *
 * const json = await exportSnapshot(thread, id);
 * console.log(JSON.parse(json).messages[0].message);
 * ```
 * ```text
 * { role: 'user', content: 'Where is order 7731?' }
 * ```
 */
export async function exportSnapshot(thread: AnyThread, id: string): Promise<string> {
  return accessThread(thread).read(async (branch) => {
    const snapshot = await findSnapshot(branch.log, id);
    return writeDocument(await makeDocument(branch.at(snapshot.place, snapshot.settings), snapshot));
  });
}
