import { describe, expect, it } from "vitest";
import { fuse } from "../../src/search/fuse.ts";

const byWords = (...seqs) => seqs.map((seq, at) => ({ source: 0, seq, score: 9 - at, ownScore: 8 - at }));
const byMeaning = (...seqs) => seqs.map((seq, at) => ({ source: 0, seq, closeness: 0.6 - at / 10 }));
const seqsOf = (ranked) => ranked.map(({ seq }) => seq);

describe("fuse", () => {
  it("leaves the words' ranking as it is when meaning finds nothing", () => {
    expect(fuse(byWords(10, 20), [])).toEqual(byWords(10, 20));
  });

  it("puts first what both find, and gives no score of its own to what only meaning finds", () => {
    expect(fuse(byWords(10, 20), byMeaning(30, 20))).toMatchObject([
      { seq: 20, ownScore: 7 },
      { seq: 10, ownScore: 8 },
      { seq: 30, ownScore: 0 },
    ]);
  });

  it("raises the answer to a close message, but adds no message that neither list has", () => {
    expect(seqsOf(fuse(byWords(10, 21), byMeaning(20)))).toEqual([21, 10, 20]);
  });

  it("keeps apart the same seq of two threads", () => {
    expect(fuse(byWords(10), [{ source: 1, seq: 10, closeness: 0.5 }])).toMatchObject([{ source: 0 }, { source: 1 }]);
  });
});
