import { objectOf } from "../core/json.js";
import { DEADLINE_MS } from "./store.js";

const CHECK_MS = 250;

/** A large write gets a millisecond more for each this many characters, because the server has to store them. */
const CHARS_PER_MS = 1000;

/** How long a store may take to respond after it is sent `chars` characters. */
export const deadlineFor = (chars: number): number => DEADLINE_MS + chars / CHARS_PER_MS;

export class StoreTimeout extends Error {
  constructor(ms: number) {
    super(`no answer in ${Math.round(ms / 1000)} s`);
  }
}

/** Whether a call of a store failed by missing its deadline. */
export const isStoreTimeout = (error: unknown): boolean => objectOf(error).cause instanceof StoreTimeout;

/**
 * Returns a function that says whether `socket` has had traffic since the last call. Bytes that the OS buffers at once
 * do not count, because it also buffers them for a dead peer. Only the socket's handle knows how much of a large write
 * is left.
 */
export function watchTraffic(socket: unknown): () => boolean {
  const measure = () => {
    const { bytesRead, _handle } = Object(socket);
    return { read: Number(bytesRead ?? 0), unsent: Number(_handle?.writeQueueSize ?? 0) };
  };
  let last = measure();
  return () => {
    const before = last;
    last = measure();
    return last.read !== before.read || (before.unsent > 0 && last.unsent !== before.unsent);
  };
}

interface IdleTimerOptions {
  /** Whether the server has shown any sign of life since this was last asked. */
  hasMoved(): boolean;
  limitMs(): number;
  onTimeout(error: StoreTimeout): void;
}

/**
 * Returns a function that stops the timer. It counts ticks and not clock time, so a busy event loop cannot cause a
 * timeout.
 */
export function startIdleTimer({ hasMoved, limitMs, onTimeout }: IdleTimerOptions): () => void {
  let quietMs = 0;
  const timer = setInterval(() => {
    quietMs = hasMoved() ? 0 : quietMs + CHECK_MS;
    if (quietMs + CHECK_MS < limitMs()) return;
    clearInterval(timer);
    onTimeout(new StoreTimeout(limitMs()));
  }, CHECK_MS);
  return () => clearInterval(timer);
}

/** Settles as `work` does, or throws `StoreTimeout` once `hasMoved` has been false for `ms`. */
export function withIdleTimeout<T>(work: Promise<T>, hasMoved: () => boolean, ms = DEADLINE_MS): Promise<T> {
  return new Promise((resolve, reject) => {
    const stop = startIdleTimer({ hasMoved, limitMs: () => ms, onTimeout: reject });
    work.then(resolve, reject).finally(stop);
  });
}
