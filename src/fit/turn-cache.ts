import { LRUCache } from "lru-cache";

/** The share of the cache for conversations on probation, so that a new conversation's second turn finds its first. */
const PROBATION_SHARE = 0.25;

/** How many evicted conversations to remember. Each takes only two numbers. */
const MAX_EVICTED = 50_000;

interface Sized {
  readonly bytes: number;
}

/**
 * A cache for conversations that take turns. When more take turns than fit, a plain LRU always evicts the one that is
 * due next, and so never hits. Here a conversation starts on probation. It becomes established only if there is room,
 * or if its previous turn was more recent than that of the oldest established conversation. So as many as fit keep
 * hitting, and those that have ended are evicted. This is the admission rule of LIRS (Jiang and Zhang, 2002).
 */
export class TurnCache<T extends Sized> {
  /** Maps each conversation to the number of its last turn. */
  readonly #established: LRUCache<T, number>;
  readonly #probation: LRUCache<T, number>;
  readonly #evicted = new LRUCache<number, number>({ maxSize: MAX_EVICTED, sizeCalculation: () => 1 });
  readonly #identify: (item: T) => number;
  #turn = 0;

  /** `identify` recognises a conversation that comes back after eviction. A wrong guess only costs time. */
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
    // A conversation that is too large for the cache stays until the next one is put on probation. It had to be in
    // memory for its turn anyway.
    this.#probation = new LRUCache({
      maxSize: probationBytes,
      sizeCalculation: (_, { bytes }) => Math.min(bytes, probationBytes),
      dispose,
    });
  }

  items(): T[] {
    return [...this.#probation.keys(), ...this.#established.keys()];
  }

  /** Adds `item`, and removes `before`, the earlier entry for the same conversation. */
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
