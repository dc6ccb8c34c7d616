import { LRUCache } from "lru-cache";
import { ThreadfoldError } from "../core/errors.js";
import { sum } from "../core/sum.js";
import { quoted } from "../core/text.js";
import { measure } from "../core/values.js";
import type { Store } from "../stores/store.js";
import { Draft, writeDraft } from "./draft.js";
import { pieceName, withValueAt } from "./pieces.js";
import { RecordReader } from "./record-reader.js";
import {
  countSeqs,
  ERASURES,
  type Erasures,
  type Head,
  type Identity,
  LANES,
  type MessageRecord,
  newestSeq,
  type Path,
  type RecordOf,
} from "./records.js";
import { retryOnConflict } from "./retry-on-conflict.js";

export { PAGE_SIZE } from "./record-reader.js";

const PIECES_AT_ONCE = 32;

/** About four seconds of tries, which allows for a store whose reads lag behind its writes. */
const MAX_CONFLICTS_AT_ONE_REVISION = 250;

/** A body as it is stored, with its large fields in their places. */
export type StoredBody = RecordOf<"body">;
export type BodyContent = Pick<StoredBody, "model" | "format" | "body">;

/** One write that added messages to a thread. */
export interface AppendEvent {
  /** The thread's head after it. */
  readonly head: Head;
  /** The thread's newest seq before it. */
  readonly after: number;
  /** The size of all that it stored. */
  readonly chars: number;
}

/** Is notified of a thread's writes. */
interface LogListener {
  onGrowth(growth: AppendEvent): void;
  onNewTtl(head: Head): Promise<void>;
}

/**
 * One thread in a store. It joins records that are stored in parts, caches those that every request reads, and commits
 * changes.
 */
export class Log extends RecordReader {
  readonly #store: Store;
  /**
   * Every walk along a branch reads these. It uses `maxSize`, because `max` would allocate the whole cache for each
   * thread.
   */
  readonly #runs = new LRUCache<number, RecordOf<"runs">>({ maxSize: 2000, sizeCalculation: () => 1 });
  /** Every request reads its body. A few are kept, for histories that take turns. */
  readonly #bodies = new LRUCache<number, { readonly body: StoredBody; readonly chars: number }>({ max: 4 });
  #erasures?: { readonly epoch: number; readonly record: Erasures };
  #conflicts = { revision: "", count: 0 };
  readonly #listener: LogListener | undefined;

  constructor(store: Store, thread: Identity, listener?: LogListener) {
    super(store, thread);
    this.#listener = listener;
    this.#store = store;
  }

  /** The approximate size of its caches, in characters. */
  get chars(): number {
    return sum(this.#bodies.values(), ({ chars }) => chars);
  }

  /** `records` with their large values in place of the placeholders: all of them, or those that are `wanted`. */
  async withPieces(
    records: readonly MessageRecord[],
    wanted = (_seq: number, _index: number) => true,
  ): Promise<MessageRecord[]> {
    const pieces = records.flatMap(({ seq, pieces = [] }, at) =>
      pieces.flatMap((keys, index) => (wanted(seq, index) ? [{ at, keys, name: pieceName(seq, index) }] : [])),
    );
    const whole = [...records];
    // A few at a time, because each may take megabytes and a call of the store has a deadline.
    for (let from = 0; from < pieces.length; from += PIECES_AT_ONCE) {
      const page = pieces.slice(from, from + PIECES_AT_ONCE);
      const values = await this.allRequired(
        page.map(({ name }) => name),
        LANES.field,
      );
      for (const [index, { at, keys }] of page.entries()) {
        const record = whole[at];
        if (record) whole[at] = { ...record, message: withValueAt(record.message, keys, values[index]?.value) };
      }
    }
    return whole;
  }

  /** The runs that a path holds itself, and then each record of earlier ones. */
  async *runsBack(path: Path): AsyncGenerator<RecordOf<"runs">> {
    yield path;
    let count = countSeqs(path.runs);
    for (let number = path.earlier; number !== undefined; ) {
      const record = this.#runs.get(number) ?? (await this.readOne("runs", number));
      count += countSeqs(record.runs);
      if (count > path.count) throw this.damaged("runs", number, "damaged");
      this.#runs.set(number, record);
      yield record;
      number = record.earlier;
    }
  }

  async body(number: number | undefined): Promise<StoredBody | undefined> {
    if (number === undefined) return undefined;
    const known = this.#bodies.get(number);
    if (known) return known.body;
    const record = await this.readOne("body", number);
    const { fields = [] } = record;
    const values = await this.read(
      "field",
      fields.map(({ field }) => field),
    );
    const body = {
      ...record,
      body: fields.reduce((rest, { keys }, at) => withValueAt(rest, keys, values[at]?.value), record.body),
    };
    this.#bodies.set(number, { body, chars: measure(body, "body", Number.POSITIVE_INFINITY) });
    return body;
  }

  /** `undefined` for a thread in which nothing has been erased. */
  async erasures({ epoch }: Head): Promise<Erasures | undefined> {
    if (epoch === 0) return undefined;
    if (this.#erasures?.epoch !== epoch) this.#erasures = { epoch, record: await this.required("erasures", ERASURES) };
    return this.#erasures.record;
  }

  /** Applies `change` to the newest head, and again whenever another writer comes first. Returns what it returned. */
  async commit<T>(change: (draft: Draft) => T | Promise<T>): Promise<T> {
    const { result } = await retryOnConflict(this.id, async () => {
      const head = await this.head();
      const draft = new Draft(head);
      const result = await change(draft);
      if (draft.isEmpty) return { result };
      const written = await writeDraft(this.#store, draft, head.revision);
      if (!written) return this.#noteConflict(head);
      if (newestSeq(written) > newestSeq(head))
        this.#listener?.onGrowth({ head: written, after: newestSeq(head), chars: draft.chars });
      if (written.settings.ttlSeconds !== head.settings.ttlSeconds) await this.#listener?.onNewTtl(written);
      return { result };
    });
    return result;
  }

  /** Another writer always leaves a new revision. If the head's never changes, trying for the whole minute is pointless. */
  #noteConflict({ revision }: Head): undefined {
    const count = revision === this.#conflicts.revision ? this.#conflicts.count + 1 : 1;
    this.#conflicts = { revision, count };
    if (count < MAX_CONFLICTS_AT_ONE_REVISION) return;
    throw new ThreadfoldError(
      "conflict",
      `The store keeps rejecting writes to the thread ${quoted(this.id)}, although the thread has not changed. Nothing was stored. Try again. If this persists, its head is damaged: restore it from a backup.`,
    );
  }
}
