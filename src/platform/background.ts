import { unref } from "./event-loop.js";

export interface Repeating {
  /** Call this on each use. It runs the work if it is due, in a runtime where timers don't outlast a request. */
  catchUp(): void;
  stop(): void;
}

/**
 * Marks `work` that may outlive its caller, or wait for another caller's work. Only Cloudflare Workers need anything
 * done.
 */
export const keepAlive = <T>(work: Promise<T>): Promise<T> => work;

/** Calls `work` every `ms`, without holding the process open. */
export function repeat(work: () => void, ms: number): Repeating {
  const timer = unref(setInterval(work, ms));
  return { catchUp() {}, stop: () => clearInterval(timer) };
}

/** A controller that any caller may abort. */
export const makeSharedController = (): AbortController => new AbortController();
