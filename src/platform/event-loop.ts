import { setImmediate, setTimeout } from "node:timers/promises";

/** Yields to the event loop, so that other work and any ready I/O can run. */
export const nextTurn = (): Promise<void> => setImmediate();

export const sleep = (ms: number): Promise<void> => setTimeout(ms);

/** Keeps `timer` from holding the process open. */
export const unref = (timer: NodeJS.Timeout): NodeJS.Timeout => timer.unref();
