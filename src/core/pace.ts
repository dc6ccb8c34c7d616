import { nextTurn } from "../platform/event-loop.js";

const SLICE_MS = 10;

/**
 * Returns a function for a long loop to await at each step. It yields to the event loop every few milliseconds.
 * Awaiting a store is not enough, because an in-process store answers without a turn of the event loop.
 */
export function pace(): () => Promise<void> {
  let sliceEndsAt = performance.now() + SLICE_MS;
  return async () => {
    if (performance.now() < sliceEndsAt) return;
    await nextTurn();
    sliceEndsAt = performance.now() + SLICE_MS;
  };
}
