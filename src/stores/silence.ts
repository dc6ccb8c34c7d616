import { objectOf } from "../core/json.js";
import { DEADLINE_MS } from "./store.js";

const CHECK_MS = 250;

/** A large write gets a millisecond more for each this many characters, because the server has to store them. */
const CHARS_PER_MS = 1000;

/** How long a store may be silent after it is sent this much. */
export const deadlineFor = (chars: number): number => DEADLINE_MS + chars / CHARS_PER_MS;

export class Silence extends Error {
  constructor(ms: number) {
    super(`no answer in ${Math.round(ms / 1000)} s`);
  }
}

/** Whether a call of a store failed by missing its deadline. */
export const isSilence = (error: unknown): boolean => objectOf(error).cause instanceof Silence;

/**
 * Returns a function that says whether `socket` has moved since it was last asked. Bytes that the system takes at once
 * do not count, because it takes them for a dead peer too. Only the handle knows how much of a large write is left.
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

interface Watched {
  /** Whether the server has shown any sign of life since this was last asked. */
  hasMoved(): boolean;
  limitMs(): number;
  onSilence(error: Silence): void;
}

/** Returns a function that ends the watch. It counts checks, so that time in which this process was busy is not silence. */
export function watchSilence({ hasMoved, limitMs, onSilence }: Watched): () => void {
  let quietMs = 0;
  const timer = setInterval(() => {
    quietMs = hasMoved() ? 0 : quietMs + CHECK_MS;
    if (quietMs + CHECK_MS < limitMs()) return;
    clearInterval(timer);
    onSilence(new Silence(limitMs()));
  }, CHECK_MS);
  return () => clearInterval(timer);
}

/** Settles as `work` does, or throws `Silence` once `hasMoved` has been false for `ms`. */
export function unlessSilent<T>(work: Promise<T>, hasMoved: () => boolean, ms = DEADLINE_MS): Promise<T> {
  return new Promise((resolve, reject) => {
    const stop = watchSilence({ hasMoved, limitMs: () => ms, onSilence: reject });
    work.then(resolve, reject).finally(stop);
  });
}
