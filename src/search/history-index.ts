import type { Message } from "../core/message.js";
import { MemoryIndex } from "./memory-index.js";
import { indexMessage, type Posting, type PostingsQuery } from "./postings.js";

type History = readonly { readonly original: Message }[];

/**
 * The search index for `fit`, where seqs are positions in the caller's history. It is only a cache, and is rebuilt if
 * the history changes.
 */
export class HistoryIndex {
  #index = new MemoryIndex();
  #indexed: Message[] = [];
  #checked: History | undefined;

  /** System messages are not indexed, because one that gives the time is different on every turn. */
  find(history: History, query: PostingsQuery): Posting[][] {
    const isStale = (known: Message, at: number, given = history[at]?.original): boolean =>
      given !== known && given !== undefined && (given.role !== "system" || known.role !== "system");
    if (history !== this.#checked && this.#indexed.some((known, at) => isStale(known, at)))
      [this.#index, this.#indexed] = [new MemoryIndex(), []];
    this.#checked = history;
    for (const { original } of history.slice(this.#indexed.length, query.through)) {
      this.#indexed.push(original);
      if (original.role !== "system") this.#index.add(indexMessage(original));
    }
    return this.#index.find(query);
  }
}
