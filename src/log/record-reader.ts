import type * as z from "zod";
import { ThreadfoldError } from "../core/errors.js";
import { tryParseJson } from "../core/json.js";
import { quoted } from "../core/text.js";
import type { Store } from "../stores/store.js";
import { storeKey } from "../stores/store-key.js";
import { areCountsPlausible } from "./check-counts.js";
import { decodeStored } from "./encoding.js";
import { damagedHead, notFound, readHead } from "./heads.js";
import { type Head, type Identity, LANES, type Lane, type Numbered, type RecordOf } from "./records.js";

/** How many records are read in one call of the store. */
export const PAGE_SIZE = 256;

const SCHEMAS: { readonly [L in Lane]: z.ZodType<RecordOf<L>> } = LANES;

/** Reads one thread's records from its store, checks them against their schemas, and reports damage. */
export class RecordReader {
  readonly id: string;
  readonly #store: Store;
  readonly #life: string;
  /** The counts of the last head that was checked. */
  #counts: Head["counts"] = {};

  constructor(store: Store, { id, life }: Identity) {
    this.id = id;
    this.#store = store;
    this.#life = life;
  }

  /** Reads the head. Throws `not_found` if the thread is gone, even if a new thread has its id. */
  async head(): Promise<Head> {
    const head = await this.#readHead();
    // A copied thread has no records for the seqs that were left out of the copy.
    const trusted = { ...this.#counts, message: Math.max(this.#counts.message ?? 0, head.copied?.through ?? 0) };
    if (!(await areCountsPlausible(head.counts, trusted, (names) => this.texts(names)))) {
      // Records are also missing if the thread has just been deleted, and then this throws.
      await this.#readHead();
      throw damagedHead(this.id, new Error("it counts records that are not there"));
    }
    this.#counts = head.counts;
    return head;
  }

  /** Reads records as raw text, with `undefined` for one that is missing. */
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
  async *back<L extends "checkpoint" | "summary" | "recall">(
    lane: L,
    newest: number | undefined,
  ): AsyncGenerator<Numbered<RecordOf<L>>> {
    for (let number = newest; number !== undefined; ) {
      const record: RecordOf<L> & { readonly previous?: number } = await this.readOne(lane, number);
      yield { ...record, number };
      number = record.previous;
    }
  }

  /** Reads an optional record by name. */
  async named<T>(name: string, schema: z.ZodType<T>): Promise<T | undefined> {
    const [text] = await this.texts([name]);
    return text === undefined ? undefined : this.#parseNamed(name, text, schema);
  }

  /** Reads records by name. Throws `store_damaged` for one that is missing. */
  async allRequired<T>(names: readonly string[], schema: z.ZodType<T>): Promise<T[]> {
    const records: T[] = [];
    for (let from = 0; from < names.length; from += PAGE_SIZE) {
      const page = names.slice(from, from + PAGE_SIZE);
      const texts = await this.texts(page);
      // A concurrent erasure or deletion also empties records. Reading the head throws a different error in that case.
      if (!texts.every(Boolean)) await this.head();
      for (const [at, name] of page.entries()) records.push(this.#parseNamed(name, texts[at] ?? "", schema));
    }
    return records;
  }

  /** Records that are only a cache. One that is missing or unreadable is `undefined`. */
  async cached<T>(names: readonly string[], schema: z.ZodType<T>): Promise<(T | undefined)[]> {
    const texts = names.length > 0 ? await this.texts(names) : [];
    return texts.map((text) => schema.safeParse(tryParseJson(text ?? "")).data);
  }

  async required<T>(name: string, schema: z.ZodType<T>): Promise<T> {
    const [record] = await this.allRequired([name], schema);
    return record ?? this.#parseNamed(name, "", schema);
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

  async #readHead(): Promise<Head> {
    const head = await readHead(this.#store, this.id);
    if (head?.life !== this.#life) throw notFound(this.id);
    return head;
  }

  #parseNamed<T>(name: string, text: string, schema: z.ZodType<T>): T {
    try {
      return schema.parse(decodeStored(text));
    } catch (cause) {
      throw this.damagedRecord(name, cause);
    }
  }

  #parse<L extends Lane>(lane: L, number: number, text: string | undefined): RecordOf<L> {
    if (text === undefined) throw this.damaged(lane, number, "missing from the store");
    try {
      const record = SCHEMAS[lane].parse(decodeStored(text));
      if (lane === "message" && "seq" in record && record.seq !== number)
        throw new Error(`it says that it is #${record.seq}`);
      // A pointer that does not lead backwards would be followed for ever.
      const earlier = "earlier" in record ? record.earlier : "previous" in record ? record.previous : undefined;
      if (earlier !== undefined && earlier >= number) throw new Error(`it follows #${earlier}`);
      return record;
    } catch (cause) {
      throw this.damaged(lane, number, "damaged", cause);
    }
  }
}
