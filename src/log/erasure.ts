// An erasure overwrites records in place, all in one write, and raises the epoch so that every process drops its caches.
import { eraseText } from "../core/erase-text.js";
import { ignoreDamage } from "../core/errors.js";
import { objectOf } from "../core/json.js";
import { sameValue } from "../core/values.js";
import { type AgentCompaction, eraseAgentSummary } from "./agent-compactions.js";
import { hashField, listFieldsAndItems } from "./bodies.js";
import { Branch } from "./branch.js";
import { readDigest, type StoredDigest } from "./digests.js";
import { Draft } from "./draft.js";
import { encode } from "./encoding.js";
import { eraseCheckpoint, eraseSummary } from "./erase-derived.js";
import { eraseInContent } from "./erase-in-json.js";
import type { Erasable } from "./erase-messages.js";
import { RecordScan } from "./erase-scan.js";
import { TreeErasure } from "./erase-tree.js";
import { listLedgerNames } from "./ledgers.js";
import type { Log } from "./log.js";
import { valueAt } from "./pieces.js";
import type { CheckpointRecord, Erasures, Head, Lane, RecordOf, Settings, SummaryRecord } from "./records.js";

/**
 * Collects everything that one erasure must overwrite. Other writers are not blocked meanwhile, so it catches up with
 * them before it is stored.
 */
export class Erasure {
  /** The epoch that it was begun in. After another erasure it must be begun again. */
  readonly epoch: number;
  readonly #log: Log;
  readonly #text: string | undefined;
  readonly #changes: Draft;
  readonly #scan: RecordScan;
  readonly #tree: TreeErasure;
  /** The numbers of the summaries that it removes. */
  readonly #summaries = new Set<number>();
  readonly #agentSummaries = new Set<number>();
  /** The last seq of each summary that it removes, or that an earlier erasure did. */
  readonly #summaryEnds = new Set<number>();
  /** The numbers of the digests that it removes. */
  readonly #digests = new Set<number>();
  /** The last digest that was read, which is probably the base of the next. */
  #lastDigest: StoredDigest | undefined;
  /** The numbers of the `field` records that it changes. */
  readonly #fields = new Set<number>();
  readonly #recognisedFields: Erasures["fields"] = {};

  constructor(log: Log, head: Head, target: Erasable) {
    this.epoch = head.epoch;
    this.#log = log;
    this.#text = target.text;
    this.#changes = new Draft(head);
    this.#scan = new RecordScan(log);
    this.#tree = new TreeErasure(log, this.#changes, target);
  }

  get messageCount(): number {
    return this.#tree.changed.size;
  }

  get summaryCount(): number {
    return this.#summaries.size + this.#agentSummaries.size;
  }

  /** The names of the records that it could not read. */
  get damaged(): readonly string[] {
    return this.#scan.damaged;
  }

  /**
   * Whether a turn or a summary in the daily log must lose all of its content. The answer is the same when the erasure
   * is run again, because the log may have been out of reach the first time.
   */
  takesLogEntry(from: number, to: number, isSummary: boolean): boolean {
    return isSummary ? this.#summaryEnds.has(to) || this.#tree.followsChange(to) : this.#tree.isNamedIn(from, to);
  }

  /** Reads the records that have been added since it last looked. */
  async catchUp(head: Head): Promise<void> {
    const [scan, text, current] = [this.#scan, this.#text, new Branch(this.#log, head)];
    await scan.visitNew(head, "message", (record) => this.#tree.eraseMessage(current, record));
    await scan.visitNew(head, "prompt", (record, number) => this.#tree.erasePrompt(record, number));
    await scan.visitNew(head, "summary", (record, number) => this.#eraseSummary(record, number));
    await scan.visitNew(head, "digest", (record, number) => this.#checkDigest(record, number));
    for (const name of scan.damaged) if (name.startsWith("digest/")) this.#eraseDigest(Number(name.split("/")[1]));
    await scan.visitNew(head, "checkpoint", (record, number) => this.#eraseCheckpoint(record, number));
    await scan.visitNew(head, "agentCompaction", (record, number) => this.#eraseAgentSummary(record, number));
    if (text === undefined) return;
    await scan.visitNew(head, "snapshot", (record, number) => this.#eraseSnapshot(record, number, text));
    await scan.visitNew(head, "field", (record, number) => this.#eraseField(record, number, text));
    await scan.visitNew(head, "body", (record, number) => this.#eraseBody(record, number, text));
    await this.#eraseInDamaged(text);
  }

  /** Adds it to `draft`, which must be at the head that it has caught up with. Returns false if it found nothing. */
  async addTo(draft: Draft): Promise<boolean> {
    const { head } = draft;
    const settings = this.#eraseSettings(head.settings);
    if (this.#changes.records.size === 0 && settings === head.settings) return false;
    for (const [name, text] of this.#changes.records) draft.records.set(name, text);
    const [known, { paths, prompts }] = [await this.#log.erasures(head), this.#tree.recognised];
    const erasures: Erasures = {
      paths: { ...known?.paths, ...paths },
      prompts: { ...known?.prompts, ...prompts },
      fields: { ...known?.fields, ...this.#recognisedFields },
    };
    draft.records.set("erasures", encode(erasures));
    draft.set({ settings, epoch: this.epoch + 1, summarizing: undefined });
    if (this.#tree.followsChange(draft.tip)) draft.setPlace({ usage: undefined });
    return true;
  }

  #overwrite<L extends Lane>(lane: L, number: number, record: RecordOf<L>): void {
    this.#changes.records.set(`${lane}/${number}`, encode(record));
  }

  #holdsText(value: string | undefined): boolean {
    return this.#text !== undefined && eraseText(value, this.#text) !== value;
  }

  #eraseSummary(record: SummaryRecord, number: number): void {
    const { to, text, previous = 0, erased } = record;
    if (!erased && !this.#tree.followsChange(to) && !this.#summaries.has(previous) && !this.#holdsText(text)) return;
    this.#summaryEnds.add(to);
    if (erased) return;
    this.#summaries.add(number);
    this.#overwrite("summary", number, eraseSummary(record));
  }

  #eraseAgentSummary(record: AgentCompaction, number: number): void {
    const { seq, summary } = record;
    if (summary === undefined || (!this.#tree.followsChange(seq) && !this.#holdsText(summary))) return;
    this.#agentSummaries.add(number);
    this.#overwrite("agentCompaction", number, eraseAgentSummary(record));
  }

  /** A digest is erased if its base is erased, or if it is damaged and so cannot be searched. */
  async #checkDigest({ through, bases, packed }: RecordOf<"digest">, number: number): Promise<void> {
    if (!packed) return;
    const isTouched = this.#tree.followsChange(through) || bases.some((base) => this.#digests.has(base));
    const chain = [...bases, number];
    const digest = isTouched ? undefined : await readDigest(this.#log, chain, this.#lastDigest).catch(ignoreDamage);
    if (digest && !this.#holdsText(digest.text)) this.#lastDigest = digest;
    else this.#eraseDigest(number);
  }

  #eraseDigest(number: number): void {
    this.#digests.add(number);
    this.#overwrite("digest", number, { through: 0, bases: [] });
  }

  #eraseCheckpoint(record: CheckpointRecord, number: number): void {
    const losesDigest = record.storedDigest?.chain.some((one) => this.#digests.has(one));
    if (!losesDigest && !this.#tree.followsChange(record.through) && !this.#holdsText(record.digest?.text)) return;
    for (const name of listLedgerNames({ ...record, number })) this.#changes.records.set(name, "");
    this.#overwrite(
      "checkpoint",
      number,
      eraseCheckpoint(record, (seq) => this.#tree.changed.has(seq)),
    );
  }

  #eraseSettings(settings: Settings): Settings {
    const text = this.#text;
    const metadata = settings.metadata && text !== undefined ? eraseText(settings.metadata, text) : settings.metadata;
    return metadata === settings.metadata ? settings : { ...settings, metadata };
  }

  #eraseSnapshot(record: RecordOf<"snapshot">, number: number, text: string): void {
    const metadata = record.metadata && eraseText(record.metadata, text);
    const settings = this.#eraseSettings(record.settings);
    if (metadata !== record.metadata || settings !== record.settings)
      this.#overwrite("snapshot", number, { ...record, metadata, settings });
  }

  #eraseField(record: RecordOf<"field">, number: number, text: string): void {
    const value = eraseInContent(record.value, text);
    if (value === record.value) return;
    this.#overwrite("field", number, { value });
    this.#fields.add(number);
  }

  async #eraseBody(record: RecordOf<"body">, number: number, text: string): Promise<void> {
    const body = objectOf(eraseInContent(record.body, text));
    if (body !== record.body) this.#overwrite("body", number, { ...record, body });
    else if (!record.fields?.some(({ field }) => this.#fields.has(field))) return;
    const before = (await this.#log.body(number))?.body ?? {};
    const after = eraseInContent(before, text);
    for (const keys of listFieldsAndItems(before))
      if (!sameValue(valueAt(before, keys), valueAt(after, keys)))
        this.#recognisedFields[hashField(this.#changes.head.salt, before, keys)] = number;
  }

  /** A record that cannot be parsed is searched as it stands, for the text and for its spelling in JSON. */
  async #eraseInDamaged(text: string): Promise<void> {
    for (const name of this.damaged.filter((one) => !this.#changes.records.has(one))) {
      const [stored = ""] = await this.#log.texts([name]);
      const erased = eraseText(eraseText(stored, text), JSON.stringify(text).slice(1, -1));
      if (erased !== stored) this.#changes.records.set(name, erased);
    }
  }
}
