// Format 1 did not store a message's parent. It stored the paths that were live, as runs of seqs in `rewind` records, heads
// and snapshots. The parent of a message on no such run is found by its `chain`.

import { sum } from "../../core/sum.js";
import { listNumbers } from "../numbers.js";
import { type Head, newestSeq } from "../records.js";
import { followsChain, OLD_RUN, type OldMessage, type OldRun, type OldSnapshot, type Position } from "./format-1.js";
import type { OldLog } from "./old-log.js";

/** An import may have gaps of any size, so there is a limit to trying every seq. This many take a few seconds. */
const MAX_PROBED_SEQS = 1_000_000;

const lastRun = ({ branch }: Position, lastSeq: number): OldRun => ({ ...branch, to: lastSeq });

/** The seqs that a thread has. They have gaps only if it was imported. */
interface StoredSeqs {
  readonly seqs: readonly number[];
  readonly copied?: Head["copied"];
}

/** Works out the tree that a thread of format 1 held. */
export class OldPaths {
  readonly #log: OldLog;
  readonly #rewinds: ReadonlyMap<number, OldRun>;
  /** The longest known run that starts at each seq. */
  readonly #runs = new Map<number, OldRun>();
  /** The seqs that the thread was ever rewound or restored to, in order. */
  readonly #forks: readonly number[];
  /** The chain of each message so far, or `undefined` for a damaged one. */
  readonly #chains = new Map<number, string | undefined>([[0, ""]]);
  #previous = 0;
  #runEnd = 0;

  static async read(log: OldLog, snapshots: Iterable<OldSnapshot>): Promise<OldPaths> {
    const rewinds = await log.readAll("rewind", OLD_RUN);
    // A pointer that does not lead backwards would be followed for ever.
    for (const [number, { before = 0 }] of rewinds) if (before >= number) rewinds.delete(number);
    return new OldPaths(log, rewinds, snapshots);
  }

  private constructor(log: OldLog, rewinds: ReadonlyMap<number, OldRun>, snapshots: Iterable<OldSnapshot>) {
    this.#log = log;
    this.#rewinds = rewinds;
    this.#forks = [...new Set([...rewinds.values()].map(({ to }) => to))].sort((a, b) => a - b);
    const ends = [...snapshots].map(({ position, version }) => lastRun(position, version));
    for (const run of [...rewinds.values(), ...ends, lastRun(log.head, newestSeq(log.head))])
      if (run.to >= (this.#runs.get(run.from)?.to ?? run.from)) this.#runs.set(run.from, run);
  }

  get hasDamagedRewinds(): boolean {
    return this.#rewinds.size < (this.#log.head.counts.rewind ?? 0);
  }

  /** `origin` is the snapshot that the thread was imported from. Returns `undefined` if too much is damaged. */
  async listSeqs(origin: OldSnapshot | undefined): Promise<StoredSeqs | undefined> {
    const lastSeq = newestSeq(this.#log.head);
    const hasSeqsAfter = (seq: number) => this.#log.hasRecordsFor({ message: lastSeq }, { message: seq });
    if (this.#log.head.origin === undefined)
      return (await hasSeqsAfter(0)) ? { seqs: listNumbers(1, lastSeq) } : undefined;
    const copied = origin && origin.version <= lastSeq && this.#listPath(origin);
    if (!copied) return lastSeq <= MAX_PROBED_SEQS ? this.#probeSeqs(lastSeq) : undefined;
    if (!(await hasSeqsAfter(origin.version))) return undefined;
    return {
      seqs: [...copied, ...listNumbers(origin.version + 1, lastSeq)],
      copied: { tip: copied.at(-1) ?? 0, through: origin.version },
    };
  }

  /** Takes each message in turn, or `undefined` for a damaged one. Returns the seq of its parent, or 0. */
  addMessage(seq: number, message: OldMessage | undefined): number {
    const parent = this.#findParentInRuns(seq) ?? (message && this.#findParentByChain(seq, message)) ?? this.#previous;
    this.#chains.set(seq, message?.chain);
    this.#previous = seq;
    this.#runEnd = Math.max(this.#runEnd, this.#runs.get(seq)?.to ?? 0);
    return parent;
  }

  /** The last message of a head's or a snapshot's path, or 0. Call it once every message has been added. */
  findTip({ branch }: Position, lastSeq: number): number | undefined {
    if (branch.from <= lastSeq) return lastSeq;
    return (
      this.#findEndBefore(branch) ??
      [...this.#chains].findLast(([seq, chain]) => seq <= lastSeq && chain === branch.chain)?.[0]
    );
  }

  /** Returns `undefined` if the record of the run before is damaged. */
  #findEndBefore({ before }: Pick<OldRun, "before">): number | undefined {
    const end = before === undefined ? 0 : this.#rewinds.get(before)?.to;
    return end !== undefined && this.#chains.has(end) ? end : undefined;
  }

  #findParentInRuns(seq: number): number | undefined {
    const run = this.#runs.get(seq);
    if (run) return this.#findEndBefore(run);
    return seq <= this.#runEnd ? this.#previous : undefined;
  }

  /** Where the same path was stored twice, the chain fits both copies, and the newer is taken. */
  #findParentByChain(seq: number, message: OldMessage): number | undefined {
    const isParent = (other: number): boolean => {
      const chain = this.#chains.get(other);
      return chain !== undefined && followsChain(message, chain);
    };
    const likely = [this.#previous, 0].find(isParent);
    if (likely !== undefined) return likely;
    const forks = this.hasDamagedRewinds ? [...this.#chains.keys()] : this.#forks;
    const isDamaged = (other: number): boolean => this.#chains.has(other) && this.#chains.get(other) === undefined;
    return forks.findLast(isParent) ?? [...forks, seq - 1].findLast(isDamaged);
  }

  /** The seqs of a snapshot's path. Returns `undefined` if one of its records is damaged. */
  #listPath({ position, version }: OldSnapshot): number[] | undefined {
    const last = lastRun(position, version);
    const runs = [last];
    for (let next = last.before; next !== undefined; ) {
      const run = this.#rewinds.get(next);
      if (!run) return undefined;
      runs.push(run);
      next = run.before;
    }
    if (sum(runs, ({ from, to }) => Math.max(0, to - from + 1)) > position.branch.count) return undefined;
    return runs.reverse().flatMap(({ from, to }) => listNumbers(from, to));
  }

  async #probeSeqs(lastSeq: number): Promise<StoredSeqs> {
    const seqs: number[] = [];
    let copied = { tip: 0, through: 0 };
    for await (const [seq, text] of this.#log.texts("message", listNumbers(1, lastSeq)))
      if (text === undefined) copied = { tip: seqs.at(-1) ?? 0, through: seq };
      else seqs.push(seq);
    return { seqs, copied };
  }
}
