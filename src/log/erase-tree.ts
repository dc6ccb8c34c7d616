// A message keeps its seq and the hash of its path, so a client that resends it is led to the erased form.
import { eraseText } from "../core/erase-text.js";
import type { JsonObject } from "../core/json.js";
import { sameValue } from "../core/values.js";
import { writeMessage } from "./add-messages.js";
import type { Branch } from "./branch.js";
import type { Draft } from "./draft.js";
import { encode } from "./encoding.js";
import { findQuotingAnswers } from "./erase-derived.js";
import { countOutlined, type Erasable, eraseContent, eraseOutlines } from "./erase-messages.js";
import type { Log } from "./log.js";
import { hashText, identityText, isSystemMessage } from "./path-hash.js";
import { readingStored, toMessage } from "./reading.js";
import type { Erasures, MessageRecord, RecordOf } from "./records.js";

interface Node {
  readonly parent: number;
  readonly hash: string;
  /** Whether it is an opening system message. */
  readonly isPrompt: boolean;
  /** Whether a message has changed on the path that it ends. No digest or summary is written from the system prompt. */
  readonly followsChange: boolean;
}

type Content = Pick<MessageRecord, "message" | "metadata">;

/** The part of an erasure that overwrites messages. It must be given them in the order of their seqs. */
export class TreeErasure {
  /** The seqs of the messages in which it has changed anything. */
  readonly changed = new Set<number>();
  readonly recognised: Pick<Erasures, "paths" | "prompts"> = { paths: {}, prompts: {} };
  readonly #log: Log;
  readonly #draft: Draft;
  readonly #target: Erasable;
  /** The same path can be stored twice, and then both copies are the message that was named. */
  readonly #namedHashes: ReadonlySet<string>;
  readonly #namedSeqs: Set<number>;
  /** Messages that were erased by handle, in this run or an earlier one. The recall tool's answers may quote them. */
  readonly #quotable = new Set<number>();
  readonly #nodes = new Map<number, Node>();
  readonly #erasedMessages = new Map<number, JsonObject>();

  constructor(log: Log, draft: Draft, target: Erasable) {
    const named = target.text === undefined ? target.messages : [];
    this.#log = log;
    this.#draft = draft;
    this.#target = target;
    this.#namedHashes = new Set(named.map(({ hash }) => hash));
    this.#namedSeqs = new Set(named.map(({ seq }) => seq));
  }

  /** Whether it has changed a message of the path that ends at `seq`. The path of a damaged message is not known. */
  followsChange(seq: number): boolean {
    return this.#nodes.get(seq)?.followsChange ?? (seq > 0 && this.#erasedMessages.size > 0);
  }

  /** Whether the handle names a message from `from` on, of the path that ends at `to`. */
  isNamedIn(from: number, to: number): boolean {
    for (let seq = to; seq >= from; seq = this.#nodes.get(seq)?.parent ?? seq - 1)
      if (this.#namedSeqs.has(seq)) return true;
    return false;
  }

  async eraseMessage(current: Branch, stored: MessageRecord): Promise<void> {
    const { seq, parent, hash } = stored;
    const isPrompt = (this.#nodes.get(parent)?.isPrompt ?? parent === 0) && isSystemMessage(stored.message);
    const node = { parent, hash, isPrompt, followsChange: this.followsChange(parent) };
    this.#nodes.set(seq, node);
    if (!isPrompt && this.#namedHashes.has(hash)) this.#namedSeqs.add(seq);
    if (!this.#isTarget(seq) && this.#quotable.size === 0) return;

    const [record = stored] = await this.#log.withPieces([stored]);
    const content = readingStored(this.#log, record, () => this.#eraseContent(record));
    const isChanged = content.message !== record.message || content.metadata !== record.metadata;
    if (this.#target.text === undefined && (isChanged || this.#namedSeqs.has(seq))) this.#quotable.add(seq);
    if (content.message !== record.message) {
      node.followsChange ||= !isPrompt;
      this.#erasedMessages.set(seq, content.message);
      await this.#rememberHashes(current, record, content.message);
      if (stored.pieces) this.#draft.records.set(`clip/${seq}`, "");
    }
    const metadata = content.metadata && (await this.#eraseOutlines(seq, content.metadata));
    if (!isChanged && sameValue(metadata, record.metadata)) return;
    // An outline copies its messages, so a change to it counts as an erased message only if none of those changed.
    if (isChanged || !node.followsChange) this.changed.add(seq);
    const erased = isChanged ? this.#draft.head.epoch + 1 : record.erased;
    writeMessage(this.#draft, { ...record, erased, metadata, message: content.message });
  }

  /** Erases in a later text of an opening system message. */
  erasePrompt(record: RecordOf<"prompt">, number: number): void {
    if (!this.#isTarget(record.seq, `prompt/${number}`)) return;
    const { message, metadata } = eraseContent(record, this.#target);
    if (message === record.message && metadata === record.metadata) return;
    const { salt, epoch } = this.#draft.head;
    this.changed.add(record.seq);
    this.recognised.prompts[hashText(salt, identityText(record))] = ["prompt", number];
    this.#draft.records.set(`prompt/${number}`, encode({ ...record, erased: epoch + 1, metadata, message }));
  }

  #isTarget(seq: number, recordName = `message/${seq}`): boolean {
    const target = this.#target;
    return target.text !== undefined || (this.#namedSeqs.has(seq) && !target.spared?.has(recordName));
  }

  #eraseContent(record: MessageRecord): Content {
    let content: Content = this.#isTarget(record.seq) ? eraseContent(record, this.#target) : record;
    if (this.#quotable.size === 0) return content;
    for (const partIndex of findQuotingAnswers(toMessage(record, this.#log), this.#quotable))
      content = eraseContent({ ...record, ...content }, { messages: [record], partIndex });
    return content;
  }

  /**
   * Records the hashes that identify `record` when a client resends it. The original's hash is stored already, except
   * for a system prompt.
   */
  async #rememberHashes(current: Branch, record: MessageRecord, message: JsonObject): Promise<void> {
    const { seq, parent, hash } = record;
    const { salt } = current.head;
    const { paths, prompts } = this.recognised;
    if (this.#nodes.get(seq)?.isPrompt) {
      prompts[hashText(salt, identityText(record))] = ["message", seq];
      return;
    }
    const erasedPath = hashText(salt, (this.#nodes.get(parent)?.hash ?? "") + identityText({ ...record, message }));
    // Two siblings can have the same erased form. That form then maps to the sibling on the current branch.
    if (!paths[erasedPath] || (await current.has(seq))) paths[erasedPath] = hash;
  }

  /** The metadata of the message `seq`, with any outlines of a framework's items made again. */
  async #eraseOutlines(seq: number, metadata: JsonObject): Promise<JsonObject> {
    const { text } = this.#target;
    const [count, seqs]: [number, number[]] = [countOutlined(metadata), []];
    for (let at = seq; at > 0 && seqs.length < count; at = this.#nodes.get(at)?.parent ?? 0) seqs.unshift(at);
    const holdsText = text !== undefined && eraseText(metadata.threadfold, text) !== metadata.threadfold;
    if (!holdsText && !seqs.some((one) => this.#erasedMessages.has(one))) return metadata;
    const records = await this.#log.withPieces(await this.#log.read("message", seqs));
    const before = records.map(({ message }) => message);
    const after = records.map((one) => this.#erasedMessages.get(one.seq) ?? one.message);
    return eraseOutlines(metadata, before, after, text);
  }
}
