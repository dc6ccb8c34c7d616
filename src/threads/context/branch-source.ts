import type { Message } from "../../core/message.js";
import type { IndexQuery } from "../../indexes/search-index.js";
import type { Branch } from "../../log/branch.js";
import { withText } from "../../log/read-text.js";
import type { PassageRecord } from "../../log/recalls.js";
import type { Quotation } from "../../recall/block.js";
import type { Chosen } from "../../recall/recall-passages.js";
import type { RecallSource } from "../../recall/source.js";
import type { Term } from "../../search/index-terms.js";
import type { Posting } from "../../search/postings.js";
import type { SeqLine } from "../../search/seq-line.js";
import type { Finder } from "../finder.js";

interface Read {
  readonly message: Message;
  readonly at: number;
}

/** One branch as a source of passages. If it is damaged or has gone, the turn does without them. */
export class BranchSource implements RecallSource {
  readonly branch: Branch;
  readonly line: SeqLine;
  readonly #finder: Finder;
  readonly #purpose: IndexQuery["purpose"];
  readonly #read = new Map<number, Read>();

  constructor(branch: Branch, line: SeqLine, finder: Finder, isDryRun: boolean) {
    this.branch = branch;
    this.line = line;
    this.#finder = finder;
    this.#purpose = isDryRun ? "dry-run" : "turn";
  }

  async find(terms: readonly Term[], limit: number): Promise<Posting[][]> {
    if (this.line.count === 0) return [];
    const { log, head } = this.branch;
    const query = { terms, limit, through: this.line.tip, purpose: this.#purpose };
    return (await this.#finder.skipIfGone(log.id, () => this.#finder.index.find(log, head, query))) ?? [];
  }

  async read(seqs: readonly number[]): Promise<Message[]> {
    const { branch } = this;
    await this.#finder.skipIfGone(branch.log.id, async () => {
      const records = await branch.readWithoutPieces(seqs.filter((seq) => !this.#read.has(seq)));
      for (const record of await withText(branch.log, records))
        this.#read.set(record.seq, { message: branch.toMessage(record), at: record.at });
    });
    return seqs.flatMap((seq) => this.#read.get(seq)?.message ?? []);
  }

  /** The passage's message must have been loaded with `read`. */
  quote({ source, passage }: Chosen): (Quotation & Read & { readonly passage: PassageRecord }) | undefined {
    const [read, { id, life, epoch }] = [this.#read.get(passage.seq), this.branch.head];
    const thread = source > 0 ? { id, life } : undefined;
    return read && { ...read, thread: thread?.id, passage: { ...passage, thread, epoch } };
  }
}
