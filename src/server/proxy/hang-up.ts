import { HttpError } from "../faults.js";

/** Says whether a client has gone. It is shared memory, because a worker that is fitting reads no messages. */
export type HangUpFlag = Int32Array;

export function createHangUpFlag(signal: AbortSignal): HangUpFlag {
  const flag = new Int32Array(new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT));
  const raise = () => Atomics.store(flag, 0, 1);
  if (signal.aborted) raise();
  else signal.addEventListener("abort", raise);
  return flag;
}

/** Throws if the client has disconnected. Call it before each expensive step. */
export function checkClient(flag: HangUpFlag): void {
  if (Atomics.load(flag, 0) === 1) throw new HttpError(499, "hung_up", "The client hung up.");
}
