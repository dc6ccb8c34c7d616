// An erasure overwrites records in place, all in one write. A message keeps its seq and the hash of its path, so a client
// that resends it is led to the erased form. What was derived from it is taken out, and is made again when it is needed.
import { setImmediate } from "node:timers/promises";
import { eraseText } from "../core/erase-text.js";
import { parseHandle } from "../core/handles.js";
import { type JsonObject, objectOf } from "../core/json.js";
import { sameValue } from "../core/values.js";
import type { StoredCut } from "../request/checkpoint-record.js";
import { writeMessage } from "./add-messages.js";
import { hashField } from "./bodies.js";
import { Branch } from "./branch.js";
import { copiedBranch } from "./copy.js";
import { Draft } from "./draft.js";
import { encode } from "./encoding.js";
import { eraseInContent } from "./erase-data.js";
import { countOutlined, type Erasable, eraseContent, eraseOutlines } from "./erase-messages.js";
import { ledgerName } from "./ledgers.js";
import { type Log, PAGE_SIZE } from "./log.js";
import { hashText, identityText, isSystemMessage } from "./path-hash.js";
import {
  type CheckpointRecord,
  type Erasures,
  type Head,
  type Lane,
  type MessageRecord,
  newestSeq,
  type RecordOf,
  type Settings,
} from "./records.js";

interface Node {
  readonly parent: number;
  readonly hash: string;
  readonly isPrompt: boolean;
  /** The newest erased message on the path that it ends, or 0. */
  readonly lastErased: number;
}

/** All that one erasure must overwrite. It is gathered beside other writers, and catches up with them before it is stored. */
export class Erasure {
  /** The epoch that it was begun in. After another erasure it must be begun again. */
  readonly epoch: number;
  /** The messages that it changes, as they will be. */
  readonly messages = new Map<number, JsonObject>();
  summaryCount = 0;
  readonly #log: Log;
  readonly #target: Erasable;
  readonly #changes: Draft;
  readonly #recognised: Erasures = { paths: {}, prompts: {}, fields: {} };
  readonly #nodes = new Map<number, Node>();
  readonly #fields = new Set<number>();
  #read: Head["counts"] = {};

  constructor(log: Log, head: Head, target: Erasable) {
    this.epoch = head.epoch;
    this.#log = log;
    this.#target = target;
    this.#changes = new Draft(head);
  }

  /** The newest erased message on the path that ends at `seq`, or 0. */
  lastErased(seq: number): number {
    return this.#nodes.get(seq)?.lastErased ?? 0;
  }

  /** Reads the records that have been added since it last looked. */
  async catchUp(head: Head): Promise<void> {
    const branch = new Branch(this.#log, head);
    for await (const [, record] of this.#newRecords(head, "message")) await this.#eraseMessage(branch, record);
    for await (const [number, record] of this.#newRecords(head, "prompt")) this.#erasePrompt(number, record);
    for await (const [number, record] of this.#newRecords(head, "summary")) this.#eraseSummary(number, record);
    for await (const [number, record] of this.#newRecords(head, "checkpoint")) this.#eraseCheckpoint(number, record);
    const { text } = this.#target;
    if (text !== undefined) await this.#eraseBesideMessages(head, text);
    this.#read = head.counts;
  }

  /** Adds it to `draft`, which must be at the head that it has caught up with. It adds nothing if nothing was found. */
  async addTo(draft: Draft): Promise<void> {
    const { head } = draft;
    const settings = this.#eraseSettings(head.settings);
    if (this.#changes.records.size === 0 && settings === head.settings) return;
    for (const [name, text] of this.#changes.records) draft.records.set(name, text);
    const [known, added] = [await this.#log.erasures(head), this.#recognised];
    const erasures = {
      paths: { ...known?.paths, ...added.paths },
      prompts: { ...known?.prompts, ...added.prompts },
      fields: { ...known?.fields, ...added.fields },
    };
    draft.records.set("erasures", encode(erasures));
    draft.set({ settings, epoch: this.epoch + 1, summarizing: undefined });
    draft.setPlace({ usage: undefined });
  }

  async *#newRecords<L extends Lane>(head: Head, lane: L): AsyncGenerator<[number, RecordOf<L>]> {
    const after = this.#read[lane] ?? 0;
    const numbers =
      lane === "message"
        ? await listSeqs(new Branch(this.#log, head), after)
        : countFrom(after + 1, head.counts[lane] ?? 0);
    for (let from = 0; from < numbers.length; from += PAGE_SIZE) {
      const page = numbers.slice(from, from + PAGE_SIZE);
      for (const [at, record] of (await this.#log.read(lane, page)).entries()) yield [page[at] ?? 0, record];
      await setImmediate();
    }
  }

  #overwrite<L extends Lane>(lane: L, number: number, record: RecordOf<L>): void {
    this.#changes.records.set(`${lane}/${number}`, encode(record));
  }

  #holdsText(value: unknown): boolean {
    const { text } = this.#target;
    return text !== undefined && eraseText(value, text) !== value;
  }

  /** The same path can be stored twice, and then both copies are the message that was named. */
  #isNamed(seq: number, hash?: string): boolean {
    const target = this.#target;
    return target.text !== undefined || target.messages.some((one) => one.seq === seq || one.hash === hash);
  }

  async #eraseMessage(current: Branch, stored: MessageRecord): Promise<void> {
    const { seq, parent, hash } = stored;
    const before = this.#nodes.get(parent);
    const isPrompt = (before?.isPrompt ?? true) && isSystemMessage(stored.message);
    const node = { parent, hash, isPrompt, lastErased: before?.lastErased ?? 0 };
    this.#nodes.set(seq, node);
    const isNamed = this.#isNamed(seq, isPrompt ? undefined : hash);
    const outlined = this.#pathBack(seq, countOutlined(stored.metadata));
    if (!isNamed && !outlined.some((one) => this.messages.has(one))) return;

    const [record = stored] = await this.#log.withPieces([stored]);
    let { message, metadata } = isNamed ? eraseContent(record, this.#target) : record;
    if (message !== record.message) {
      this.messages.set(seq, message);
      // No digest or summary is written from the system prompt.
      if (!isPrompt) node.lastErased = seq;
      const { salt } = current.head;
      const erasedPath = hashText(salt, (before?.hash ?? "") + identityText({ ...record, message }));
      if (isPrompt) this.#recognised.prompts[hashText(salt, identityText(record))] = ["message", seq];
      else if (!this.#recognised.paths[erasedPath] || (await current.has(seq)))
        this.#recognised.paths[erasedPath] = hash;
      if (stored.pieces) this.#changes.records.set(`clip/${seq}`, "");
    }
    if (metadata && (outlined.some((one) => this.messages.has(one)) || this.#holdsText(metadata.threadfold))) {
      const old = await this.#log.withPieces(await this.#log.read("message", outlined));
      const fresh = old.map((one) => this.messages.get(one.seq) ?? one.message);
      metadata = eraseOutlines(
        metadata,
        old.map((one) => one.message),
        fresh,
        this.#target.text,
      );
    }
    const erased = message === record.message ? record.erased : this.epoch + 1;
    if (message !== record.message || !sameValue(metadata, record.metadata))
      writeMessage(this.#changes, { ...record, erased, metadata, message });
  }

  /** The last `count` seqs of the path that ends at `seq`. */
  #pathBack(seq: number, count: number): number[] {
    const seqs: number[] = [];
    for (let at = seq; at > 0 && seqs.length < count; at = this.#nodes.get(at)?.parent ?? 0) seqs.push(at);
    return seqs.reverse();
  }

  #erasePrompt(number: number, record: RecordOf<"prompt">): void {
    if (!this.#isNamed(record.seq)) return;
    const { message, metadata } = eraseContent(record, this.#target);
    if (message === record.message && metadata === record.metadata) return;
    this.messages.set(record.seq, this.messages.get(record.seq) ?? message);
    this.#recognised.prompts[hashText(this.#changes.head.salt, identityText(record))] = ["prompt", number];
    this.#overwrite("prompt", number, { ...record, erased: this.epoch + 1, metadata, message });
  }

  /** A model may have put it in other words, so all of the text goes. */
  #eraseSummary(number: number, record: RecordOf<"summary">): void {
    if (record.erased || !(this.lastErased(record.to) > 0 || this.#holdsText(record.text))) return;
    this.#overwrite("summary", number, { ...record, text: "", stretches: undefined, erased: true });
    this.summaryCount++;
  }

  /** A digest holds words and scraps of lines, which no search could find. What was folded stays folded. */
  #eraseCheckpoint(number: number, record: CheckpointRecord): void {
    const { through, digest, slots, erased } = record;
    if (this.lastErased(through) === 0 && !this.#holdsText([digest?.text, slots])) return;
    const isErased = ({ handle, form }: StoredCut): boolean =>
      form !== undefined && (this.messages.has(parseHandle(handle)?.from ?? 0) || this.#holdsText(form));
    this.#changes.records.set(ledgerName({ ...record, number }), "");
    this.#overwrite("checkpoint", number, {
      ...record,
      digest: undefined,
      erased: digest ? { digestChars: digest.text.length } : erased,
      slots: slots.map((slot) => ({ ...slot, cuts: slot.cuts?.filter((cut) => !isErased(cut)) })),
    });
  }

  #eraseSettings(settings: Settings): Settings {
    const { text } = this.#target;
    const metadata = settings.metadata && text !== undefined ? eraseText(settings.metadata, text) : settings.metadata;
    return metadata === settings.metadata ? settings : { ...settings, metadata };
  }

  async #eraseBesideMessages(head: Head, text: string): Promise<void> {
    for await (const [number, record] of this.#newRecords(head, "snapshot")) {
      const [metadata, settings] = [
        record.metadata && eraseText(record.metadata, text),
        this.#eraseSettings(record.settings),
      ];
      if (metadata !== record.metadata || settings !== record.settings)
        this.#overwrite("snapshot", number, { ...record, metadata, settings });
    }
    for await (const [number, record] of this.#newRecords(head, "field")) {
      const value = eraseInContent(record.value, text);
      if (value === record.value) continue;
      this.#overwrite("field", number, { value });
      this.#fields.add(number);
    }
    for await (const [number, record] of this.#newRecords(head, "body")) {
      const body = objectOf(eraseInContent(record.body, text));
      if (body !== record.body) this.#overwrite("body", number, { ...record, body });
      else if (!record.fields?.some(({ field }) => this.#fields.has(field))) continue;
      for (const [key, value] of Object.entries((await this.#log.body(number))?.body ?? {})) {
        const field = { [key]: value };
        if (eraseInContent(field, text) !== field) this.#recognised.fields[hashField(head.salt, key, value)] = number;
      }
    }
  }
}

const countFrom = (first: number, last: number): number[] =>
  Array.from({ length: last - first + 1 }, (_, at) => first + at);

/** The seqs over `after` of every branch. */
async function listSeqs(current: Branch, after: number): Promise<number[]> {
  const copied = await copiedBranch(current);
  const first = Math.max(after, current.head.copied?.through ?? 0) + 1;
  return [
    ...((await copied?.seqs({ after, through: current.head.copied?.through })) ?? []),
    ...countFrom(first, newestSeq(current.head)),
  ];
}
