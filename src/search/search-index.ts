import MiniSearch from "minisearch";
import { termsOf } from "./terms.js";

export interface Scored {
  readonly seq: number;
  readonly score: number;
}

/**
 * The share of its score that a hit lends to the messages around it, by their distance. An answer seldom repeats the
 * words of its question, and it comes straight after it.
 */
const LENDING: readonly (readonly [distance: number, share: number])[] = [
  [0, 1],
  [1, 0.4],
  [-1, 0.2],
  [2, 0.2],
  [-2, 0.2],
];

/** BM25 over the messages of one thread. */
export class SearchIndex {
  /** The size of what has been added. */
  chars = 0;
  readonly #added = new Map<number, number>();
  readonly #index = new MiniSearch<{ id: number; text: string }>({
    fields: ["text"],
    tokenize: termsOf,
    processTerm: (term) => term,
  });

  /** `edition` tells apart the texts of a message that has been replaced. */
  has(seq: number, edition = 0): boolean {
    return this.#added.get(seq) === edition;
  }

  /** A message with no text is never found, even beside a hit. */
  add(seq: number, text: string, edition = 0): void {
    if (this.#index.has(seq)) this.#index.discard(seq);
    if (text !== "") this.#index.add({ id: seq, text });
    this.#added.set(seq, edition);
    this.chars += text.length;
  }

  /** The best of the messages `live`, which are seqs in order. Of two that score the same, the newer comes first. */
  search(query: string, live: readonly number[], limit: number): Scored[] {
    const hits = new Map(this.#index.search(query).map(({ id, score }) => [id, score]));
    const scores = new Map<number, number>();
    for (const [at, seq] of live.entries()) {
      const score = hits.get(seq);
      for (const [distance, share] of score === undefined ? [] : LENDING) {
        const near = live[at + distance];
        if (near !== undefined && this.#index.has(near))
          scores.set(near, (scores.get(near) ?? 0) + share * (score ?? 0));
      }
    }
    return Array.from(scores, ([seq, score]) => ({ seq, score }))
      .sort((a, b) => b.score - a.score || b.seq - a.seq)
      .slice(0, limit);
  }
}
