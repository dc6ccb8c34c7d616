import { LRUCache } from "lru-cache";
import { ThreadfoldError } from "../core/errors.js";
import { quoted } from "../core/text.js";
import type { Derived } from "../log/derived.js";
import { type AppendEvent, Log } from "../log/log.js";
import type { Identity, RequestStamp } from "../log/records.js";
import { CACHE_SHARE } from "../platform/cache-share.js";
import { LossWatch } from "../stores/loss-watch.js";
import type { Store } from "../stores/store.js";
import { ContextCache } from "./context/context-cache.js";
import type { RequestOptions } from "./context/request-options.js";
import type { DailyLogs } from "./daily-logs.js";
import { type Finders, registerFinders } from "./finder.js";
import { Queues } from "./queues.js";
import { ResentHistories } from "./writes/resent-histories.js";

/** What this process knows of one thread, whichever `Thread` object it came through. */
export interface Session {
  readonly log: Log;
  readonly cache: ContextCache;
  readonly histories: ResentHistories;
  /** Tells when what the log and the caches hold has been erased, or lost by the store. */
  readonly watch: LossWatch;
  /** The last few requests that were built here, by their last seqs, for the usage or the error that follows each. */
  readonly sent: LRUCache<
    number,
    { readonly tailTokens: number; readonly options: RequestOptions; readonly stamp?: RequestStamp }
  >;
}

/** The default size of all threads' caches together. An evicted thread is read again when it is used. */
const DEFAULT_CACHE_MEGABYTES = 200 * CACHE_SHARE;
const BYTES_PER_CHAR = 2;
const SESSION_CHARS = 4000;
const MAX_SENT = 8;

const watchFor = (store: Store, { id, life }: Identity): LossWatch =>
  new LossWatch(store, {
    // The lanes whose records a process caches by number.
    series: /^[^/]+\/(message|checkpoint|recall|body|field|prompt|runs)\/(\d+)$/,
    isOurs: (head) => head.includes(life),
    // The epoch comes before the settings in a head, and only the settings could hold a caller's key of the same name.
    findEpoch: (head) => /"epoch":(\d+)/.exec(head)?.[1],
    // Only work that runs beside the queue, such as a summary, fails with this. The rest starts again.
    makeLoss: () =>
      new ThreadfoldError(
        "conflict",
        `The thread ${quoted(id)} changed in the store while it was being read, because of an erasure or a failover. Try again.`,
      ),
  });

interface SessionsOptions {
  readonly derived: readonly Derived[];
  readonly finders: Finders;
  readonly dailyLogs: DailyLogs;
  readonly cacheMegabytes: number | undefined;
}

/** The threads of one `Memory` that this process has used lately. */
export class Sessions {
  readonly #store: Store;
  readonly #derived: readonly Derived[];
  readonly #finders: Finders;
  readonly #dailyLogs: DailyLogs;
  readonly #queues = new Queues();
  readonly #sessions: LRUCache<string, Session>;

  constructor(
    store: Store,
    { derived, finders, dailyLogs, cacheMegabytes = DEFAULT_CACHE_MEGABYTES }: SessionsOptions,
  ) {
    const maxChars = Math.ceil((cacheMegabytes * 1e6) / BYTES_PER_CHAR);
    this.#sessions = new LRUCache({
      maxSize: maxChars,
      sizeCalculation: ({ log, cache, histories }) =>
        Math.min(maxChars, SESSION_CHARS + log.chars + cache.chars + histories.chars),
    });
    this.#dailyLogs = dailyLogs;
    this.#finders = finders;
    this.#store = store;
    this.#derived = derived;
  }

  /**
   * Runs `work` once everything that was asked of the thread before it is done, and again if its cache proves stale.
   */
  run<T>(thread: Identity, work: (session: Session) => Promise<T>): Promise<T> {
    return this.#queues.add(thread.life, async () => {
      for (;;) {
        const session = this.open(thread);
        try {
          return await work(session);
        } catch (error) {
          if (!session.watch.loss || error !== session.watch.loss) throw error;
        } finally {
          // The cache measures an entry only when it is set.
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

  /** Tells the index, and all else that is derived from messages, that a thread has more of them. */
  follow(growth: AppendEvent, log = this.open(growth.head).log): void {
    for (const one of this.#derived) one.follow(log, growth);
  }

  /** Lets go of the threads whose ids `isGone` picks. */
  forget(isGone: (id: string) => boolean): void {
    for (const [life, { log }] of [...this.#sessions]) if (isGone(log.id)) this.#sessions.delete(life);
    for (const one of this.#derived) one.forget(isGone);
  }

  /** Waits for the work that has been asked for so far. */
  drain(): Promise<void> {
    return this.#queues.drain();
  }

  /** The thread's session, with no wait for its queue. Outside that queue it may only be read from. */
  open(thread: Identity): Session {
    const kept = this.#sessions.get(thread.life);
    if (kept && !kept.watch.loss) return kept;
    const watch = watchFor(this.#store, thread);
    const log: Log = new Log(watch.store, thread, {
      onGrowth: (growth) => this.follow(growth, log),
      onNewTtl: (head) => this.#dailyLogs.followExpiry(head),
    });
    registerFinders(log, this.#finders);
    const sent: Session["sent"] = new LRUCache({ maxSize: MAX_SENT, sizeCalculation: () => 1 });
    const session = { log, cache: new ContextCache(), histories: new ResentHistories(), watch, sent };
    this.#sessions.set(thread.life, session);
    return session;
  }
}
