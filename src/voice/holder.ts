// One record names the `startCall` that may write, the "holder". Each write reads that record after the head, and
// commits only if the head is still the newest. So a takeover and an older holder's write never interleave, even across
// processes.
import * as z from "zod";
import { ThreadfoldError } from "../core/errors.js";
import { quoted } from "../core/text.js";
import { type Draft, encode, type Log } from "../log/index.js";

const NAME = "call";

const HOLDING = z.object({
  holder: z.string(),
  /**
   * How many of the holder's changes are stored, so that a change whose acknowledgement was lost is not stored twice.
   */
  changes: z.int(),
});

export const writeHolding = (draft: Draft, holding: z.infer<typeof HOLDING>): void =>
  void draft.records.set(NAME, encode(holding));

export const hasBeenHeld = async (log: Log): Promise<boolean> => (await log.texts([NAME]))[0] !== undefined;

/** @throws {ThreadfoldError} `conflict` if `holder` no longer holds the call. */
export async function countStoredChanges(log: Log, holder: string): Promise<number> {
  const holding = await log.named(NAME, HOLDING);
  if (holding?.holder === holder) return holding.changes;
  // A thread that has just been deleted has no records, and its head says so.
  if (!holding) await log.head();
  throw new ThreadfoldError(
    "conflict",
    `The call ${quoted(log.id)} was taken over by a later startCall, so the last changes made here were not stored. Stop this handler, and go on in the new one.`,
  );
}
