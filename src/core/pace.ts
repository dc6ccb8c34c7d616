import { nextTurn } from "../platform/event-loop.js";

const SLICE_MS = 10;

/**
 * Returns a function for a long loop to await at each step, which now and then lets other work go first. A store in this
 * process answers without a turn of the event loop, so awaiting it is not enough.
 */
export function pace(): () => Promise<void> {
  let sliceEndsAt = performance.now() + SLICE_MS;
  return async () => {
    if (performance.now() < sliceEndsAt) return;
    await nextTurn();
    sliceEndsAt = performance.now() + SLICE_MS;
  };
}
