import type { Term } from "../search/index-terms.js";
import { countThrough, takeNewest } from "../search/posting-lists.js";
import type { Posting, PostingsQuery } from "../search/postings.js";
import type { Batch, StoredIndex } from "./stored-index.js";

/** A query that ends more seqs than this before the index does would fetch too much that it does not want. */
const MAX_DISTANCE = 4096;

/** Enough for the few thousand words that a conversation keeps using. */
const MAX_BYTES = 8 * 2 ** 20;
const ENTRY_BYTES = 120;
const POSTING_BYTES = 8;

interface Entry {
  /** The term's newest postings, with none left out between them. */
  readonly postings: Posting[];
  /** Whether it has no older ones. */
  readonly isWhole: boolean;
}

/**
 * Caches the postings that a stored index has returned. Most words of a turn have occurred before, and common words
 * cost the most.
 */
export class TermCache {
  /** Its approximate size in memory. */
  bytes = 0;
  #through: number;
  readonly #entries = new Map<Term, Entry>();

  constructor(through: number) {
    this.#through = through;
  }

  /** As `stored.find`. `stored` must end at the same seq as this cache. */
  async find(stored: StoredIndex, query: PostingsQuery): Promise<Posting[][] | undefined> {
    const distance = stored.through - query.through;
    if (distance > MAX_DISTANCE) return stored.find(query);
    const known = query.terms.map((term) => this.#get(term, query));
    const terms = query.terms.filter((_, at) => !known[at]);
    // It fetches up to the end of the index, so that the same entries serve as `through` moves on.
    const limit = query.limit + distance;
    const fetched = terms.length > 0 ? await stored.find({ terms, through: stored.through, limit }) : [];
    if (!fetched) return undefined;
    let next = 0;
    const lists = known.map((list) => list ?? takeNewest(fetched[next++] ?? [], query));
    if (this.#through === stored.through)
      for (const [at, postings] of fetched.entries()) this.#set(terms[at] ?? 0, postings, postings.length < limit);
    return lists;
  }

  /** Follows the stored index as `batch` is added to it. */
  add({ messages, through }: Batch): void {
    this.#through = through;
    if (this.#entries.size === 0) return;
    for (const { posting, terms } of messages)
      for (const term of terms) if (this.#entries.get(term)?.postings.push(posting)) this.bytes += POSTING_BYTES;
    this.#clearIfFull();
  }

  #get(term: Term, query: PostingsQuery): Posting[] | undefined {
    const entry = this.#entries.get(term);
    const isEnough = entry && (entry.isWhole || countThrough(entry.postings, query.through) >= query.limit);
    return isEnough ? takeNewest(entry.postings, query) : undefined;
  }

  #set(term: Term, postings: Posting[], isWhole: boolean): void {
    this.#entries.set(term, { postings, isWhole });
    this.bytes += ENTRY_BYTES + POSTING_BYTES * postings.length;
    this.#clearIfFull();
  }

  #clearIfFull(): void {
    if (this.bytes <= MAX_BYTES) return;
    this.#entries.clear();
    this.bytes = 0;
  }
}
