import { LRUCache } from "lru-cache";
import { type Log, PAGE_SIZE } from "../log/log.js";
import type { Run } from "../log/records.js";
import { CACHE_SHARE } from "../platform/cache-share.js";
import type { NearestMessages } from "./nearest.js";
import { dot, norm } from "./vector.js";
import { isSettled, readEntries, type StoredModel } from "./vector-records.js";

/** For all threads together. It holds about 330,000 vectors of 384 dimensions, or 85,000 of 1,536. */
const MAX_BYTES = 128 * 2 ** 20 * CACHE_SHARE;

/** Small, because a thread of two messages takes a whole block. */
const BLOCK_SIZE = 64;
const BLOCK_OVERHEAD_BYTES = 600;

const UNREAD = -1;

/** The vectors of some seqs that follow one another, side by side. */
interface Block {
  readonly thread: string;
  readonly values: Int8Array;
  /** 0 for a message that has no vector, or `UNREAD`. */
  readonly norms: Float64Array;
}

/** The vectors that this process has read. A settled one changes only with the model, the epoch or the `Log`. */
export class VectorCache {
  readonly #blocks = new LRUCache<string, Block>({
    maxSize: MAX_BYTES,
    sizeCalculation: ({ values, norms }) => values.byteLength + norms.byteLength + BLOCK_OVERHEAD_BYTES,
  });
  readonly #logNumbers = new WeakMap<Log, number>();
  #logCount = 0;

  /** Gives `nearest` the cosine of each message in `runs`. Returns the first that is not settled, if any. */
  async compare(
    log: Log,
    { model, epoch }: { readonly model: StoredModel; readonly epoch: number },
    runs: readonly Run[],
    nearest: NearestMessages,
  ): Promise<number | undefined> {
    if (!this.#logNumbers.has(log)) this.#logNumbers.set(log, ++this.#logCount);
    const prefix = `${this.#logNumbers.get(log)} ${model.id} ${epoch}`;
    const query = nearest.query.vector;
    const queryNorm = norm(query);
    const add = (seq: number, { values, norms }: Block): void => {
      const slot = seq % BLOCK_SIZE;
      const length = norms[slot] ?? 0;
      if (length > 0) nearest.add(seq, dot(query, values, slot * query.length) / (queryNorm * length));
    };

    let firstUnsettled: number | undefined;
    const unread: { seq: number; block: Block }[] = [];
    const readUnread = async (): Promise<void> => {
      const page = unread.splice(0);
      const entries = await readEntries(
        log,
        model,
        page.map(({ seq }) => seq),
      );
      for (const [at, { seq, block }] of page.entries()) {
        const [entry, slot] = [entries[at], seq % BLOCK_SIZE];
        if (isSettled(entry)) {
          if (entry.vector) block.values.set(entry.vector, slot * query.length);
          block.norms[slot] = entry.vector ? norm(entry.vector) : 0;
          add(seq, block);
        } else firstUnsettled ??= seq;
      }
    };

    for (const [from, to] of runs) {
      let block: Block | undefined;
      for (let seq = from; seq <= to; seq++) {
        if (!block || seq % BLOCK_SIZE === 0)
          block = this.#open(`${prefix} ${Math.floor(seq / BLOCK_SIZE)}`, log.id, query.length);
        if (block.norms[seq % BLOCK_SIZE] !== UNREAD) add(seq, block);
        else if (unread.push({ seq, block }) === PAGE_SIZE) await readUnread();
      }
    }
    await readUnread();
    return firstUnsettled;
  }

  forget(isGone: (id: string) => boolean): void {
    for (const [key, { thread }] of [...this.#blocks]) if (isGone(thread)) this.#blocks.delete(key);
  }

  #open(key: string, thread: string, dimensions: number): Block {
    const known = this.#blocks.get(key);
    if (known) return known;
    const norms = new Float64Array(BLOCK_SIZE).fill(UNREAD);
    const block = { thread, values: new Int8Array(BLOCK_SIZE * dimensions), norms };
    this.#blocks.set(key, block);
    return block;
  }
}
