import { setImmediate, setTimeout } from "node:timers/promises";

/** Lets other work, and any I/O that is ready, go first. */
export const nextTurn = (): Promise<void> => setImmediate();

export const sleep = (ms: number): Promise<void> => setTimeout(ms);

/** Keeps `timer` from holding the process open. */
export const unref = (timer: NodeJS.Timeout): NodeJS.Timeout => timer.unref();
