// A ledger is what the next digest is written from. It is large, and it can be rebuilt from the log, so it is stored as
// a cache beside the checkpoints: each branch's newest two, and one in every so many to bound the work after a deep rewind.
// One that is rebuilt after a change of model or policy can differ, so the two that a snapshot finds are never replaced.
import { LEDGER_VERSION, type Ledger } from "../digest/ledger.js";
import type { Draft } from "./draft.js";
import type { Log } from "./log.js";
import { packLedger, unpackLedger } from "./packed-ledger.js";
import type { CheckpointRecord, Numbered } from "./records.js";

/** Those that are kept for good then add about 3% to the size of the messages. */
const KEEP_EVERY = 128;
const KEPT_EVERY_IN_FORMAT_1 = 32;

function ledgerName({ number, compactions, isSkim, snapshots, branch }: Numbered<CheckpointRecord>): string {
  if (isSkim || compactions % KEEP_EVERY === 0) return `ledger/${number}`;
  return `ledger/${compactions % 2 === 0 ? "even" : "odd"}${snapshots ? `-${snapshots}` : ""}${branch ? `/${branch}` : ""}`;
}

/** Wherever its ledger may be. Format 1 kept more of them under their numbers. */
export const listLedgerNames = (record: Numbered<CheckpointRecord>): string[] => [
  ledgerName(record),
  ...(record.compactions % KEPT_EVERY_IN_FORMAT_1 === 0 ? [`ledger/${record.number}`] : []),
];

const label = (number: number): string => `${LEDGER_VERSION} ${number} `;

/** Writes those of the ledgers, oldest first, that no later one replaces. */
export function writeLedgers(draft: Draft, ledgers: readonly (readonly [Numbered<CheckpointRecord>, Ledger])[]): void {
  const newest = new Map(ledgers.map(([record, ledger]) => [ledgerName(record), { number: record.number, ledger }]));
  for (const [name, { number, ledger }] of newest) draft.records.set(name, label(number) + packLedger(ledger));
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
