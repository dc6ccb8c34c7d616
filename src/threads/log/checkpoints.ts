import type { Log } from "./log.js";
import type { Checkpoint, Head } from "./records.js";

export type NumberedCheckpoint = Checkpoint & { readonly number: number };

/** The checkpoints that led to the thread's context, newest first. */
export async function* checkpointsBack(log: Log, head: Head): AsyncGenerator<NumberedCheckpoint> {
  for (let number = head.checkpoint; number !== undefined; ) {
    const record = await log.readOne("checkpoint", number);
    yield { ...record, number };
    number = record.previous;
  }
}
