import { RecordScan } from "../log/erase-scan.js";
import { type Log, PAGE_SIZE } from "../log/log.js";
import type { Head } from "../log/records.js";
import type { Pgvector } from "./pgvector.js";
import { entryName, readState, writeState } from "./vector-records.js";

/** The messages that were changed after `epoch`, and those that are too damaged to say. */
async function findErased(log: Log, head: Head, epoch: number): Promise<number[]> {
  const scan = new RecordScan(log);
  const seqs: number[] = [];
  await scan.visitNew(head, "message", ({ seq, erased = 0 }) => erased > epoch && seqs.push(seq));
  return [...seqs, ...scan.damaged.map((name) => Number(name.split("/")[1]))].sort((a, b) => a - b);
}

/** Returns the names that have a record. A record cannot be deleted, so we avoid creating one only to blank it. */
async function listStored(log: Log, names: readonly string[]): Promise<string[]> {
  const stored: string[] = [];
  for (let from = 0; from < names.length; from += PAGE_SIZE) {
    const page = names.slice(from, from + PAGE_SIZE);
    const texts = await log.texts(page);
    stored.push(...page.filter((_, at) => texts[at]));
  }
  return stored;
}

/**
 * Removes the vectors of the messages that erasures up to `head` have changed. Until its last write, no vector of the
 * thread is stored or searched, so it can be killed at any point. Returns whether it had anything to do.
 */
export async function eraseVectors(log: Log, head: Head, pgvector: Pgvector): Promise<boolean> {
  const before = await readState(log);
  if (!before || before.epoch >= head.epoch) return false;
  const seqs = await findErased(log, head, before.epoch);
  const names = await listStored(log, seqs.map(entryName));
  await pgvector.remove(log.id, seqs);
  await log.commit(async (draft) => {
    const state = await readState(log);
    if (!state || state.epoch >= head.epoch) return;
    for (const name of names) draft.records.set(name, "");
    const intact = (seqs[0] ?? Number.POSITIVE_INFINITY) - 1;
    const [settled, copied] = [Math.min(state.settled, intact), Math.min(state.copied, intact)];
    writeState(draft, { ...state, epoch: head.epoch, settled, copied });
  });
  return true;
}
