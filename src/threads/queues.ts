import { hasCode } from "../core/errors.js";
import { keepAlive } from "../platform/background.js";

/** Runs the work for each key in the order in which it was asked for. */
export class Queues {
  readonly #last = new Map<string | symbol, Promise<unknown>>();

  add<T>(key: string | symbol, work: () => Promise<T>): Promise<T> {
    // Work that was queued behind an outage fails with it, so that timeouts do not add up and no message overtakes a
    // lost one.
    const unlessOutage = (error: unknown) => (hasCode(error, "store_unavailable") ? Promise.reject(error) : work());
    const result = this.#last.get(key)?.then(work, unlessOutage) ?? work();
    const leave = (): void => void (this.#last.get(key) === result && this.#last.delete(key));
    this.#last.set(key, result);
    result.then(leave, leave);
    return keepAlive(result);
  }

  async drain(): Promise<void> {
    await Promise.allSettled(this.#last.values());
  }
}
