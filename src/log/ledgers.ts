// A ledger is what the next digest is written from. It is large, and it can be rebuilt from the log, so it is stored as
// a cache beside the checkpoints: each branch's newest two, and one in every so many to bound the work after a deep rewind.
// One that is rebuilt after a change of model or policy can differ, so the two that a snapshot finds are never replaced.
import { LEDGER_VERSION, type Ledger } from "../digest/ledger.js";
import type { Checkpoint } from "../request/checkpoint-record.js";
import type { Draft } from "./draft.js";
import type { Log } from "./log.js";
import { packLedger, unpackLedger } from "./packed-ledger.js";
import type { CheckpointRecord, Numbered } from "./records.js";

const KEEP_EVERY = 32;

export function ledgerName({ number, compactions, isSkim, snapshots, branch }: Numbered<CheckpointRecord>): string {
  if (isSkim || compactions % KEEP_EVERY === 0) return `ledger/${number}`;
  return `ledger/${compactions % 2 === 0 ? "even" : "odd"}${snapshots ? `-${snapshots}` : ""}${branch ? `/${branch}` : ""}`;
}

const label = (number: number): string => `${LEDGER_VERSION} ${number} `;

/** What one compaction made. */
export interface Compaction {
  readonly checkpoint: Checkpoint & { readonly at?: number };
  readonly ledger?: Ledger;
}

/** Adds checkpoints to the draft's place, with those of their ledgers that no later one replaces. */
export function addCompactions(draft: Draft, compactions: readonly Compaction[]): void {
  const ledgers = new Map<string, { number: number; ledger: Ledger }>();
  for (const { checkpoint, ledger } of compactions) {
    const { checkpoint: previous, branch } = draft.place;
    const record = { at: Date.now(), ...checkpoint, previous, snapshots: draft.head.counts.snapshot, branch };
    const number = draft.add("checkpoint", record);
    draft.setPlace({ checkpoint: number, usage: undefined, recovery: undefined });
    if (ledger) ledgers.set(ledgerName({ ...record, number }), { number, ledger });
  }
  for (const [name, { number, ledger }] of ledgers) draft.records.set(name, label(number) + packLedger(ledger));
}

export async function readLedger(log: Log, checkpoint: Numbered<CheckpointRecord>): Promise<Ledger | undefined> {
  const [text] = await log.texts([ledgerName(checkpoint)]);
  const start = label(checkpoint.number);
  try {
    return text?.startsWith(start) ? unpackLedger(text.slice(start.length)) : undefined;
  } catch {
    // It is rebuilt like one that is missing.
    return undefined;
  }
}
