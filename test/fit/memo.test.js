import { afterEach, describe, expect, it } from "vitest";
import { configureMemo, fit } from "../../src/index.ts";

afterEach(() => configureMemo({}));

/** Users who each hold a history. A turn returns whether it was remembered, which shows in what the counter is asked. */
function chatRoom({ messages = 40, chars = 1000 } = {}) {
  const histories = new Map();
  let counted = [];
  const counter = (text) => counted.push(text) && text.length / 4;
  return async (who) => {
    const opening = `I am ${who}.`;
    const history =
      histories.get(who) ??
      Array.from({ length: messages }, (_, at) => ({
        role: at % 2 ? "assistant" : "user",
        content: at === 0 ? opening : "x".repeat(chars),
      }));
    histories.set(who, [...history, { role: "user", content: "And?" }, { role: "assistant", content: "Yes." }]);
    counted = [];
    await fit(histories.get(who).slice(0, -1), { budget: 1_000_000, counter });
    return !counted.includes(opening);
  };
}

async function countHits(takeTurn, users, prefix = "user") {
  let hits = 0;
  for (let at = 0; at < users; at++) hits += await takeTurn(`${prefix} ${at}`);
  return hits;
}

describe("the memo's size", () => {
  // Each history weighs about 0.3 MB.
  it.each([
    [12, 12],
    [24, 11],
    [60, 11],
  ])("with %i users who take turns and room for 16, remembers at least %i on every round", async (users, least) => {
    configureMemo({ maxMegabytes: 5 });
    const takeTurn = chatRoom();
    expect(await countHits(takeTurn, users)).toBe(0);
    for (let round = 0; round < 3; round++) {
      const hits = await countHits(takeTurn, users);
      expect(hits).toBeGreaterThanOrEqual(least);
      expect(hits).toBeLessThanOrEqual(16);
    }
  });

  it("gives the room of conversations that have ended to those that go on", async () => {
    configureMemo({ maxMegabytes: 5 });
    const takeTurn = chatRoom();
    for (let round = 0; round < 2; round++) await countHits(takeTurn, 30, "gone");
    for (let round = 0; round < 2; round++) await countHits(takeTurn, 10);
    expect(await countHits(takeTurn, 10)).toBe(10);
  });

  it("keeps live conversations through a batch of requests that never come back", async () => {
    configureMemo({ maxMegabytes: 5 });
    const takeTurn = chatRoom();
    await countHits(takeTurn, 8);
    await countHits(takeTurn, 50, "batch");
    expect(await countHits(takeTurn, 8)).toBe(8);
  });

  it("remembers a history that is larger than all of it, beside small ones", async () => {
    configureMemo({ maxMegabytes: 1 });
    const [long, short] = [chatRoom({ messages: 2000, chars: 10 }), chatRoom({ messages: 2, chars: 10 })];
    expect([await long("long"), await short("short")]).toEqual([false, false]);
    expect([await long("long"), await short("short")]).toEqual([true, true]);
  });

  it("remembers more than a few hundred short conversations", async () => {
    const takeTurn = chatRoom({ messages: 2, chars: 10 });
    await countHits(takeTurn, 600);
    expect(await countHits(takeTurn, 600)).toBe(600);
  });

  it.each([0, -1, "64", Number.NaN])("refuses %o megabytes", (maxMegabytes) => {
    expect(() => configureMemo({ maxMegabytes })).toThrow(/maxMegabytes must be a number of megabytes/);
  });
});
