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

  #writeBatch(): Promise<boolean> {
    const { id, life, revision, project, order, expiresAt } = this.#thread.head;
    const records = new Map([...this.#batch].map(([name, text]) => [`${life}/${name}`, text]));
    for (const name of this.#batch.keys()) this.#draft.records.delete(name);
    this.#batch.clear();
    this.#chars = 0;
    const unchanged = { revision, head: this.#thread.text, project: storeKey(project), order, expiresAt };
    return this.#store.write(storeKey(id), { ...unchanged, expected: revision, records });
  }
}
