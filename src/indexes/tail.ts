import { renderMessage } from "../formats/render.js";
import { Branch, listSeqs } from "../log/branch.js";
import { listAllRuns } from "../log/copy.js";
import type { Log } from "../log/log.js";
import { readUndamaged } from "../log/read-text.js";
import type { Head, Run } from "../log/records.js";
import { nextTurn } from "../platform/event-loop.js";
import { MemoryIndex } from "../search/memory-index.js";
import {
  type IndexedMessage,
  indexMessage,
  type Posting,
  type PostingsQuery,
  seqOfPosting,
} from "../search/postings.js";
import type { Batch } from "./stored-index.js";

/** Messages that are indexed between two turns of the event loop. */
const MESSAGES_AT_ONCE = 64;

/** A batch is one write, and on SQLite it holds the event loop. It ends with the message that reaches either of these. */
const BATCH_POSTINGS = 50_000;
const BATCH_MESSAGES = 2048;

/** A message with this much text is too slow for each new process to index again, however few its terms. */
const LARGE_CHARS = 65_536;

/** What a posting takes in its message's list, and at most in a `MemoryIndex`. */
const LISTED_BYTES = 8;
const INVERTED_BYTES = 40;

/**
 * An in-memory index of the messages that the stored index does not cover yet: those after the seq `after`, on every
 * branch.
 */
export class Tail {
  readonly after: number;
  through: number;
  /** How many postings it has, over all terms. */
  size = 0;
  readonly #log: Log;
  readonly #messages: IndexedMessage[] = [];
  /** It has the first `#invertedCount` messages. A process that only appends never fills it. */
  readonly #inverted = new MemoryIndex();
  #invertedCount = 0;
  #lastLargeSeq = 0;

  constructor(log: Log, after: number) {
    this.#log = log;
    this.after = this.through = after;
  }

  /** Its approximate size in memory. */
  get bytes(): number {
    return LISTED_BYTES * this.size + INVERTED_BYTES * this.#inverted.size;
  }

  get hasLargeMessage(): boolean {
    return this.#lastLargeSeq > this.after;
  }

  /** Returns the tail for a stored index that ends at `after`, reusing the messages that this one has indexed. */
  from(after: number): Tail {
    if (after === this.after) return this;
    const rest = new Tail(this.#log, after);
    if (after > this.after) rest.#append(this.#messages, this.through);
    rest.#lastLargeSeq = this.#lastLargeSeq;
    return rest;
  }

  async find(head: Head, query: PostingsQuery): Promise<Posting[][]> {
    await this.#read(head, query.through, () => false);
    for (const message of this.#messages.slice(this.#invertedCount)) this.#inverted.add(message);
    this.#invertedCount = this.#messages.length;
    return this.#inverted.find(query);
  }

  /** Returns the oldest messages, as many as fit in one write. It reads none after the seq `through`. */
  async readBatch(head: Head, through: number): Promise<Batch> {
    await this.#read(head, through, () => this.size >= BATCH_POSTINGS || this.#messages.length >= BATCH_MESSAGES);
    const messages: IndexedMessage[] = [];
    let size = 0;
    for (const message of this.#messages) {
      if (size >= BATCH_POSTINGS || messages.length >= BATCH_MESSAGES)
        return { messages, through: seqOfPosting(message.posting) - 1 };
      messages.push(message);
      size += message.terms.length;
    }
    return { messages, through: this.through };
  }

  async #read(head: Head, through: number, isEnough: () => boolean): Promise<void> {
    // Only a copied thread has gaps in its seqs.
    const hasGaps = this.through < Math.min(through, head.copied?.through ?? 0);
    const runs: Run[] = hasGaps ? await listAllRuns(new Branch(this.#log, head)) : [[1, through]];
    while (this.through < through && !isEnough()) {
      const seqs = listSeqs(runs, this.through, MESSAGES_AT_ONCE).filter((seq) => seq <= through);
      const messages = await readUndamaged(this.#log, seqs, (message, { seq, pieces }) => {
        if (pieces && renderMessage(message).length >= LARGE_CHARS)
          this.#lastLargeSeq = Math.max(this.#lastLargeSeq, seq);
        return indexMessage(message);
      });
      this.#append(messages, seqs[MESSAGES_AT_ONCE - 1] ?? through);
      if (this.through < through) await nextTurn();
    }
  }

  /** A query and a flush may both have read the same messages. */
  #append(messages: readonly IndexedMessage[], through: number): void {
    for (const message of messages)
      if (seqOfPosting(message.posting) > this.through && message.terms.length > 0) {
        this.#messages.push(message);
        this.size += message.terms.length;
      }
    this.through = Math.max(this.through, through);
  }
}
