import { setTimeout } from "node:timers/promises";
import { LRUCache } from "lru-cache";
import type * as z from "zod";
import { ThreadfoldError } from "../../core/errors.js";
import { quoted } from "../../core/text.js";
import type { Store } from "../../stores/store.js";
import { storeKey } from "../../stores/store-key.js";
import { Draft } from "./draft.js";
import { decode } from "./encoding.js";
import { notFound, readHead, writeDraft } from "./heads.js";
import { type Head, LANES, type Lane, type RecordOf } from "./records.js";

/** Records in one call of the store. */
export const PAGE_SIZE = 256;

/** A writer that keeps losing waits up to this long between tries, and gives up after about a minute. */
const MAX_BACKOFF_MS = 30;
const MAX_TRIES = 4000;

const SCHEMAS: { readonly [L in Lane]: z.ZodType<RecordOf<L>> } = LANES;

/** Runs `attempt` until it gives a result. It gives none when another writer came first. */
export async function retryOnConflict<T>(id: string, attempt: () => Promise<T | undefined>): Promise<T> {
  for (let tries = 0; tries < MAX_TRIES; tries++) {
    const result = await attempt();
    if (result !== undefined) return result;
    if (tries > 0) await setTimeout(Math.random() * Math.min(2 ** tries, MAX_BACKOFF_MS));
  }
  throw new ThreadfoldError(
    "conflict",
    `Other writers kept changing the thread ${quoted(id)}. Nothing was stored. Try again.`,
  );
}

/** Reads and writes the records of one thread. */
export class Log {
  readonly id: string;
  readonly #life: string;
  readonly #store: Store;
  /** Every walk along the live messages reads these. With `max`, each thread would allocate all of it at once. */
  readonly #rewinds = new LRUCache<number, RecordOf<"rewind">>({ maxSize: 10_000, sizeCalculation: () => 1 });

  constructor(store: Store, { id, life }: Pick<Head, "id" | "life">) {
    this.id = id;
    this.#life = life;
    this.#store = store;
  }

  /** Throws `not_found` once the thread has gone, even if another has its id. */
  async head(): Promise<Head> {
    const head = await readHead(this.#store, this.id);
    if (head?.life !== this.#life) throw notFound(this.id);
    return head;
  }

  /** Texts that need not be there. */
  texts(names: readonly string[]): Promise<(string | undefined)[]> {
    return this.#store.readRecords(
      storeKey(this.id),
      names.map((name) => `${this.#life}/${name}`),
    );
  }

  /** Throws `store_damaged` for a record that is missing or unreadable. */
  async read<L extends Lane>(lane: L, numbers: readonly number[]): Promise<RecordOf<L>[]> {
    const records: RecordOf<L>[] = [];
    for (let from = 0; from < numbers.length; from += PAGE_SIZE) {
      const page = numbers.slice(from, from + PAGE_SIZE);
      const texts = await this.texts(page.map((number) => `${lane}/${number}`));
      if (texts.includes(undefined)) await this.head();
      for (const [at, number] of page.entries()) records.push(this.#parse(lane, number, texts[at]));
    }
    return records;
  }

  async readOne<L extends Lane>(lane: L, number: number): Promise<RecordOf<L>> {
    const [record] = await this.read(lane, [number]);
    return record ?? this.#parse(lane, number, undefined);
  }

  /** The record `newest` and each one that it follows, newest first. */
  async *back<L extends "checkpoint" | "summary">(
    lane: L,
    newest: number | undefined,
  ): AsyncGenerator<RecordOf<L> & { readonly number: number }> {
    for (let number = newest; number !== undefined; ) {
      const record: RecordOf<L> & { readonly previous?: number } = await this.readOne(lane, number);
      yield { ...record, number };
      number = record.previous;
    }
  }

  /** A record outside the lanes, which need not be there. */
  async named<T>(name: string, schema: z.ZodType<T>): Promise<T | undefined> {
    const [text] = await this.texts([name]);
    try {
      return text === undefined ? undefined : schema.parse(decode(text));
    } catch (cause) {
      throw this.damagedRecord(name, cause);
    }
  }

  async rewind(number: number): Promise<RecordOf<"rewind">> {
    const record = this.#rewinds.get(number) ?? (await this.readOne("rewind", number));
    this.#rewinds.set(number, record);
    return record;
  }

  /** Applies `change` to the newest head, and again whenever another writer comes first. Gives the head after it. */
  commit(change: (draft: Draft) => Promise<void> | void): Promise<Head> {
    return retryOnConflict(this.id, async () => {
      const head = await this.head();
      const draft = new Draft(head);
      await change(draft);
      return draft.isEmpty ? head : writeDraft(this.#store, draft, head.revision);
    });
  }

  damaged(lane: Lane, number: number, fault: string, cause?: unknown): ThreadfoldError {
    const remedy =
      lane === "message"
        ? `Restore it from a backup, or rewind the thread to before seq ${number}.`
        : "Restore it from a backup.";
    return new ThreadfoldError(
      "store_damaged",
      `The ${lane} #${number} of the thread ${quoted(this.id)} is ${fault}. ${remedy}`,
      { cause },
    );
  }

  damagedRecord(name: string, cause?: unknown): ThreadfoldError {
    const message = `The record ${quoted(name)} of the thread ${quoted(this.id)} is damaged. Restore it from a backup.`;
    return new ThreadfoldError("store_damaged", message, { cause });
  }

  #parse<L extends Lane>(lane: L, number: number, text: string | undefined): RecordOf<L> {
    if (text === undefined) throw this.damaged(lane, number, "missing from the store");
    try {
      const record = SCHEMAS[lane].parse(decode(text));
      if (lane === "message" && "seq" in record && record.seq !== number)
        throw new Error(`it says that it is #${record.seq}`);
      // A pointer that does not lead backwards would be followed for ever.
      const earlier = "before" in record ? record.before : "previous" in record ? record.previous : undefined;
      if (earlier !== undefined && earlier >= number) throw new Error(`it follows #${earlier}`);
      return record;
    } catch (cause) {
      throw this.damaged(lane, number, "damaged", cause);
    }
  }
}
