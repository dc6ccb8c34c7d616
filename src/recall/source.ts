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
  /** It leaves out any that cannot be read. */
  read(seqs: readonly number[]): Message[] | Promise<Message[]>;
}

/** What a request shows already, and so need not recall. Seqs are those of its own history, and texts are on one line. */
export interface Shown {
  /** The last words before the message in hand. */
  readonly recent: string;
  isWhole(seq: number): boolean;
  /** Whether `text` is in an earlier block, or in what a clip has left of the message `seq`. */
  has(text: string, seq?: number): boolean;
  isInDigest(text: string): boolean;
}
