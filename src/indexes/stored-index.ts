// What each back end of the index provides.
import type { Log } from "../log/log.js";
import type { Head } from "../log/records.js";
import { INDEX_VERSION, type Term } from "../search/index-terms.js";
import { type IndexedMessage, POSTINGS_PER_SEQ, type Posting, type PostingsQuery } from "../search/postings.js";

/** The messages that follow a stored index, up to the seq `through`, oldest first. */
export interface Batch {
  readonly messages: readonly IndexedMessage[];
  readonly through: number;
}

/** One thread's index, as it was when it was opened or last added to. */
export interface StoredIndex {
  /** The index covers every message up to this seq. */
  readonly through: number;
  /** Changes with each write to it. */
  readonly revision: string;
  /**
   * The postings of each term, oldest first. `query.through` must not be after its own. Returns `undefined` if it has
   * been replaced or is damaged.
   */
  find(query: PostingsQuery): Promise<Posting[][] | undefined>;
  /** Adds all of `batch` and returns the result. Returns `undefined` if another writer came first, or it is damaged. */
  add(batch: Batch): Promise<StoredIndex | undefined>;
}

export interface IndexBackend {
  /**
   * Opens a thread's index without writing. An index that is missing, damaged or has another stamp opens empty, and the
   * first `add` replaces it. `failed` is the revision at which a call just failed. If the index still has that
   * revision, it must be damaged.
   */
  open(log: Log, head: Head, failed?: string): Promise<StoredIndex>;
  /** Removes every trace of the thread's index, unless it has the stamp of `head`. */
  erase(log: Log, head: Head): Promise<void>;
}

/** The last seq whose postings fit in the 31 bits that SQLite and Postgres have for them. */
export const MAX_DATABASE_SEQ = Math.floor(2 ** 31 / POSTINGS_PER_SEQ) - 1;

/** Identifies the thread, its erasures so far and the version of the terms. An index with another stamp is rebuilt. */
export const makeStamp = ({ life, epoch }: Head): string => `${life}/${epoch}/${INDEX_VERSION}`;

export const emptyIndex = (revision: string, add: StoredIndex["add"]): StoredIndex => ({
  through: 0,
  revision,
  find: async ({ terms }) => terms.map(() => []),
  add,
});

/** The postings of each term of `messages`, oldest first. */
export function invert(messages: readonly IndexedMessage[], lists = new Map<Term, Posting[]>()): Map<Term, Posting[]> {
  for (const { posting, terms } of messages)
    for (const term of terms) {
      const list = lists.get(term);
      if (list) list.push(posting);
      else lists.set(term, [posting]);
    }
  return lists;
}
