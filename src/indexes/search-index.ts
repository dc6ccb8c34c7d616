import { LRUCache } from "lru-cache";
import { ThreadfoldError } from "../core/errors.js";
import type { Derived } from "../log/derived.js";
import type { AppendEvent, Log } from "../log/log.js";
import { type Head, newestSeq } from "../log/records.js";
import { keepAlive } from "../platform/background.js";
import { CACHE_SHARE } from "../platform/cache-share.js";
import type { Posting } from "../search/postings.js";
import type { NativeStore } from "../stores/native.js";
import { findDatabaseIndex } from "./database-index.js";
import { SEGMENT_INDEX } from "./segment-index.js";
import { type IndexBackend, MAX_DATABASE_SEQ } from "./stored-index.js";
import { type IndexQuery, passesFlushPoint, ThreadIndex } from "./thread-index.js";

export type { IndexQuery };

/** A write this large is indexed at once, so that even a few unindexed messages are never slow to search. */
const LARGE_WRITE_CHARS = 16_384;

/**
 * The cache's limit for all threads together. An evicted thread reads its unindexed messages again when it is next
 * used.
 */
const MAX_BYTES = 64 * 2 ** 20 * CACHE_SHARE;
const THREAD_BYTES = 4000;

/** The background work on one thread. */
interface Flush {
  readonly id: string;
  /** No AbortController, because that belongs to one request of a Cloudflare Worker. */
  stopper: { aborted: boolean };
  /** The newest write that it has not yet begun on. */
  next: { readonly log: Log; readonly head: Head } | undefined;
  done?: Promise<void>;
}

/** The full-text index of one memory's threads. It covers every message on every branch. */
export class SearchIndex implements Derived {
  readonly #index: IndexBackend;
  readonly #onFailure: (thread: string, error: ThreadfoldError) => void;
  readonly #flushes = new Map<string, Flush>();
  readonly #threads = new LRUCache<string, ThreadIndex>({
    maxSize: MAX_BYTES,
    // A thread whose index cannot be stored may outgrow the whole cache. Its size is capped, so that it is not read
    // again for each query.
    sizeCalculation: ({ log, bytes }) => Math.min(MAX_BYTES / 2, THREAD_BYTES + log.chars + bytes),
  });

  constructor(store: NativeStore, onFailure: (thread: string, error: ThreadfoldError) => void) {
    this.#index = findDatabaseIndex(store) ?? SEGMENT_INDEX;
    this.#onFailure = onFailure;
  }

  /** The postings of each term, oldest first. */
  find(log: Log, head: Head, query: IndexQuery): Promise<Posting[][]> {
    return this.#withThread(log, head, async (thread) => {
      const postings = await thread.find(head, query);
      if (query.purpose !== "dry-run" && thread.hasLargeTail) this.#flushSoon(log, head);
      return postings;
    });
  }

  follow(log: Log, { head, after, chars }: AppendEvent): void {
    if (passesFlushPoint(after, newestSeq(head)) || chars >= LARGE_WRITE_CHARS) this.#flushSoon(log, head);
  }

  async erase(log: Log, head: Head): Promise<void> {
    await this.#index.erase(log, head);
    if (this.#chooseFor(head) !== this.#index) await SEGMENT_INDEX.erase(log, head);
  }

  async idle({ life }: Pick<Head, "life">): Promise<void> {
    await this.#flushes.get(life)?.done;
  }

  forget(isGone: (id: string) => boolean): void {
    for (const [life, { log }] of [...this.#threads]) if (isGone(log.id)) this.#threads.delete(life);
    for (const flush of this.#flushes.values())
      if (isGone(flush.id)) {
        flush.stopper.aborted = true;
        [flush.stopper, flush.next] = [{ aborted: false }, undefined];
      }
  }

  async close(): Promise<void> {
    await Promise.all([...this.#flushes.values()].map(({ done }) => done));
  }

  #flushSoon(log: Log, head: Head): void {
    const flush = this.#flushes.get(head.life) ?? { id: head.id, stopper: { aborted: false }, next: undefined };
    this.#flushes.set(head.life, flush);
    flush.next = { log, head };
    flush.done ??= keepAlive(this.#run(head.life, flush));
  }

  async #run(life: string, flush: Flush): Promise<void> {
    while (flush.next) {
      const [{ log, head }, signal] = [flush.next, flush.stopper];
      flush.next = undefined;
      try {
        await this.#withThread(log, head, (thread) => thread.flush(head, newestSeq(head), signal));
      } catch (error) {
        // A thread that has been deleted or erased meanwhile is no failure.
        if (error instanceof ThreadfoldError && !["not_found", "conflict"].includes(error.code))
          this.#onFailure(head.id, error);
      }
    }
    this.#flushes.delete(life);
  }

  /** An imported snapshot can have any seqs, and only segments have room for all of them. */
  #chooseFor(head: Head): IndexBackend {
    return newestSeq(head) > MAX_DATABASE_SEQ ? SEGMENT_INDEX : this.#index;
  }

  async #withThread<T>(log: Log, head: Head, work: (thread: ThreadIndex) => Promise<T>): Promise<T> {
    const [known, index] = [this.#threads.get(head.life), this.#chooseFor(head)];
    const thread =
      known?.log === log && known.epoch === head.epoch && known.index === index
        ? known
        : new ThreadIndex(log, head, index, (error) => this.#onFailure(log.id, error));
    this.#threads.set(head.life, thread);
    try {
      return await work(thread);
    } finally {
      // The cache measures an entry only when it is set, so set it again, unless it has been evicted meanwhile.
      if (this.#threads.peek(head.life) === thread && this.#threads.delete(head.life))
        this.#threads.set(head.life, thread);
    }
  }
}
