// A ledger is the state from which the next digest is written. It is large and can be rebuilt from the log, so only
// some are stored: each branch's newest two, and every `KEEP_EVERY`th to bound the work after a deep rewind. A rebuilt
// ledger can differ after a change of model or policy, so the two that a snapshot depends on are never overwritten.
import { LEDGER_VERSION, type Ledger } from "../digest/ledger.js";
import type { Draft } from "./draft.js";
import type { Log } from "./log.js";
import { packLedger, unpackLedger } from "./packed-ledger.js";
import type { CheckpointRecord, Numbered } from "./records.js";

/** At this interval, the permanent ledgers add about 3% to the size of the messages. */
const KEEP_EVERY = 128;
const KEPT_EVERY_IN_FORMAT_1 = 32;

function ledgerName({ number, compactions, isSkim, snapshots, branch }: Numbered<CheckpointRecord>): string {
  if (isSkim || compactions % KEEP_EVERY === 0) return `ledger/${number}`;
  return `ledger/${compactions % 2 === 0 ? "even" : "odd"}${snapshots ? `-${snapshots}` : ""}${branch ? `/${branch}` : ""}`;
}

/** Every name that a checkpoint's ledger may have. Format 1 kept permanent ledgers more often. */
export const listLedgerNames = (record: Numbered<CheckpointRecord>): string[] => [
  ledgerName(record),
  ...(record.compactions % KEPT_EVERY_IN_FORMAT_1 === 0 ? [`ledger/${record.number}`] : []),
];

const label = (number: number): string => `${LEDGER_VERSION} ${number} `;

/** Writes the ledgers, which are oldest first. It skips any that a later one would overwrite. */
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
