import type { Message } from "../core/message.js";
import type { Term } from "../search/index-terms.js";
import type { Posting } from "../search/postings.js";
import type { SeqLine } from "../search/seq-line.js";

/** One history that passages may be recalled from. */
export interface RecallSource {
  /** The messages that are searched. */
  readonly line: SeqLine;
  /** The newest `limit` postings of each term, oldest first. */
  find(terms: readonly Term[], limit: number): Posting[][] | Promise<Posting[][]>;
  /** Loads messages, leaving out any that cannot be read. */
  read(seqs: readonly number[]): Message[] | Promise<Message[]>;
}

/**
 * What a request already shows, and so need not recall. Seqs refer to its own history, and texts must have no line
 * breaks.
 */
export interface Shown {
  /** The text of the messages just before the user's message. */
  readonly recent: string;
  isWhole(seq: number): boolean;
  /** Whether `text` is in an earlier block, or in what is left of the message `seq` after clipping. */
  has(text: string, seq?: number): boolean;
  isInDigest(text: string): boolean;
}
