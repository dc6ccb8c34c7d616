import { unref } from "./event-loop.js";

export interface Repeating {
  /** Is called on each use, for a runtime in which no timer outlasts a request. */
  catchUp(): void;
  stop(): void;
}

/** Returns `work`, which may go on after its caller has returned, or wait for another caller's. Here that needs nothing. */
export const keepAlive = <T>(work: Promise<T>): Promise<T> => work;

/** Calls `work` every `ms`, without holding the process open. */
export function repeat(work: () => void, ms: number): Repeating {
  const timer = unref(setInterval(work, ms));
  return { catchUp() {}, stop: () => clearInterval(timer) };
}

/** A controller that any caller may abort. */
export const makeSharedController = (): AbortController => new AbortController();
