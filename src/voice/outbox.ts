import { ThreadfoldError } from "../core/errors.js";
import { quoted } from "../core/text.js";
import { Branch, type Draft, type Log } from "../log/index.js";
import { keepAlive } from "../platform/background.js";
import { nextTurn } from "../platform/event-loop.js";
import type { Thread } from "../threads/index.js";
import { accessThread } from "../threads/internal.js";
import type { Change } from "./edits.js";
import { countStoredChanges, writeHolding } from "./holder.js";
import { copyBranch, type LocalCopy } from "./local-copy.js";
import { type MessageIds, writeChange } from "./write-change.js";

/** Returns a value that changes whenever a message is added, abandoned or erased. */
const readRevision = ({ version, epoch }: Branch["head"]): string => `${version} ${epoch}`;

/** What the stored thread is like once a change is in it. */
interface Written {
  readonly ids: MessageIds;
  readonly mark: string;
}

interface Holding {
  readonly thread: Thread<unknown>;
  readonly holder: string;
  /** The thread as it was taken over. */
  readonly branch: Branch;
  readonly ids: MessageIds;
}

/**
 * Writes changes to a stored thread in order, in the background. A change that fails waits for the next try, with all
 * later changes.
 */
export class Outbox {
  readonly #thread: Thread<unknown>;
  readonly #holder: string;
  readonly #ids: Map<number, number>;
  readonly #waiting: Change[] = [];
  #storedCount = 0;
  /** The result of the last try at the first waiting change, which may have been stored without an acknowledgement. */
  #tried: Written | undefined;
  #mark: string;
  #isCopyStale = false;
  #onReload?: (copy: LocalCopy) => void;
  /** The round that is in the thread's queue and has not begun. */
  #next: Promise<void> | undefined;
  #last: Promise<unknown> = Promise.resolve();

  constructor({ thread, holder, branch, ids }: Holding) {
    this.#thread = thread;
    this.#holder = holder;
    this.#ids = new Map(ids);
    this.#mark = readRevision(branch.head);
  }

  /**
   * `listener` gets a new copy of the call, with every change in it, after someone else has changed the stored thread.
   */
  onReload(listener: (copy: LocalCopy) => void): void {
    this.#onReload = listener;
  }

  add(change: Change): void {
    this.#waiting.push(change);
    // A failure shows in `flush`, if it still stands by then.
    void this.#queueRound();
  }

  /** Resolves once all that was added is stored. */
  async flush(): Promise<void> {
    await keepAlive(this.#last);
    if (this.#waiting.length > 0) await this.#queueRound();
  }

  /**
   * It joins the thread's queue at once, so an erasure, a takeover or a `close` that follows in this process comes
   * after it.
   */
  #queueRound(): Promise<void> {
    if (this.#next) return this.#next;
    const leave = (): void => {
      if (this.#next === round) this.#next = undefined;
    };
    const round = accessThread(this.#thread).hold(async (log) => {
      // SQLite writes on this thread, so whatever the turn is doing goes first.
      await nextTurn();
      leave();
      await this.#sendWaiting(log);
    });
    this.#next = round;
    this.#last = round.catch(leave);
    return round;
  }

  async #sendWaiting(log: Log): Promise<void> {
    let branch: Branch | undefined;
    for (const change of [...this.#waiting]) {
      branch = await log.commit((draft) => this.#write(log, draft, change));
      for (const [seq, id] of this.#tried?.ids ?? []) this.#ids.set(seq, id);
      this.#mark = readRevision(branch.head);
      this.#storedCount++;
      this.#waiting.shift();
    }
    // All is stored by now, and a reload that fails is tried again after the next change.
    if (branch && this.#isCopyStale) await this.#reload(branch).catch(() => {});
  }

  async #write(log: Log, draft: Draft, change: Change): Promise<Branch> {
    const isStored = (await countStoredChanges(log, this.#holder)) > this.#storedCount;
    this.#isCopyStale ||= readRevision(draft.head) !== (isStored ? this.#tried?.mark : this.#mark);
    const branch = new Branch(log, draft.head);
    if (isStored) return branch;
    if (branch.place.path.promptLength === 0)
      throw new ThreadfoldError(
        "conflict",
        `The thread ${quoted(log.id)} was emptied or replaced during its call, so the last changes were not stored. Start the call again.`,
      );
    if (change.kind === "edit" && change.usage)
      draft.add("usage", { at: change.at, seq: draft.tip, usage: change.usage });
    const ids = await writeChange(branch, draft, change, this.#ids);
    writeHolding(draft, { holder: this.#holder, changes: this.#storedCount + 1 });
    this.#tried = { ids, mark: readRevision(draft.head) };
    return new Branch(log, draft.head);
  }

  async #reload(branch: Branch): Promise<void> {
    const copy = await copyBranch(branch, this.#ids);
    for (const change of this.#waiting) copy.apply(change);
    this.#isCopyStale = false;
    this.#onReload?.(copy);
  }
}
