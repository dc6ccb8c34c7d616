import type { Message } from "../core/message.js";
import { SeqLine } from "../search/seq-line.js";
import { type Log, PAGE_SIZE, type StoredBody } from "./log.js";
import { toMessage } from "./reading.js";
import {
  type CheckpointRecord,
  type Head,
  type MessageRecord,
  type Numbered,
  type Place,
  type Run,
  type Settings,
  type SummaryRecord,
  tipAt,
} from "./records.js";

/** The messages whose seqs are over `after`, up to and including `through`. */
export interface Range {
  readonly after?: number;
  readonly through?: number;
}

interface PageOptions extends Range {
  /** Default `"asc"`. */
  readonly order?: "asc" | "desc";
  /** How many messages to skip without reading them. */
  readonly skip?: number;
  /** The size of the first page. Each later one is twice as large, up to the store's page. */
  readonly firstPage?: number;
}

/** The first `limit` seqs of `runs` that are over `after`. */
export function listSeqs(runs: readonly Run[], after: number, limit: number): number[] {
  const seqs: number[] = [];
  for (const [from, to] of runs)
    for (let seq = Math.max(from, after + 1); seq <= to && seqs.length < limit; seq++) seqs.push(seq);
  return seqs;
}

/** Reads the messages from a thread's first to the place that `head` is at, and what was decided about them. */
export class Branch {
  readonly log: Log;
  readonly head: Head;

  constructor(log: Log, head: Head) {
    this.log = log;
    this.head = head;
  }

  get place(): Place {
    return this.head.place;
  }

  /** The seq of its last message, or 0. */
  get tip(): number {
    return tipAt(this.place);
  }

  get count(): number {
    return this.place.path.count;
  }

  /** Another branch of the thread, or this one as it would be with other decisions or settings. */
  at(place: Place, settings: Settings = this.head.settings): Branch {
    return new Branch(this.log, { ...this.head, place, settings });
  }

  /** Its runs of seqs within `range`, newest first. */
  async *runsBack({ after = 0, through = this.tip }: Range = {}): AsyncGenerator<Run> {
    for await (const { runs } of this.log.runsBack(this.place.path))
      for (const [from, to] of runs.toReversed()) {
        if (from <= through && to > after && through > after) yield [Math.max(from, after + 1), Math.min(to, through)];
        if (from <= after + 1) return;
      }
  }

  async runs(range?: Range): Promise<Run[]> {
    const runs: Run[] = [];
    for await (const run of this.runsBack(range)) runs.push(run);
    return runs.reverse();
  }

  /** The first `limit` of its seqs within `range`. */
  async seqs(range?: Range, limit = Number.POSITIVE_INFINITY): Promise<number[]> {
    return listSeqs(await this.runs(range), 0, limit);
  }

  async has(seq: number): Promise<boolean> {
    return (await this.runs({ after: seq - 1, through: seq })).length > 0;
  }

  /** Returns a function from the seq of one of its messages to its index. Any other seq has -1. */
  async indexFinder(): Promise<(seq: number) => number> {
    const line = new SeqLine(await this.runs());
    return (seq) => line.positionOf(seq);
  }

  /** Messages with placeholders for their large values. An opening system message is as this branch has it. */
  async readWithoutPieces(seqs: readonly number[]): Promise<MessageRecord[]> {
    const records = await this.log.read("message", seqs);
    for (const [seq, number] of Object.entries(this.place.prompts ?? {})) {
      const at = seqs.indexOf(Number(seq));
      const first = records[at];
      if (first)
        records[at] = { ...first, pieces: undefined, erased: undefined, ...(await this.log.readOne("prompt", number)) };
    }
    return records;
  }

  async read(seqs: readonly number[]): Promise<MessageRecord[]> {
    return this.log.withPieces(await this.readWithoutPieces(seqs));
  }

  /** Its first `limit` messages, and by default all of them. */
  async records(limit?: number): Promise<MessageRecord[]> {
    return this.read(await this.seqs({}, limit));
  }

  /** Reads its messages in pages, only as far as the caller goes. */
  async *pages(options: PageOptions = {}): AsyncGenerator<MessageRecord[]> {
    const isBack = options.order === "desc";
    let { skip = 0, firstPage: size = PAGE_SIZE } = options;
    let page: number[] = [];
    for await (const [from, to] of isBack ? this.runsBack(options) : await this.runs(options)) {
      const length = to - from + 1;
      for (let at = skip; at < length; at++) {
        if (page.push(isBack ? to - at : from + at) < Math.min(size, PAGE_SIZE)) continue;
        yield this.read(page);
        [page, size] = [[], size * 2];
      }
      skip = Math.max(0, skip - length);
    }
    if (page.length > 0) yield this.read(page);
  }

  async *recordsBack(through?: number): AsyncGenerator<MessageRecord> {
    for await (const page of this.pages({ through, order: "desc", firstPage: 2 })) yield* page;
  }

  async *messagesBack(through?: number): AsyncGenerator<Message> {
    for await (const record of this.recordsBack(through)) yield this.toMessage(record);
  }

  async *messages(range?: Range): AsyncGenerator<Message> {
    for await (const page of this.pages(range)) for (const record of page) yield this.toMessage(record);
  }

  /** The neutral reading of a message as it was appended, with nothing repaired. */
  toMessage(record: MessageRecord): Message {
    return toMessage(record, this.log);
  }

  body(): Promise<StoredBody | undefined> {
    return this.log.body(this.place.body);
  }

  /** The compactions that led to its context, newest first. */
  checkpointsBack(): AsyncGenerator<Numbered<CheckpointRecord>> {
    return this.log.back("checkpoint", this.place.checkpoint);
  }

  /** Its summaries, newest first. Each covers more than the one after it. */
  async *summariesBack(): AsyncGenerator<Numbered<SummaryRecord>> {
    for await (const summary of this.log.back("summary", this.place.summary)) if (!summary.erased) yield summary;
  }

  /** The newest summary that covers nothing after `seq`. */
  async summary(seq = this.tip): Promise<Numbered<SummaryRecord> | undefined> {
    for await (const summary of this.summariesBack()) if (summary.to <= seq) return summary;
    return undefined;
  }
}

export const currentBranch = async (log: Log): Promise<Branch> => new Branch(log, await log.head());
