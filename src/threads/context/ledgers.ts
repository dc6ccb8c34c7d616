// A ledger is what the next digest is written from. It is large, and it can be rebuilt from the log, so it is stored as
// a cache beside the checkpoints: the newest two, and one in every so many to bound the work after a deep rewind.
// One that is rebuilt after a change of model or policy can differ, so the two that a snapshot finds are never replaced.
import { originalsOf, readerOf } from "../../compaction/digest-input.js";
import { addUntilDue } from "../../compaction/planner.js";
import { EMPTY_LEDGER, LEDGER_VERSION, type Ledger, recordFolded } from "../../digest/ledger.js";
import { replayCheckpoint, slotFinder } from "../../request/checkpoint.js";
import { prepareHistory } from "../../request/prepare.js";
import { EMPTY_MEMO } from "../../request/state.js";
import { liveRuns, runsThrough, seqsOf } from "../log/branch.js";
import type { Draft } from "../log/draft.js";
import type { Log } from "../log/log.js";
import type { Checkpoint } from "../log/records.js";
import type { Brief } from "./brief.js";
import { packLedger, unpackLedger } from "./packed-ledger.js";
import { readInputs } from "./scene.js";
import { type Made, Window } from "./window.js";

const KEEP_EVERY = 32;

function nameOf(number: number, { compactions, snapshots }: Pick<Checkpoint, "compactions" | "snapshots">): string {
  if (compactions % KEEP_EVERY === 0) return `ledger/${number}`;
  return `ledger/${compactions % 2 === 0 ? "even" : "odd"}${snapshots ? `-${snapshots}` : ""}`;
}

const labelOf = (number: number): string => `${LEDGER_VERSION} ${number} `;

export interface Numbered extends Made {
  readonly number: number;
}

/** Stores those of `made` that no later one of them replaces. */
export function addLedgers(draft: Draft, made: readonly Numbered[]): void {
  const named = new Map(made.map((one) => [nameOf(one.number, one.checkpoint), one]));
  for (const [name, { number, ledger }] of named) draft.records.set(name, labelOf(number) + packLedger(ledger));
}

export async function storedLedger(log: Log, number: number, checkpoint: Checkpoint): Promise<Ledger | undefined> {
  const [text] = await log.texts([nameOf(number, checkpoint)]);
  if (!text?.startsWith(labelOf(number))) return undefined;
  try {
    return unpackLedger(text.slice(labelOf(number).length));
  } catch {
    // It is rebuilt like one that is missing.
    return undefined;
  }
}

/** Adds to `ledger` what `checkpoint` folded. */
async function replayFold(
  window: Window,
  brief: Brief,
  ledger: Ledger,
  previous: Checkpoint | undefined,
  checkpoint: Checkpoint,
): Promise<Ledger> {
  const runs = await liveRuns(window.log, brief.head, previous?.through);
  const later = seqsOf(runsThrough(runs, checkpoint.through));
  const inputs = await readInputs(window, brief, await window.moveTo([...(previous?.needs ?? []), ...later]));
  const history = prepareHistory(
    inputs.entries,
    { memo: EMPTY_MEMO, decisions: { checkpoint: previous } },
    inputs.settings,
  );
  const endless = { ...history.settings, room: Number.POSITIVE_INFINITY };
  let { plan: state, added: next } = replayCheckpoint(previous, history);
  while (next < history.exchanges.length) ({ state, next } = addUntilDue(state, history.exchanges, next, endless));
  const slotOf = slotFinder(checkpoint.slots);
  const gone = state.slots.filter(({ exchange }) => !slotOf(exchange));
  const setting = { ...history.settings, room: checkpoint.room };
  return recordFolded(ledger, readerOf({ ...state, ledger }, setting)(), originalsOf(gone, setting), setting);
}

/** The ledger as it stood after the checkpoint `number`. */
export async function loadLedger(log: Log, brief: Brief, number: number | undefined): Promise<Ledger> {
  const lacking: number[] = [];
  let known: { readonly checkpoint?: Checkpoint; readonly ledger: Ledger } = { ledger: EMPTY_LEDGER };
  for await (const checkpoint of log.back("checkpoint", number)) {
    const ledger = await storedLedger(log, checkpoint.number, checkpoint);
    if (ledger) {
      known = { checkpoint, ledger };
      break;
    }
    lacking.push(checkpoint.number);
  }
  const window = new Window(log);
  for (const next of lacking.reverse()) {
    const checkpoint = await log.readOne("checkpoint", next);
    known = { checkpoint, ledger: await replayFold(window, brief, known.ledger, known.checkpoint, checkpoint) };
  }
  return known.ledger;
}
