import { Branch, listSeqs } from "../log/branch.js";
import { listAllRuns } from "../log/copy.js";
import type { Log } from "../log/log.js";
import type { Pgvector } from "./pgvector.js";
import type { Model } from "./vector.js";
import { isSettled, matchModel, readEntries, readState, writeState } from "./vector-records.js";

/** Few, because an append to the thread waits while they are inserted. */
const ROWS_AT_ONCE = 64;

/** Copies the settled vectors that pgvector lacks, and again all that come after `recheckAfter`. */
export async function copyToPgvector(
  log: Log,
  pgvector: Pgvector,
  { model: wanted, recheckAfter, signal }: { model: Model | undefined; recheckAfter: number; signal: AbortSignal },
): Promise<void> {
  if (!(await pgvector.prepare())) return;
  const copyPage = (cursor: number): Promise<number | undefined> =>
    log.commit(async (draft) => {
      signal.throwIfAborted();
      const state = await readState(log);
      const model = matchModel(state, wanted);
      if (!state || !model || state.epoch !== draft.head.epoch) return undefined;
      const runs = await listAllRuns(new Branch(log, draft.head));
      const seqs = listSeqs(runs, Math.min(cursor, state.copied), ROWS_AT_ONCE).filter((seq) => seq <= state.settled);
      const copied = seqs.at(-1);
      if (copied === undefined) return undefined;
      const entries = await readEntries(log, model, seqs);
      const rows = seqs.flatMap((seq, at) => (isSettled(entries[at]) ? [[seq, entries[at].vector] as const] : []));
      if (!(await pgvector.add(draft.head, model, new Map(rows)))) return undefined;
      // This write fails, and all is done again, if the rows were turned away for their revision.
      writeState(draft, { ...state, copied });
      return copied;
    });
  for (let cursor: number | undefined = recheckAfter; cursor !== undefined; ) cursor = await copyPage(cursor);
}
