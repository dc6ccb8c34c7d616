import type { JsonObject } from "../core/json.js";
import type { Addition, Change, Edit } from "./edits.js";
import type { LocalCopy } from "./local-copy.js";
import type { CallMessage } from "./messages.js";
import type { Outbox } from "./outbox.js";
import { findLastCalls, listPendingCalls, makeClosingResult } from "./pending-calls.js";

/** Makes each change to a call in its local copy at once, and in its stored thread through the outbox. */
export class CallEditor {
  readonly #outbox: Outbox | undefined;
  #copy: LocalCopy;
  #lastId: number;

  /** `lastId` is the highest id that a message of `copy` may have. */
  constructor(copy: LocalCopy, lastId: number, outbox: Outbox | undefined) {
    this.#copy = copy;
    this.#lastId = lastId;
    this.#outbox = outbox;
    outbox?.onReload((reloaded) => {
      this.#copy = reloaded;
    });
  }

  /** The copy is replaced after the stored thread has been changed from outside the call. */
  get copy(): LocalCopy {
    return this.#copy;
  }

  makeAddition(message: CallMessage): Addition {
    return { kind: "add", id: ++this.#lastId, message };
  }

  /** Results go right after their calls, even if a message from outside has come since. */
  makeResults(results: readonly CallMessage[]): Addition[] {
    let after = this.#copy.said[findLastCalls(this.#copy.messages).to - 1]?.id;
    return results.map((result) => {
      const addition = { ...this.makeAddition(result), after };
      after = addition.id;
      return addition;
    });
  }

  /** A result for each call that is pending. */
  makeClosings(): Addition[] {
    return this.makeResults(listPendingCalls(this.#copy.messages).map(makeClosingResult));
  }

  edit(edits: readonly Edit[], usage?: JsonObject): void {
    if (edits.length > 0) this.change({ kind: "edit", edits, usage, at: Date.now() });
  }

  change(change: Change): void {
    this.#copy.apply(change);
    this.#outbox?.add(change);
  }

  async flush(): Promise<void> {
    await this.#outbox?.flush();
  }
}
