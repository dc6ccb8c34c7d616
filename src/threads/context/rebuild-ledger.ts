import { createContextReader, toDigestExchanges } from "../../compaction/digest-input.js";
import { addUntilDue } from "../../compaction/planner.js";
import { skim } from "../../compaction/skim.js";
import { ignoreDamage } from "../../core/errors.js";
import { EMPTY_LEDGER, type Ledger, recordFolded } from "../../digest/ledger.js";
import { readLedger } from "../../log/ledgers.js";
import { nextTurn } from "../../platform/event-loop.js";
import { replayCheckpoint, slotFinder } from "../../request/checkpoint.js";
import type { Checkpoint } from "../../request/checkpoint-record.js";
import { prepareMessages } from "./prepare-messages.js";
import type { ResolvedOptions } from "./thread-settings.js";

/** Adds to `ledger` what `checkpoint` folded. */
async function replayFold(
  options: ResolvedOptions,
  ledger: Ledger,
  previous: Checkpoint | undefined,
  checkpoint: Checkpoint,
): Promise<Ledger> {
  const later = await options.branch.seqs({ after: previous?.through, through: checkpoint.through });
  const history = await prepareMessages(options, [...(previous?.needs ?? []), ...later], previous);
  const endless = { ...history.settings, room: Number.POSITIVE_INFINITY };
  let { plan: state, added: next } = replayCheckpoint(previous, history);
  while (next < history.exchanges.length) ({ state, next } = addUntilDue(state, history.exchanges, next, endless));
  const settings = { ...history.settings, room: checkpoint.room };
  if (checkpoint.isSkim) return skim({ ...state, ledger }, settings).ledger;
  const findSlot = slotFinder(checkpoint.slots);
  const gone = state.slots.filter(({ exchange }) => !findSlot(exchange));
  return recordFolded(
    ledger,
    createContextReader({ ...state, ledger }, settings)(),
    toDigestExchanges(gone, settings),
    settings,
  );
}

/**
 * The ledger as it stood after the branch's newest checkpoint: the last one that is stored, and all that was folded
 * since.
 */
export async function loadLedger(options: ResolvedOptions): Promise<Ledger> {
  const { log } = options.branch;
  const lacking: number[] = [];
  let known: { readonly checkpoint?: Checkpoint; readonly ledger: Ledger } = { ledger: EMPTY_LEDGER };
  try {
    for await (const checkpoint of options.branch.checkpointsBack()) {
      const ledger = await readLedger(log, checkpoint);
      if (ledger) {
        known = { checkpoint, ledger };
        break;
      }
      lacking.push(checkpoint.number);
    }
  } catch (error) {
    ignoreDamage(error);
  }
  for (const next of lacking.reverse()) {
    const checkpoint = await log.readOne("checkpoint", next);
    // A damaged record that was folded long ago costs the digest some notes. It must not stop every later compaction.
    const ledger = await replayFold(options, known.ledger, known.checkpoint, checkpoint).catch(ignoreDamage);
    known = { checkpoint, ledger: ledger ?? known.ledger };
    await nextTurn();
  }
  return known.ledger;
}
