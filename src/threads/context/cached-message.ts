import type { JsonObject } from "../../core/json.js";
import { measure, sameValue } from "../../core/values.js";
import type { Destination } from "../../formats/repair/index.js";
import { sendable } from "../../log/incoming.js";
import type { Log } from "../../log/log.js";
import { findCodec, readingStored } from "../../log/reading.js";
import type { MessageRecord } from "../../log/records.js";
import type { Checkpoint, StoredCut } from "../../request/checkpoint-record.js";
import { type Entry, readEntry } from "../../request/entries.js";

/** The memory that a message's parsed form, token counts and plan take, beyond its text, in characters. */
const OVERHEAD_CHARS = 1000;

/**
 * A message in this process's cache. Its large values (pieces) are stored separately, so it may hold none, some or all
 * of them.
 */
export class CachedMessage {
  /** The record as it is stored, with a placeholder for every piece. */
  readonly stored: MessageRecord;
  /** The `prompt` record that it was read from, if it is a system message that has been replaced. */
  readonly prompt: number | undefined;
  readonly record: MessageRecord;
  /** The indexes of the pieces that `record` lacks. */
  readonly missing: readonly number[];
  /** The checkpoint under which its pieces were found to be needed. */
  readonly loadedFor: Checkpoint | undefined;
  readonly chars: number;
  /** The stored result of clipping it on arrival: `null` if there is none, and absent until it has been looked up. */
  clip?: { readonly key: string; readonly cuts: readonly StoredCut[] } | null;
  #reading?: { readonly key: string; readonly message: JsonObject; readonly entry: Entry };

  constructor(
    stored: MessageRecord,
    prompt: number | undefined,
    loaded?: Pick<CachedMessage, "record" | "missing" | "loadedFor" | "clip">,
  ) {
    this.stored = stored;
    this.prompt = prompt;
    this.record = loaded?.record ?? stored;
    this.missing = loaded?.missing ?? [...(stored.pieces?.keys() ?? [])];
    this.loadedFor = loaded?.loadedFor;
    this.clip = loaded?.clip;
    this.chars = OVERHEAD_CHARS + measure(this.record.message, "message", Number.POSITIVE_INFINITY);
  }

  get seq(): number {
    return this.stored.seq;
  }

  /**
   * Parses the message for the destination that `key` names, and caches the result. `message` is the form in which the
   * caller resent it, if any.
   */
  toEntry(log: Log, destination: Destination, key: string, message = this.record.message): Entry {
    const known = this.#reading;
    if (known?.key === key && sameValue(known.message, message)) return known.entry;
    const codec = findCodec(this.record, destination.codec.format);
    const entry = readingStored(log, this.record, () =>
      readEntry(sendable(message, codec.format), codec, destination, this.seq, "message"),
    );
    this.#reading = { key, message, entry };
    return entry;
  }
}
