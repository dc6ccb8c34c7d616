import { sha256 } from "../platform/crypto.js";
import type { Store } from "./store.js";

interface Watched {
  /** Captures the series and the number from the name of each record to watch. Those records must never change. */
  readonly series: RegExp;
  /** False for the head of a later thread with the same id. A deletion is not a loss. */
  isOurs(head: string): boolean;
  /** When this changes, records have been overwritten on purpose, which counts as a loss too. */
  findEpoch(head: string): string | undefined;
  makeLoss(): Error;
}

interface Witness {
  readonly name: string;
  readonly number: number;
  readonly hash: string;
}

const hashOf = (text: string): string => sha256(text, "base64");

/**
 * Notices when a store no longer holds what was seen of one thread, as after a failover or a restored backup. The lost
 * numbers are then used again, so the head alone cannot show it. But a store loses its newest writes first: if the newest
 * record that was seen in a series is unchanged, so are those before it.
 */
export class LossWatch {
  /** The store, for that thread alone. Once there is a `loss`, `readHead` throws it. */
  readonly store: Store;
  #loss: Error | undefined;
  #head: string | undefined;
  #epoch: string | undefined;
  readonly #series: RegExp;
  readonly #witnesses = new Map<string, Witness>();

  constructor(store: Store, { series, isOurs, findEpoch, makeLoss }: Watched) {
    this.#series = series;
    this.store = {
      ...store,
      readHead: async (thread) => {
        const head = await store.readHead(thread);
        // While this process is the only writer, it costs no read.
        if (head !== undefined && head !== this.#head && isOurs(head)) {
          this.#epoch ??= findEpoch(head);
          if (findEpoch(head) !== this.#epoch || !(await this.#isIntact(store, thread))) this.#loss ??= makeLoss();
        }
        if (this.#loss) throw this.#loss;
        this.#head = head;
        return head;
      },
      readRecords: async (thread, names) => {
        const texts = await store.readRecords(thread, names);
        this.#see(names, texts);
        return texts;
      },
      write: async (thread, write) => {
        if (!(await store.write(thread, write))) return false;
        this.#head = write.head;
        this.#see([...write.records.keys()], [...write.records.values()]);
        return true;
      },
    };
  }

  get loss(): Error | undefined {
    return this.#loss;
  }

  /** It goes backwards because numbers mostly rise, so that few texts are hashed. */
  #see(names: readonly string[], texts: readonly (string | undefined)[]): void {
    for (let at = names.length - 1; at >= 0; at--) {
      const [name = "", text] = [names[at], texts[at]];
      const [, series, digits] = this.#series.exec(name) ?? [];
      const number = Number(digits);
      if (series && text !== undefined && number > (this.#witnesses.get(series)?.number ?? 0))
        this.#witnesses.set(series, { name, number, hash: hashOf(text) });
    }
  }

  async #isIntact(store: Store, thread: string): Promise<boolean> {
    const witnesses = [...this.#witnesses.values()];
    if (witnesses.length === 0) return true;
    const texts = await store.readRecords(
      thread,
      witnesses.map(({ name }) => name),
    );
    return witnesses.every(({ hash }, at) => hash === hashOf(texts[at] ?? ""));
  }
}
