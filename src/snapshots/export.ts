import { MAX_CHARS } from "../core/limits.js";
import { LEDGER_VERSION } from "../digest/ledger.js";
import { storedLedger } from "../threads/context/ledgers.js";
import { packLedger } from "../threads/context/packed-ledger.js";
import { liveRuns, pagesOf } from "../threads/log/branch.js";
import { encode } from "../threads/log/encoding.js";
import type { Log } from "../threads/log/log.js";
import { type Head, headAt, type SnapshotRecord } from "../threads/log/records.js";
import { summariesBack } from "../threads/log/summaries.js";
import { StoredThread } from "../threads/stored-thread.js";
import type { AnyThread } from "../threads/thread.js";
import { type Document, snapshotTooLarge, writeDocument } from "./document.js";
import { findSnapshot } from "./snapshot.js";

async function documentOf(log: Log, head: Head, snapshot: SnapshotRecord): Promise<Document> {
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
  const compactions = (await all(log.back("checkpoint", head.checkpoint))).reverse();
  const last = compactions.at(-1);
  const ledger = last && (await storedLedger(log, last.number, last));
  return {
    snapshot: { ...snapshot, thread: head.id, project: head.project },
    state: head,
    body: head.body === undefined ? undefined : await log.readOne("body", head.body),
    messages: (await all(pagesOf(log, await liveRuns(log, head), { order: "asc" }))).flat(),
    summaries: (await all(summariesBack(log, head))).reverse(),
    ledger: ledger && { version: LEDGER_VERSION, packed: packLedger(ledger) },
    compactions,
  };
}

/**
 * A snapshot as JSON text that needs nothing else: its live messages, compactions, summaries, body and settings.
 * The same snapshot always gives the same text.
 *
 * @throws {ThreadfoldError} `not_found`, or `too_large` past 256 MB.
 */
export async function exportSnapshot(thread: AnyThread, id: string): Promise<string> {
  return StoredThread.reading(thread, async (log, head) => {
    const snapshot = await findSnapshot(log, id);
    return writeDocument(await documentOf(log, headAt(head, snapshot), snapshot));
  });
}
