import type { Identity } from "../log/records.js";
import { keepAlive, makeSharedController } from "../platform/background.js";

interface Task {
  readonly thread: Identity;
  readonly controller: AbortController;
  readonly done: Promise<unknown>;
}

/** The work of one `Memory` that waits on a summarizer or a workspace. It runs beside the threads' other calls. */
export class Tasks {
  readonly #running = new Set<Task>();
  #isClosed = false;

  get size(): number {
    return this.#running.size;
  }

  has({ life }: Identity): boolean {
    return [...this.#running].some(({ thread }) => thread.life === life);
  }

  /** Runs `work` after the thread's earlier tasks. */
  run<T>(thread: Identity, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const controller = makeSharedController();
    if (this.#isClosed) controller.abort(new Error("the memory was closed"));
    const result = this.#settled(({ life }) => life === thread.life).then(() => work(controller.signal));
    const leave = (): boolean => this.#running.delete(task);
    const task = { thread, controller, done: result.then(leave, leave) };
    this.#running.add(task);
    return keepAlive(result);
  }

  async idle(thread: Identity): Promise<void> {
    while (this.has(thread)) await this.#settled(({ life }) => life === thread.life);
  }

  abort(isGone: (id: string) => boolean, reason = "the thread was deleted"): void {
    for (const { thread, controller } of this.#running) if (isGone(thread.id)) controller.abort(new Error(reason));
  }

  /** Aborts every task, now and to come. */
  async close(): Promise<void> {
    this.#isClosed = true;
    this.abort(() => true, "the memory was closed");
    await this.#settled(() => true);
  }

  #settled(isWanted: (thread: Identity) => boolean): Promise<unknown> {
    return Promise.all([...this.#running].filter(({ thread }) => isWanted(thread)).map(({ done }) => done));
  }
}
