import { LRUCache } from "lru-cache";
import { hasCode, ThreadfoldError } from "../core/errors.js";
import { quoted } from "../core/text.js";
import { Log } from "../log/log.js";
import type { Head } from "../log/records.js";
import type { SearchIndex } from "../search/search-index.js";
import { LossWatch } from "../stores/loss-watch.js";
import type { Store } from "../stores/store.js";
import { ContextCache } from "./context/context-cache.js";
import type { RequestOptions } from "./context/request-options.js";
import { ResentHistories } from "./writes/resent-histories.js";

/** What this process knows of one thread, whichever `Thread` object it came through. */
export interface Session {
  readonly log: Log;
  readonly cache: ContextCache;
  readonly histories: ResentHistories;
  /** Tells when what the log, the caches or the search index hold has been erased, or lost by the store. */
  readonly watch: LossWatch;
  /** The last few requests that were built here, by their last seqs, for the usage or the error that follows each. */
  readonly sent: LRUCache<number, { readonly tailTokens: number; readonly options: RequestOptions }>;
}

export type Identity = Pick<Head, "id" | "life">;

/** For the caches of all threads together. One that has been let go is read again when it is used. */
const MAX_CACHE_CHARS = 96 * 2 ** 20;
const SESSION_CHARS = 4000;
const MAX_SENT = 8;

/** Total characters of indexed text. The index that was used last is kept whatever its size. */
const MAX_INDEX_CHARS = 32 * 2 ** 20;

const watchFor = (store: Store, { id, life }: Identity): LossWatch =>
  new LossWatch(store, {
    // The lanes whose records a process caches by number.
    series: /^[^/]+\/(message|checkpoint|body|field|prompt|runs)\/(\d+)$/,
    isOurs: (head) => head.includes(life),
    // It stands before the settings, which are the only place where a caller could put the same key.
    findEpoch: (head) => /"epoch":(\d+)/.exec(head)?.[1],
    // Only work that runs beside the queue, such as a summary, fails with this. The rest starts again.
    makeLoss: () =>
      new ThreadfoldError(
        "conflict",
        `The store no longer holds what was read of the thread ${quoted(id)}, as after an erasure or a failover. Try again.`,
      ),
  });

interface KeptIndex {
  readonly id: string;
  readonly index: SearchIndex;
  readonly watch: LossWatch;
}

/** Runs the work for each key in the order in which it was asked for. */
class Queues {
  readonly #last = new Map<string | symbol, Promise<unknown>>();

  add<T>(key: string | symbol, work: () => Promise<T>): Promise<T> {
    // What waited behind an outage fails with it, so that deadlines do not add up and no message overtakes a lost one.
    const unlessOutage = (error: unknown) => (hasCode(error, "store_unavailable") ? Promise.reject(error) : work());
    const result = this.#last.get(key)?.then(work, unlessOutage) ?? work();
    const leave = (): void => void (this.#last.get(key) === result && this.#last.delete(key));
    this.#last.set(key, result);
    result.then(leave, leave);
    return result;
  }

  async drain(): Promise<void> {
    await Promise.allSettled(this.#last.values());
  }
}

/** The threads of one `Memory` that this process has used lately. */
export class Sessions {
  readonly #store: Store;
  readonly #queues = new Queues();
  readonly #sessions = new LRUCache<string, Session>({
    maxSize: MAX_CACHE_CHARS,
    sizeCalculation: ({ log, cache, histories }) =>
      Math.min(MAX_CACHE_CHARS, SESSION_CHARS + log.chars + cache.chars + histories.chars),
  });
  readonly #indexes = new LRUCache<string, KeptIndex>({
    maxSize: MAX_INDEX_CHARS,
    sizeCalculation: ({ index }) => Math.min(MAX_INDEX_CHARS, SESSION_CHARS + index.chars),
  });

  constructor(store: Store) {
    this.#store = store;
  }

  /** Runs `work` once everything that was asked of the thread before it is done, and again if its cache proves stale. */
  run<T>(thread: Identity, work: (session: Session) => Promise<T>): Promise<T> {
    return this.#queues.add(thread.life, async () => {
      for (;;) {
        const kept = this.#sessions.get(thread.life);
        const session = kept && !kept.watch.loss ? kept : this.#start(thread);
        try {
          return await work(session);
        } catch (error) {
          if (!session.watch.loss || error !== session.watch.loss) throw error;
        } finally {
          // It is weighed when it is set.
          this.#sessions.delete(thread.life);
          this.#sessions.set(thread.life, session);
        }
      }
    });
  }

  /** What has been resent to the thread lately. It can be asked at once, with no wait for the thread's queue. */
  histories({ life }: Identity): ResentHistories {
    return this.#sessions.peek(life)?.histories ?? new ResentHistories();
  }

  /** Runs `work` now, in a queue of its own, so that `drain` waits for it and nothing else does. */
  aside<T>(work: () => Promise<T>): Promise<T> {
    return this.#queues.add(Symbol(), work);
  }

  /** Runs `work` with the thread's search index, which is made on first use. It does not hold up the thread's writes. */
  withIndex<T>({ id, life }: Identity, watch: LossWatch, work: (index: SearchIndex) => Promise<T>): Promise<T> {
    return this.#queues.add(`${life} index`, async () => {
      const kept = this.#indexes.get(life);
      const index = kept?.watch === watch ? kept.index : new (await import("../search/search-index.js")).SearchIndex();
      const result = await work(index);
      this.#indexes.set(life, { id, index, watch });
      return result;
    });
  }

  /** Lets go of the threads whose ids `isGone` picks. */
  forget(isGone: (id: string) => boolean): void {
    for (const [life, { log }] of [...this.#sessions]) if (isGone(log.id)) this.#sessions.delete(life);
    for (const [life, { id }] of [...this.#indexes]) if (isGone(id)) this.#indexes.delete(life);
  }

  /** Waits for the work that has been asked for so far. */
  drain(): Promise<void> {
    return this.#queues.drain();
  }

  #start(thread: Identity): Session {
    // A search index can outlast its session, and is good only under the watch that saw it filled.
    const kept = this.#indexes.peek(thread.life)?.watch;
    const watch = kept && !kept.loss ? kept : watchFor(this.#store, thread);
    const sent: Session["sent"] = new LRUCache({ maxSize: MAX_SENT, sizeCalculation: () => 1 });
    return {
      log: new Log(watch.store, thread),
      cache: new ContextCache(),
      histories: new ResentHistories(),
      watch,
      sent,
    };
  }
}
