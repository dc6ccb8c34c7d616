import fc from "fast-check";
import { expect, it } from "vitest";
import { MemoryIndex } from "../../src/search/memory-index.ts";
import { POSTINGS_PER_SEQ } from "../../src/search/postings.ts";

const term = fc.oneof(fc.integer({ min: 1, max: 30 }), fc.integer()).filter(Boolean);

it("finds the newest postings of each term, as a scan of the messages does", () => {
  const lists = fc.array(fc.uniqueArray(term, { maxLength: 60, size: "max" }), { maxLength: 40, size: "max" });
  fc.assert(
    fc.property(lists, fc.nat(45), fc.constantFrom(1, 3, Number.POSITIVE_INFINITY), (all, count, limit) => {
      // Seqs too large for 32 bits, as an imported thread may have.
      const [index, first] = [new MemoryIndex(), 2 ** 40];
      const messages = all.map((terms, at) => ({ posting: (first + at) * POSTINGS_PER_SEQ + 5, terms }));
      for (const message of messages) index.add(message);
      const terms = [...all.flat().slice(-50), 31];
      const scan = (one) => messages.slice(0, count).filter((message) => message.terms.includes(one));
      expect(index.find({ terms, through: first + count - 1, limit })).toEqual(
        terms.map((one) =>
          scan(one)
            .map(({ posting }) => posting)
            .slice(-limit),
        ),
      );
    }),
    { seed: 25 },
  );
});
