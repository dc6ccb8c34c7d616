import { LRUCache } from "lru-cache";
import type { ThreadfoldError } from "../core/errors.js";
import { Branch } from "../log/branch.js";
import { listAllRuns } from "../log/copy.js";
import type { Derived } from "../log/derived.js";
import type { Log } from "../log/log.js";
import { withText } from "../log/read-text.js";
import { toMessage } from "../log/reading.js";
import type { Head } from "../log/records.js";
import { MemoryIndex } from "../search/memory-index.js";
import { indexMessage, type Posting, type PostingsQuery } from "../search/postings.js";
import type { Store } from "../stores/store.js";

export interface IndexQuery extends PostingsQuery {
  /** `"search"` is a person's or a tool's, `"turn"` must be quick, and `"dry-run"` writes nothing to the store. */
  readonly purpose: "search" | "turn" | "dry-run";
}

/** The words of every message of one memory's threads, on all of their branches. */
export class SearchIndex implements Derived {
  readonly #threads = new LRUCache<string, { log: Log; index: MemoryIndex; through: number }>({ max: 100 });

  constructor(_store: Store, _onFailure: (thread: string, error: ThreadfoldError) => void) {}

  /** The postings of each term, oldest first. */
  async find(log: Log, head: Head, query: IndexQuery): Promise<Posting[][]> {
    const known = this.#threads.get(head.life);
    const kept = known?.log === log ? known : { log, index: new MemoryIndex(), through: 0 };
    this.#threads.set(head.life, kept);
    const seqs: number[] = [];
    for (const [from, to] of await listAllRuns(new Branch(log, head)))
      for (let seq = Math.max(from, kept.through + 1); seq <= Math.min(to, query.through); seq++) seqs.push(seq);
    for (const record of await withText(log, await log.read("message", seqs)))
      if (record.seq > kept.through) {
        kept.index.add(indexMessage(toMessage(record, log)));
        kept.through = record.seq;
      }
    return kept.index.find(query);
  }

  follow(): void {}
  async erase(): Promise<void> {}
  async idle(): Promise<void> {}
  forget(): void {}
  async close(): Promise<void> {}
}
