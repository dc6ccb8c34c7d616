import type { Store } from "../../stores/store.js";
import { storeKey } from "../../stores/store-key.js";
import type { Draft } from "../draft.js";
import { pieceName } from "../pieces.js";
import type { OldThread } from "./format-1.js";

/** A store takes this much in a fraction of a second, and most threads have less, so they need only one write. */
const BATCH_CHARS = 8 * 2 ** 20;

/**
 * Stores the large values of messages ahead of the write that migrates their thread, which could not hold a gigabyte of
 * images. Format 1 reads no record of these names, and every process writes the same text to each. So the head keeps its
 * revision, and no other writer has to start again.
 */
export class EarlyPieces {
  readonly #store: Store;
  readonly #thread: OldThread;
  readonly #draft: Draft;
  readonly #batch = new Map<string, string>();
  #chars = 0;

  constructor(store: Store, thread: OldThread, draft: Draft) {
    this.#store = store;
    this.#thread = thread;
    this.#draft = draft;
  }

  /** Takes those of the draft's message `seq`. Returns false if another process has written to the thread. */
  async add(seq: number): Promise<boolean> {
    for (let index = 0; ; index++) {
      const name = pieceName(seq, index);
      const text = this.#draft.records.get(name);
      if (text === undefined) return this.#chars < BATCH_CHARS || this.#writeBatch();
      this.#batch.set(name, text);
      this.#chars += text.length;
    }
  }

  async #writeBatch(): Promise<boolean> {
    const { id, life, revision, project, order, expiresAt } = this.#thread.head;
    const records = new Map([...this.#batch].map(([name, text]) => [`${life}/${name}`, text]));
    const names = [...this.#batch.keys()];
    this.#batch.clear();
    this.#chars = 0;
    const unchanged = { revision, head: this.#thread.text, project: storeKey(project), order, expiresAt };
    // A user's own store may answer false because its row did not change. Then these stay in the last write.
    if (!(await this.#store.write(storeKey(id), { ...unchanged, expected: revision, records })))
      return (await this.#store.readHead(storeKey(id))) === this.#thread.text;
    for (const name of names) this.#draft.records.delete(name);
    return true;
  }
}
