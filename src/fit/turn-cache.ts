import { LRUCache } from "lru-cache";

/** The share that is kept for visitors, so that a new conversation's second turn finds its first. */
const VISITORS_SHARE = 0.25;

/** An id and a number each, so these take next to nothing. */
const MAX_FORGOTTEN = 50_000;

export interface Weighed {
  readonly bytes: number;
}

/**
 * A cache for conversations that take turns. When more take turns than fit, a plain LRU always drops the one that is due
 * next, and so never hits. Here one becomes a regular only if there is room, or if its last turn came after that of the regular whose
 * place it would take. So as many as fit keep hitting, and those that have ended give way.
 * It is the admission rule of LIRS (Jiang and Zhang, 2002).
 */
export class TurnCache<T extends Weighed> {
  /** Each has the number of its last turn. */
  readonly #regulars: LRUCache<T, number>;
  readonly #visitors: LRUCache<T, number>;
  readonly #forgotten = new LRUCache<number, number>({ maxSize: MAX_FORGOTTEN, sizeCalculation: () => 1 });
  readonly #identify: (item: T) => number;
  #turn = 0;

  /** `identify` tells a conversation that comes back after it was dropped. A wrong guess only costs time. */
  constructor(maxBytes: number, identify: (item: T) => number) {
    const dispose = (turn: number, item: T, reason: LRUCache.DisposeReason): void => {
      if (reason === "evict") this.#forgotten.set(identify(item), turn);
    };
    const forVisitors = Math.ceil(maxBytes * VISITORS_SHARE);
    this.#identify = identify;
    this.#regulars = new LRUCache({
      maxSize: Math.ceil(maxBytes - forVisitors),
      sizeCalculation: (_, { bytes }) => bytes,
      dispose,
    });
    // One that is too large for any cache stays until the next visitor comes. It had to be in memory for its turn anyway.
    this.#visitors = new LRUCache({
      maxSize: forVisitors,
      sizeCalculation: (_, { bytes }) => Math.min(bytes, forVisitors),
      dispose,
    });
  }

  items(): T[] {
    return [...this.#visitors.keys(), ...this.#regulars.keys()];
  }

  /** Keeps `item`, in place of what its conversation held `before`. */
  add(item: T, before?: T): void {
    const lastTurn = (before && this.#take(before)) ?? this.#forgotten.get(this.#identify(item)) ?? 0;
    const { maxSize, calculatedSize } = this.#regulars;
    const [oldestTurn = 0] = this.#regulars.rvalues();
    const isRegular = calculatedSize + item.bytes <= maxSize || (item.bytes <= maxSize && lastTurn > oldestTurn);
    (isRegular ? this.#regulars : this.#visitors).set(item, ++this.#turn);
  }

  #take(item: T): number | undefined {
    const holder = this.#regulars.has(item) ? this.#regulars : this.#visitors;
    const turn = holder.peek(item);
    holder.delete(item);
    return turn;
  }
}
