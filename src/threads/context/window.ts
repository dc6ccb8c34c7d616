import type { JsonObject } from "../../core/json.js";
import { sum } from "../../core/sum.js";
import { measure, sameValue } from "../../core/values.js";
import type { Ledger } from "../../digest/ledger.js";
import type { Destination } from "../../formats/repair/index.js";
import type { Checkpoint } from "../../request/checkpoint-record.js";
import { ENTRY_CHARS, type Entry, readEntry } from "../../request/entries.js";
import { EMPTY_MEMO } from "../../request/state.js";
import { meterFor } from "../../tokens/load-meter.js";
import type { Meter } from "../../tokens/meter.js";
import type { Log } from "../log/log.js";
import { codecOf, readingStored } from "../log/reading.js";
import type { MessageRecord } from "../log/records.js";
import { sendable } from "../writes/batch.js";
import { type Body, storedBody } from "../writes/body.js";

/** What a ledger weighs for each token of the room that it was made for. */
const LEDGER_CHARS_PER_TOKEN = 30;

/** What one compaction made. */
export interface Made {
  readonly checkpoint: Checkpoint;
  readonly ledger: Ledger;
}

/**
 * What this process has read of one thread: the latest checkpoint, and the messages that its context needs. Records
 * never change, and it is dropped if the store loses any. It only saves time: the context is the same without it.
 */
export class Window {
  readonly log: Log;
  memo = EMPTY_MEMO;
  ledger?: Made;
  #records = new Map<number, { readonly record: MessageRecord; readonly chars: number }>();
  #checkpoint?: { readonly number: number; readonly record: Checkpoint };
  #body?: { readonly number: number; readonly body: Body };
  #reading?: {
    readonly key: string;
    readonly entries: WeakMap<MessageRecord, { readonly message: JsonObject; readonly entry: Entry }>;
    readonly meter: Meter;
  };

  constructor(log: Log) {
    this.log = log;
  }

  get length(): number {
    return this.#records.size;
  }

  /** Roughly what it holds, in characters. */
  get chars(): number {
    const ledger = LEDGER_CHARS_PER_TOKEN * (this.ledger?.checkpoint.room ?? 0);
    const rest = (this.#checkpoint?.record.digest?.text.length ?? 0) + 2 * (this.#body?.body.text.length ?? 0);
    return Math.ceil(sum(this.#records.values(), ({ chars }) => ENTRY_CHARS + chars) + ledger + rest);
  }

  /** Reads the messages that it lacks, and lets go of all others. */
  async moveTo(seqs: readonly number[]): Promise<MessageRecord[]> {
    const known = this.#records;
    const missing = await this.log.read(
      "message",
      seqs.filter((seq) => !known.has(seq)),
    );
    for (const record of missing)
      known.set(record.seq, { record, chars: measure(record.message, "message", Number.POSITIVE_INFINITY) });
    const wanted = seqs.map((seq) => known.get(seq)).filter((held) => held !== undefined);
    if (known.size > wanted.length) this.#records = new Map(wanted.map((held) => [held.record.seq, held]));
    return wanted.map(({ record }) => record);
  }

  async checkpoint(number: number | undefined): Promise<Checkpoint | undefined> {
    if (number === undefined) return undefined;
    if (this.#checkpoint?.number !== number)
      this.#checkpoint = { number, record: await this.log.readOne("checkpoint", number) };
    return this.#checkpoint.record;
  }

  /** Takes a checkpoint that this process has just stored. */
  keepCheckpoint(number: number, record: Checkpoint): void {
    this.#checkpoint = { number, record };
  }

  async body(number: number | undefined): Promise<Body | undefined> {
    if (number === undefined) return undefined;
    if (this.#body?.number !== number)
      this.#body = { number, body: storedBody(await this.log.readOne("body", number)) };
    return this.#body.body;
  }

  /** Reads `records` for a destination, each only once. `spellings` stand in for their messages, by chain. */
  async read(
    records: readonly MessageRecord[],
    destination: Destination,
    spellings?: ReadonlyMap<string, JsonObject>,
  ): Promise<{ entries: Entry[]; meter: Meter }> {
    const key = JSON.stringify([destination.codec.format, destination.model, destination.rules]);
    if (this.#reading?.key !== key) {
      this.#reading = {
        key,
        entries: new WeakMap(),
        meter: await meterFor(destination.model, destination.codec.format),
      };
      // Both hold counts that were made for the last destination.
      this.memo = EMPTY_MEMO;
      this.ledger = undefined;
    }
    const { entries, meter } = this.#reading;
    const entryOf = (record: MessageRecord): Entry => {
      const message = spellings?.get(record.chain) ?? record.message;
      const known = entries.get(record);
      if (known && sameValue(known.message, message)) return known.entry;
      const codec = codecOf(record, destination.codec.format);
      const entry = readingStored(this.log, record, () =>
        readEntry(sendable(message, codec.format), codec, destination, record.seq, "message"),
      );
      entries.set(record, { message, entry });
      return entry;
    };
    return { entries: records.map(entryOf), meter };
  }
}
