import { sum } from "../../core/sum.js";
import type { Branch } from "../../log/branch.js";
import { type Compaction, type LoadedCheckpoint, withDigest } from "../../log/checkpoints.js";
import type { RecallChoice } from "../../log/recalls.js";
import type { Checkpoint } from "../../request/checkpoint-record.js";
import { EMPTY_MEMO } from "../../request/state.js";
import { CachedMessage } from "./cached-message.js";

/** A ledger's size in memory, in characters, for each token of the room that it was made for. */
const LEDGER_CHARS_PER_TOKEN = 30;

/** Enough for a main history, its side calls and a few subagents to take turns. */
const MAX_BRANCHES = 6;

/** What this process has read for the context of one branch. */
export class BranchCache {
  /** The tip for which it was last used. */
  tip = 0;
  messages: ReadonlyMap<number, CachedMessage> = new Map();
  /**
   * The size of its messages that have no pieces, and the others, which are counted once however many branches hold
   * them.
   */
  size: { readonly smallChars: number; readonly large: readonly CachedMessage[] } = { smallChars: 0, large: [] };
  checkpoint?: LoadedCheckpoint;
  /**
   * The checkpoint with the pinned messages brought back. `key` names them, and the model that they were counted for.
   */
  pinned?: { readonly base: Checkpoint; readonly key: string; readonly record: Checkpoint };
  /** What has been recalled at the place that `key` names. */
  choices?: { readonly key: string; readonly list: readonly RecallChoice[] };
  /** Names the destination that the memo and the ledger were counted for. */
  destination = "";
  memo = EMPTY_MEMO;
  lastCompaction?: Compaction;

  /**
   * Caches these messages and drops all others. A final reply is not cached while the client may still resend it in
   * another form.
   */
  hold(messages: readonly CachedMessage[]): void {
    const [bySeq, large]: [Map<number, CachedMessage>, CachedMessage[]] = [new Map(), []];
    let smallChars = 0;
    for (const message of messages.slice(0, messages.findLastIndex(({ stored }) => !stored.fromProvider) + 1)) {
      bySeq.set(message.seq, message);
      if (message.stored.pieces) large.push(message);
      else smallChars += message.chars;
    }
    this.messages = bySeq;
    this.size = { smallChars, large };
  }
}

/** What this process has read of one thread. It only saves time: every context is the same without it. */
export class ContextCache {
  /** The last used first. */
  #branches: BranchCache[] = [];

  /** Roughly what it holds, in characters. */
  get chars(): number {
    const large = new Set(this.#branches.flatMap(({ size }) => size.large));
    const others = sum(
      this.#branches,
      ({ size, checkpoint, lastCompaction }) =>
        size.smallChars +
        (checkpoint?.record.digest?.text.length ?? 0) +
        LEDGER_CHARS_PER_TOKEN * (lastCompaction?.checkpoint.room ?? 0),
    );
    return Math.ceil(sum(large, ({ chars }) => chars) + others);
  }

  /** The cache that was used for an earlier tip of `branch`, or else a new one that shares what it can. */
  async open(branch: Branch): Promise<BranchCache> {
    let found: BranchCache | undefined;
    for (const one of this.#branches) if (one.tip > (found?.tip ?? 0) && (await branch.has(one.tip))) found = one;
    const sibling = this.#branches.find(({ checkpoint }) => checkpoint?.number === branch.place.checkpoint);
    const cache = found ?? Object.assign(new BranchCache(), sibling);
    cache.tip = branch.tip;
    this.#branches = [cache, ...this.#branches.filter((one) => one !== cache)].slice(0, MAX_BRANCHES);
    return cache;
  }

  async checkpoint({ log, place: { checkpoint: number } }: Branch): Promise<BranchCache["checkpoint"]> {
    if (number === undefined) return undefined;
    const known = this.#branches.find(({ checkpoint }) => checkpoint?.number === number)?.checkpoint;
    return (
      known ?? withDigest(log, { ...(await log.readOne("checkpoint", number)), number }, this.#branches[0]?.checkpoint)
    );
  }

  /** The messages `seqs` of `branch`. Those that it does not hold are read without their pieces. */
  async messages(branch: Branch, seqs: readonly number[]): Promise<CachedMessage[]> {
    const { prompts } = branch.place;
    const findKnown = (seq: number): CachedMessage | undefined => {
      for (const { messages } of this.#branches) {
        const known = messages.get(seq);
        if (known && known.prompt === prompts?.[seq]) return known;
      }
      return undefined;
    };
    const known = seqs.map(findKnown);
    const records = (await branch.readWithoutPieces(seqs.filter((_, at) => !known[at]))).reverse();
    const readNext = (record = records.pop()) => record && new CachedMessage(record, prompts?.[record.seq]);
    return known.map((message) => message ?? readNext()).filter((message) => message !== undefined);
  }
}
