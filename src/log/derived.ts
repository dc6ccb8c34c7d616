import type { Growth, Log } from "./log.js";
import type { Head } from "./records.js";

/**
 * Something that one `Memory` works out from its threads' messages and stores, such as the search index. A thread's
 * `Log` object is replaced after an erasure or a lost write, so whatever was read through an earlier one is stale.
 */
export interface Derived {
  /** Is told of each write of this process that adds messages. It returns at once, and never throws. */
  follow(log: Log, growth: Growth): void;
  /** Removes what it has stored of any erased messages. It follows every erasure, even one that found nothing. */
  erase(log: Log, head: Head): Promise<void>;
  /** Resolves when it has no work left on the thread. It never throws. */
  idle(thread: Pick<Head, "id" | "life">): Promise<void>;
  /** Lets go of the threads whose ids `isGone` picks. */
  forget(isGone: (id: string) => boolean): void;
  /** Comes after the memory's last write, and before its store is closed. It never throws. */
  close(): Promise<void>;
}
