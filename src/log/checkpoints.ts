import type { Ledger } from "../digest/ledger.js";
import type { Checkpoint } from "../request/checkpoint-record.js";
import { addDigest, readDigest, type StoredDigest } from "./digests.js";
import type { Draft } from "./draft.js";
import { writeLedgers } from "./ledgers.js";
import type { Log } from "./log.js";
import type { CheckpointRecord, Numbered } from "./records.js";

/** What one compaction made. */
export interface Compaction {
  readonly checkpoint: Checkpoint & { readonly at?: number };
  readonly ledger?: Ledger;
}

/** A checkpoint with the text of its digest. */
export interface LoadedCheckpoint<C extends Checkpoint = Checkpoint> {
  readonly number: number;
  readonly record: C;
  readonly digest?: StoredDigest;
}

/** Adds checkpoints to the draft's place, and returns the last. `previous` is the one that the place has. */
export function addCompactions(
  draft: Draft,
  compactions: readonly Compaction[],
  previous?: LoadedCheckpoint,
): LoadedCheckpoint | undefined {
  const ledgers: [Numbered<CheckpointRecord>, Ledger][] = [];
  let last = previous;
  for (const { checkpoint, ledger } of compactions) {
    const { digest, ...rest } = checkpoint;
    const stored = digest && addDigest(draft, digest.text, rest.through, last?.digest);
    const record = {
      at: Date.now(),
      ...rest,
      storedDigest: stored && { chain: [...stored.chain], chars: digest.text.length, canRecall: digest.canRecall },
      previous: draft.place.checkpoint,
      snapshots: draft.head.counts.snapshot,
      branch: draft.place.branch,
    };
    const number = draft.add("checkpoint", record);
    draft.setPlace({ checkpoint: number, usage: undefined, recovery: undefined });
    if (ledger) ledgers.push([{ ...record, number }, ledger]);
    last = { number, record: checkpoint, digest: stored };
  }
  writeLedgers(draft, ledgers);
  return last;
}

/** Loads a checkpoint's digest. `known` is any checkpoint that was loaded earlier, and only saves reads. */
export async function withDigest(
  log: Log,
  { number, storedDigest, ...record }: Numbered<CheckpointRecord>,
  known?: LoadedCheckpoint,
): Promise<LoadedCheckpoint<CheckpointRecord>> {
  if (!storedDigest) return { number, record };
  const digest = await readDigest(log, storedDigest.chain, known?.digest);
  return { number, record: { ...record, digest: { text: digest.text, canRecall: storedDigest.canRecall } }, digest };
}

/** The same for each of `checkpoints`, which are oldest first. */
export async function* withDigests(
  log: Log,
  checkpoints: readonly Numbered<CheckpointRecord>[],
): AsyncGenerator<CheckpointRecord> {
  let last: LoadedCheckpoint<CheckpointRecord> | undefined;
  for (const checkpoint of checkpoints) {
    last = await withDigest(log, checkpoint, last);
    yield last.record;
  }
}
