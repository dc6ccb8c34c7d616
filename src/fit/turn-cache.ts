import { LRUCache } from "lru-cache";

/** The share that is kept for probation, so that a new conversation's second turn finds its first. */
const PROBATION_SHARE = 0.25;

/** An id and a number each, so these take next to nothing. */
const MAX_EVICTED = 50_000;

interface Sized {
  readonly bytes: number;
}

/**
 * A cache for conversations that take turns. When more take turns than fit, a plain LRU always drops the one that is due
 * next, and so never hits. Here one becomes a regular only if there is room, or if its last turn came after that of the regular whose
 * place it would take. So as many as fit keep hitting, and those that have ended give way.
 * It is the admission rule of LIRS (Jiang and Zhang, 2002).
 */
export class TurnCache<T extends Sized> {
  /** Each has the number of its last turn. */
  readonly #established: LRUCache<T, number>;
  readonly #probation: LRUCache<T, number>;
  readonly #evicted = new LRUCache<number, number>({ maxSize: MAX_EVICTED, sizeCalculation: () => 1 });
  readonly #identify: (item: T) => number;
  #turn = 0;

  /** `identify` tells a conversation that comes back after it was dropped. A wrong guess only costs time. */
  constructor(maxBytes: number, identify: (item: T) => number) {
    const dispose = (turn: number, item: T, reason: LRUCache.DisposeReason): void => {
      if (reason === "evict") this.#evicted.set(identify(item), turn);
    };
    const probationBytes = Math.ceil(maxBytes * PROBATION_SHARE);
    this.#identify = identify;
    this.#established = new LRUCache({
      maxSize: Math.ceil(maxBytes - probationBytes),
      sizeCalculation: (_, { bytes }) => bytes,
      dispose,
    });
    // One that is too large for any cache stays until the next visitor comes. It had to be in memory for its turn anyway.
    this.#probation = new LRUCache({
      maxSize: probationBytes,
      sizeCalculation: (_, { bytes }) => Math.min(bytes, probationBytes),
      dispose,
    });
  }

  items(): T[] {
    return [...this.#probation.keys(), ...this.#established.keys()];
  }

  /** Keeps `item`, in place of what its conversation held `before`. */
  add(item: T, before?: T): void {
    const lastTurn = (before && this.#take(before)) ?? this.#evicted.get(this.#identify(item)) ?? 0;
    const { maxSize, calculatedSize } = this.#established;
    const [oldestTurn = 0] = this.#established.rvalues();
    const isEstablished = calculatedSize + item.bytes <= maxSize || (item.bytes <= maxSize && lastTurn > oldestTurn);
    (isEstablished ? this.#established : this.#probation).set(item, ++this.#turn);
  }

  #take(item: T): number | undefined {
    const holder = this.#established.has(item) ? this.#established : this.#probation;
    const turn = holder.peek(item);
    holder.delete(item);
    return turn;
  }
}
