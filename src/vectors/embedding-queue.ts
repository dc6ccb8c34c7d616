import { hasCode } from "../core/errors.js";
import type { Identity } from "../log/records.js";
import { keepAlive, makeSharedController } from "../platform/background.js";
import { nextTurn, unref } from "../platform/event-loop.js";
import { BackOff } from "./back-off.js";

export interface Job {
  readonly thread: Identity;
  /** What is stored for the messages after this one is to be checked again. */
  readonly recheckAfter: number;
}

interface Queued extends Job {
  /** Called once the job has been tried. */
  readonly waiters: readonly (() => void)[];
}

interface Running {
  readonly thread: Identity;
  readonly controller: AbortController;
  readonly done: Promise<void>;
}

const THREADS_AT_ONCE = 4;
const FIRST_PAUSE_MS = 1000;

/** In a long outage, threads beyond this limit are embedded when they are next used. */
const MAX_QUEUED = 10_000;

/** Runs the background work of a memory's threads, a few at a time, and pauses after a failure. */
export class EmbeddingQueue {
  readonly #work: (job: Job, signal: AbortSignal) => Promise<void>;
  readonly #onFailure: (thread: string, error: unknown) => void;
  readonly #queued = new Map<string, Queued>();
  readonly #running = new Map<string, Running>();
  readonly #pause = new BackOff(FIRST_PAUSE_MS);
  #timer: NodeJS.Timeout | undefined;
  #isAboutToStart = false;
  #isClosed = false;

  constructor(
    work: (job: Job, signal: AbortSignal) => Promise<void>,
    onFailure: (thread: string, error: unknown) => void,
  ) {
    this.#work = work;
    this.#onFailure = onFailure;
  }

  add({ id, life }: Identity, recheckAfter = Number.POSITIVE_INFINITY): void {
    if (this.#queued.size < MAX_QUEUED) this.#enqueue({ thread: { id, life }, recheckAfter, waiters: [] });
  }

  /** Resolves when the thread has been tried once more, even during a pause. */
  addAndWait({ id, life }: Identity): Promise<void> {
    return new Promise((resolve) =>
      this.#enqueue({ thread: { id, life }, recheckAfter: Number.POSITIVE_INFINITY, waiters: [resolve] }),
    );
  }

  /** Aborts what is in flight for the threads that `isStale` picks. Those that still exist start again. */
  restart(isStale: (id: string) => boolean): void {
    for (const { thread, controller } of this.#running.values()) if (isStale(thread.id)) controller.abort();
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    clearTimeout(this.#timer);
    for (const { waiters } of this.#queued.values()) for (const resolve of waiters) resolve();
    this.#queued.clear();
    this.restart(() => true);
    await Promise.all([...this.#running.values()].map(({ done }) => done));
  }

  #enqueue({ thread, recheckAfter, waiters }: Queued): void {
    if (this.#isClosed) {
      for (const resolve of waiters) resolve();
      return;
    }
    const known = this.#queued.get(thread.life);
    this.#queued.set(thread.life, {
      thread,
      recheckAfter: Math.min(recheckAfter, known?.recheckAfter ?? recheckAfter),
      waiters: [...(known?.waiters ?? []), ...waiters],
    });
    if (this.#isAboutToStart) return;
    this.#isAboutToStart = true;
    // The write that asked for this returns first.
    const started = nextTurn().then(() => {
      this.#isAboutToStart = false;
      this.#start();
    });
    void keepAlive(started);
  }

  #start(): void {
    const pauseMs = this.#pause.remainingMs;
    for (const [life, job] of this.#queued) {
      if (this.#running.size >= THREADS_AT_ONCE) break;
      if (this.#running.has(life) || (pauseMs > 0 && job.waiters.length === 0)) continue;
      this.#queued.delete(life);
      const controller = makeSharedController();
      const done = this.#run(job, controller.signal).then(() => {
        this.#running.delete(life);
        this.#start();
      });
      this.#running.set(life, { thread: job.thread, controller, done: keepAlive(done) });
    }
    clearTimeout(this.#timer);
    if (pauseMs > 0 && this.#queued.size > 0) this.#timer = unref(setTimeout(() => this.#start(), pauseMs));
  }

  async #run(job: Queued, signal: AbortSignal): Promise<void> {
    try {
      await this.#work(job, signal);
      this.#pause.reset();
    } catch (error) {
      if (signal.aborted) return this.#enqueue(job);
      if (!hasCode(error, "not_found")) this.#onFailure(job.thread.id, error);
      if (hasCode(error, "embedding_failed") || hasCode(error, "store_unavailable")) {
        this.#pause.fail();
        this.#enqueue({ ...job, waiters: [] });
      }
    }
    for (const resolve of job.waiters) resolve();
  }
}
