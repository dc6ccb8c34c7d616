import { setImmediate } from "node:timers/promises";
import { hasCode } from "../core/errors.js";
import { sameValue } from "../core/values.js";
import type { Thread } from "../threads/index.js";
import type { CallMessage } from "./messages.js";

/** One change to a call's thread. */
export interface Unsent {
  /** The version that it was made on. */
  readonly version: number;
  /** The seq of the last message to keep, if any are to be abandoned. */
  readonly keep?: number;
  readonly messages: readonly CallMessage[];
  /** The seq of the last message after it. */
  readonly tip: number;
  readonly usage?: object;
  readonly at: number;
}

export function apply(
  thread: Thread<unknown>,
  { version: ifVersion, keep, messages, usage, at }: Unsent,
): Promise<unknown> {
  return keep === undefined
    ? thread.append(messages, { format: "openai-chat", ifVersion, usage, at })
    : thread.rewind(keep, { append: messages, ifVersion });
}

/** Writes changes to a stored thread in order, behind the call. One that fails waits for the next try, with all after it. */
export class Outbox {
  readonly #thread: Thread<unknown>;
  readonly #waiting: Unsent[] = [];
  #sending: Promise<void> | undefined;

  constructor(thread: Thread<unknown>) {
    this.#thread = thread;
  }

  add(change: Unsent): void {
    this.#waiting.push(change);
    // A failure shows in `flush`, if it still stands by then.
    this.#send().catch(() => {});
  }

  /** Resolves once all that was added is stored. */
  async flush(): Promise<void> {
    await this.#sending?.catch(() => {});
    await this.#send();
  }

  #send(): Promise<void> {
    this.#sending ??= this.#sendAll();
    return this.#sending;
  }

  async #sendAll(): Promise<void> {
    try {
      // SQLite writes on this thread, so whatever the turn is doing goes first.
      await setImmediate();
      for (let change = this.#waiting[0]; change; change = this.#waiting[0]) {
        await this.#store(change);
        this.#waiting.shift();
      }
    } finally {
      this.#sending = undefined;
    }
  }

  async #store(change: Unsent): Promise<void> {
    try {
      await apply(this.#thread, change);
    } catch (error) {
      // A write that was never answered may have been stored, and then it is in its own way.
      if (!hasCode(error, "conflict") || !(await this.#isStored(change))) throw error;
    }
  }

  async #isStored({ tip, messages }: Unsent): Promise<boolean> {
    const [last] = await this.#thread.messages({ order: "desc", limit: 1 });
    return last?.seq === tip && (messages.length === 0 || sameValue(last.message, messages.at(-1)));
  }
}
