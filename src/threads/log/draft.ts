import { encode } from "./encoding.js";
import type { Head, Lane, RecordOf } from "./records.js";

let lastOrder = 0;

/** Microseconds since 1970, but never the same twice, so that two updates in one millisecond are listed in order. */
export function nextOrder(): number {
  lastOrder = Math.max(Date.now() * 1000, lastOrder + 1);
  return lastOrder;
}

/** One change to a thread, as it is being put together. It is stored whole or not at all. */
export class Draft {
  #head: Head;
  readonly #base: Head;
  readonly records = new Map<string, string>();

  constructor(head: Head) {
    this.#base = this.#head = head;
  }

  get head(): Head {
    return this.#head;
  }

  get isEmpty(): boolean {
    return this.#head === this.#base && this.records.size === 0;
  }

  set(changes: Partial<Head>): void {
    this.#head = { ...this.#head, ...changes };
  }

  /** Adds a record to the end of its lane, and gives its number. */
  add<L extends Lane>(lane: L, record: RecordOf<L>): number {
    const number = (this.#head.counts[lane] ?? 0) + 1;
    this.records.set(`${lane}/${number}`, encode(record));
    this.set({ counts: { ...this.#head.counts, [lane]: number } });
    return number;
  }

  /** Moves the thread to the top of the list. */
  touch(): void {
    this.set({ updatedAt: Date.now(), order: nextOrder() });
  }

  renewExpiry(): void {
    const { ttlSeconds } = this.#head.settings;
    this.set({ expiresAt: ttlSeconds === undefined ? undefined : Math.ceil(Date.now() + ttlSeconds * 1000) });
  }
}
