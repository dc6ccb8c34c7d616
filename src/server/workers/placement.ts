// Chooses a worker for each request. Work is measured in bytes of history that must be read and counted.
import { LRUCache } from "lru-cache";

/** One core fits about this much of a history that it has not seen. */
const BYTES_PER_MS = 3000;

/** The cost of a byte that the worker has seen before, relative to a new byte. It is still parsed and compared. */
const SEEN_SHARE = 1 / 20;

/** Starting a worker and loading its tokenizer takes about as long as fitting this. */
const START_BYTES = 2 ** 20;

/** A fit of more than this is long: a third of a second. */
const LONG_BYTES = 2 ** 20;

const MAX_CONVERSATIONS = 20_000;

interface Work {
  readonly conversation: string;
  readonly bytes: number;
  readonly since: number;
}

interface Placed {
  readonly worker: number;
  /** The request has been fitted, or has failed. */
  done(): void;
}

/**
 * A request goes where it will be done soonest. That is its conversation's worker, whose caches are warm, unless waiting
 * there would take longer than starting afresh. The first worker is kept free of long fits, so there is always one to go to.
 */
export class Placement {
  readonly #pending: readonly Set<Work>[];
  readonly #isRunning: (worker: number) => boolean;
  readonly #lastPlaced = new LRUCache<string, { worker: number; bytes: number }>({ max: MAX_CONVERSATIONS });

  constructor(workers: number, isRunning: (worker: number) => boolean) {
    this.#pending = Array.from({ length: workers }, () => new Set());
    this.#isRunning = isRunning;
  }

  place(conversation: string, bytes: number, now = performance.now()): Placed {
    const last = this.#lastPlaced.get(conversation);
    const choices = this.#pending.map((pending, worker) => {
      const isRunning = this.#isRunning(worker);
      const seen = isRunning && last?.worker === worker ? Math.min(last.bytes, bytes) : 0;
      const own = bytes - seen * (1 - SEEN_SHARE);
      const isBarred = worker === 0 && own > LONG_BYTES;
      // A retry needs the work of its first attempt wherever it runs, so that work does not count as a backlog.
      const others = [...pending].filter((work) => work.conversation !== conversation || work.bytes > seen);
      const cost = isBarred ? Number.MAX_VALUE : own + findBacklog(others, now) + (isRunning ? 0 : START_BYTES);
      return { worker, pending, own, cost };
    });
    const { worker, pending, own } = choices.reduce((best, choice) => (choice.cost < best.cost ? choice : best));
    this.#lastPlaced.set(conversation, { worker, bytes });
    const work = { conversation, bytes: own, since: now };
    pending.add(work);
    return { worker, done: () => void pending.delete(work) };
  }
}

/** Work may take longer than its size suggests, as after an edit. It is then expected to take as long again. */
function findBacklog(pending: readonly Work[], now: number): number {
  let [bytes, since] = [0, now];
  for (const work of pending) [bytes, since] = [bytes + work.bytes, Math.min(since, work.since)];
  return Math.max(bytes, (now - since) * BYTES_PER_MS);
}
