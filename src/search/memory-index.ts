import type { Term } from "./index-terms.js";
import { type IndexedMessage, type Posting, type PostingsQuery, seqOfPosting } from "./postings.js";

const FIRST_SLOT_BITS = 4;

/**
 * An in-process index. Messages must be added in the order of their seqs.
 *
 * Each term has a linked list, from its newest message back. Everything is in two arrays of numbers, because a `Map` of
 * arrays takes more memory than the text itself.
 */
export class MemoryIndex {
  /** How many postings it holds, over all terms. */
  size = 0;
  readonly #postings: Posting[] = [];
  /** An open hash table. Each slot is a pair: a term, or 0, and where its newest link is. */
  #slots = new Int32Array(2 << FIRST_SLOT_BITS);
  #slotBits = FIRST_SLOT_BITS;
  #termCount = 0;
  /** Each link is a pair: an index of `#postings`, and where the term's previous link is. Position 0 means no link. */
  #links = new Int32Array(2);

  add({ posting, terms }: IndexedMessage): void {
    this.#makeRoom(terms.length);
    const [slots, links] = [this.#slots, this.#links];
    const message = this.#postings.push(posting) - 1;
    for (const term of terms) {
      const slot = this.#findSlot(term);
      const link = 2 * ++this.size;
      if (slots[slot] === 0) this.#termCount++;
      links[link] = message;
      links[link + 1] = slots[slot + 1] ?? 0;
      slots[slot] = term;
      slots[slot + 1] = link;
    }
  }

  /** The postings of each term, oldest first. */
  find({ terms, through, limit }: PostingsQuery): Posting[][] {
    return terms.map((term) => {
      const found: Posting[] = [];
      let link = this.#slots[this.#findSlot(term) + 1];
      for (; link && found.length < limit; link = this.#links[link + 1]) {
        const posting = this.#postings[this.#links[link] ?? 0] ?? 0;
        if (seqOfPosting(posting) <= through) found.push(posting);
      }
      return found.reverse();
    });
  }

  /** The slot that has `term`, or else the empty one where it belongs. */
  #findSlot(term: Term): number {
    const slots = this.#slots;
    // Fibonacci hashing, whose high bits are the well-mixed ones.
    let slot = 2 * (Math.imul(term, 0x9e3779b1) >>> (32 - this.#slotBits));
    while (slots[slot] !== term && slots[slot] !== 0) slot = (slot + 2) & (slots.length - 1);
    return slot;
  }

  #makeRoom(terms: number): void {
    const linksLength = 2 * (1 + this.size + terms);
    if (linksLength > this.#links.length) {
      const links = new Int32Array(Math.ceil(1.5 * linksLength));
      links.set(this.#links);
      this.#links = links;
    }
    const old = this.#slots;
    while (this.#termCount + terms > 0.75 * 2 ** this.#slotBits) this.#slotBits++;
    if (2 << this.#slotBits === old.length) return;
    this.#slots = new Int32Array(2 << this.#slotBits);
    for (let at = 0; at < old.length; at += 2) {
      const term = old[at];
      if (!term) continue;
      const slot = this.#findSlot(term);
      this.#slots[slot] = term;
      this.#slots[slot + 1] = old[at + 1] ?? 0;
    }
  }
}
