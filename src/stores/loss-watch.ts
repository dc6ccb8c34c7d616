import { sha256 } from "../platform/crypto.js";
import type { Store } from "./store.js";

interface LossWatchOptions {
  /** Captures the series and the number from the name of each record to watch. Those records must never change. */
  readonly series: RegExp;
  /** False for the head of a later thread with the same id. A deletion is not a loss. */
  isOurs(head: string): boolean;
  /** A new epoch means that an erasure has overwritten records. Cached data is then stale, just as after a loss. */
  findEpoch(head: string): string | undefined;
  makeLoss(): Error;
}

interface SeenRecord {
  readonly name: string;
  readonly number: number;
  readonly hash: string;
}

const hashRecord = (text: string): string => sha256(text, "base64");

/**
 * Detects that a store has lost writes to one thread, as after a failover or a restored backup. The head alone cannot
 * show this, because later writes reuse the lost record numbers. But a store loses its newest writes first. So if the
 * newest record that we have seen in a series is unchanged, all the earlier ones are too.
 */
export class LossWatch {
  /** A wrapper of the store, to be used for this thread only. After a loss, its `readHead` throws. */
  readonly store: Store;
  #loss: Error | undefined;
  #head: string | undefined;
  #epoch: string | undefined;
  readonly #series: RegExp;
  readonly #newestSeen = new Map<string, SeenRecord>();

  constructor(store: Store, { series, isOurs, findEpoch, makeLoss }: LossWatchOptions) {
    this.#series = series;
    this.store = {
      ...store,
      readHead: async (thread) => {
        const head = await store.readHead(thread);
        // An unchanged head needs no check, so this costs no extra read while this process is the only writer.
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

  /** Iterates backwards because numbers mostly rise, so few texts need to be hashed. */
  #see(names: readonly string[], texts: readonly (string | undefined)[]): void {
    for (let at = names.length - 1; at >= 0; at--) {
      const [name = "", text] = [names[at], texts[at]];
      const [, series, digits] = this.#series.exec(name) ?? [];
      const number = Number(digits);
      if (series && text !== undefined && number > (this.#newestSeen.get(series)?.number ?? 0))
        this.#newestSeen.set(series, { name, number, hash: hashRecord(text) });
    }
  }

  async #isIntact(store: Store, thread: string): Promise<boolean> {
    const seen = [...this.#newestSeen.values()];
    if (seen.length === 0) return true;
    const texts = await store.readRecords(
      thread,
      seen.map(({ name }) => name),
    );
    return seen.every(({ hash }, at) => hash === hashRecord(texts[at] ?? ""));
  }
}
