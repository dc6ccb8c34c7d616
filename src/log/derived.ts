import type { AppendEvent, Log } from "./log.js";
import type { Head } from "./records.js";

/**
 * Data that a `Memory` derives from its threads' messages and stores, such as the search index. A thread's `Log` object
 * is replaced after an erasure or a lost write, so anything that was read through an earlier `Log` is stale.
 */
export interface Derived {
  /** Called after each write by this process that adds messages. It returns at once, and never throws. */
  follow(log: Log, growth: AppendEvent): void;
  /** Removes all that was derived from erased messages. Called after every erasure, even one that found nothing. */
  erase(log: Log, head: Head): Promise<void>;
  /** Resolves when it has no work left on the thread. It never throws. */
  idle(thread: Pick<Head, "id" | "life">): Promise<void>;
  /** Drops all cached data for the threads whose ids pass `isGone`. */
  forget(isGone: (id: string) => boolean): void;
  /** Comes after the memory's last write, and before its store is closed. It never throws. */
  close(): Promise<void>;
}
