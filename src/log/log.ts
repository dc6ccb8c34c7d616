import { LRUCache } from "lru-cache";
import type * as z from "zod";
import { ThreadfoldError } from "../core/errors.js";
import { tryParseJson } from "../core/json.js";
import { sum } from "../core/sum.js";
import { quoted } from "../core/text.js";
import { measure } from "../core/values.js";
import { sleep } from "../platform/event-loop.js";
import type { Store } from "../stores/store.js";
import { storeKey } from "../stores/store-key.js";
import { Draft, writeDraft } from "./draft.js";
import { decode } from "./encoding.js";
import { notFound, readHead } from "./heads.js";
import { pieceName, withValueAt } from "./pieces.js";
import {
  ERASURES,
  type Erasures,
  type Head,
  LANES,
  type Lane,
  type MessageRecord,
  type Numbered,
  newestSeq,
  type RecordOf,
} from "./records.js";

/** Records in one call of the store. */
export const PAGE_SIZE = 256;
const PIECES_AT_ONCE = 32;

/** A writer that keeps losing waits up to this long between tries, and gives up after about a minute. */
const MAX_BACKOFF_MS = 30;
const MAX_TRIES = 4000;

const SCHEMAS: { readonly [L in Lane]: z.ZodType<RecordOf<L>> } = LANES;

/** Runs `attempt` until it returns a result. It returns none when another writer came first. */
export async function retryOnConflict<T>(id: string, attempt: () => Promise<T | undefined>): Promise<T> {
  for (let tries = 0; tries < MAX_TRIES; tries++) {
    const result = await attempt();
    if (result !== undefined) return result;
    if (tries > 0) await sleep(Math.random() * Math.min(2 ** tries, MAX_BACKOFF_MS));
  }
  throw new ThreadfoldError(
    "conflict",
    `Other writers kept changing the thread ${quoted(id)}. Nothing was stored. Try again.`,
  );
}

/** A body as it is stored, with its large fields in their places. */
export type StoredBody = RecordOf<"body">;
export type BodyContent = Pick<StoredBody, "model" | "format" | "body">;

/** One write that added messages to a thread. */
export interface Growth {
  /** The thread's head after it. */
  readonly head: Head;
  /** The thread's newest seq before it. */
  readonly after: number;
  /** The size of all that it stored. */
  readonly chars: number;
}

/** Those who must hear of a thread's writes. */
export interface LogListener {
  onGrowth(growth: Growth): void;
  onNewTtl(head: Head): Promise<void>;
}

/** Reads and writes the records of one thread. */
export class Log {
  readonly id: string;
  readonly #life: string;
  readonly #store: Store;
  /** Every walk along a branch reads these. With `max`, each thread would allocate all of it at once. */
  readonly #runs = new LRUCache<number, RecordOf<"runs">>({ maxSize: 2000, sizeCalculation: () => 1 });
  /** Every request reads its body. A few are kept, for histories that take turns. */
  readonly #bodies = new LRUCache<number, { readonly body: StoredBody; readonly chars: number }>({ max: 4 });
  #erasures?: { readonly epoch: number; readonly record: Erasures };

  readonly #listener: LogListener | undefined;

  constructor(store: Store, { id, life }: Pick<Head, "id" | "life">, listener?: LogListener) {
    this.#listener = listener;
    this.id = id;
    this.#life = life;
    this.#store = store;
  }

  /** Roughly what it holds, in characters. */
  get chars(): number {
    return sum(this.#bodies.values(), ({ chars }) => chars);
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

  /** A record outside the lanes, which need not be there. */
  async named<T>(name: string, schema: z.ZodType<T>): Promise<T | undefined> {
    const [text] = await this.texts([name]);
    return text === undefined ? undefined : this.#parseNamed(name, text, schema);
  }

  /** Records outside the lanes. Throws `store_damaged` for one that is missing. */
  async allRequired<T>(names: readonly string[], schema: z.ZodType<T>): Promise<T[]> {
    const records: T[] = [];
    for (let from = 0; from < names.length; from += PAGE_SIZE) {
      const page = names.slice(from, from + PAGE_SIZE);
      const texts = await this.texts(page);
      // A piece is blank if an erasure has just taken it, which the head will show.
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
  async *runsBack(path: RecordOf<"runs">): AsyncGenerator<RecordOf<"runs">> {
    yield path;
    for (let number = path.earlier; number !== undefined; ) {
      const record = this.#runs.get(number) ?? (await this.readOne("runs", number));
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
      if (written && newestSeq(written) > newestSeq(head))
        this.#listener?.onGrowth({ head: written, after: newestSeq(head), chars: draft.chars });
      if (written && written.settings.ttlSeconds !== head.settings.ttlSeconds) await this.#listener?.onNewTtl(written);
      return written && { result };
    });
    return result;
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

  #parseNamed<T>(name: string, text: string, schema: z.ZodType<T>): T {
    try {
      return schema.parse(decode(text));
    } catch (cause) {
      throw this.damagedRecord(name, cause);
    }
  }

  #parse<L extends Lane>(lane: L, number: number, text: string | undefined): RecordOf<L> {
    if (text === undefined) throw this.damaged(lane, number, "missing from the store");
    try {
      const record = SCHEMAS[lane].parse(decode(text));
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
