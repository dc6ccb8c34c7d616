import type * as z from "zod";
import { sum } from "../../core/sum.js";
import type { Store } from "../../stores/store.js";
import { storeKey } from "../../stores/store-key.js";
import { areCountsPlausible } from "../check-counts.js";
import { decodeStored } from "../encoding.js";
import { listNumbers } from "../numbers.js";
import type { OldHead } from "./format-1.js";

/** Format 1 kept images inside their messages, and a read has a deadline. So a page is sized by the one before it. */
const PAGE_CHARS = 8 * 2 ** 20;
const FIRST_PAGE_SIZE = 16;
const MAX_PAGE_SIZE = 256;

function tryParse<T>(schema: z.ZodType<T>, text = ""): T | undefined {
  try {
    return schema.parse(decodeStored(text));
  } catch {
    return undefined;
  }
}

/** Reads the lanes of a thread of format 1. A damaged record is passed over, so that it fails only what needs it. */
export class OldLog {
  readonly head: OldHead;
  readonly #store: Store;

  constructor(store: Store, head: OldHead) {
    this.head = head;
    this.#store = store;
  }

  /** Whether the store has records for the counts that are far above those in `trusted`. */
  hasRecordsFor(counts: OldHead["counts"], trusted: OldHead["counts"] = {}): Promise<boolean> {
    return areCountsPlausible(counts, trusted, (names) => this.#read(names));
  }

  #read(names: readonly string[]): Promise<(string | undefined)[]> {
    const { id, life } = this.head;
    return this.#store.readRecords(
      storeKey(id),
      names.map((name) => `${life}/${name}`),
    );
  }

  async *texts(lane: string, numbers: readonly number[]): AsyncGenerator<[number, string | undefined]> {
    for (let from = 0, size = FIRST_PAGE_SIZE; from < numbers.length; ) {
      const page = numbers.slice(from, from + size);
      const texts = await this.#read(page.map((number) => `${lane}/${number}`));
      for (const [at, number] of page.entries()) yield [number, texts[at]];
      from += size;
      size = Math.min(MAX_PAGE_SIZE, Math.ceil((size * PAGE_CHARS) / sum(texts, (text) => text?.length || 1)));
    }
  }

  /** Yields `undefined` for a record that is missing or damaged. */
  async *read<T>(
    lane: string,
    numbers: readonly number[],
    schema: z.ZodType<T>,
  ): AsyncGenerator<[number, T | undefined]> {
    for await (const [number, text] of this.texts(lane, numbers)) yield [number, tryParse(schema, text)];
  }

  /** The readable records of a lane, by number. */
  async readAll<T>(lane: string, schema: z.ZodType<T>): Promise<Map<number, T>> {
    const records = new Map<number, T>();
    for await (const [number, record] of this.read(lane, listNumbers(1, this.head.counts[lane] ?? 0), schema))
      if (record !== undefined) records.set(number, record);
    return records;
  }
}
