import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { readDigest } from "../../src/log/digests.ts";
import { packText, unpackText } from "../../src/log/packed-text.ts";
import { accessThread } from "../../src/threads/internal.ts";
import { digestIn, prose } from "../support/texts.js";
import { reply, user, watchedThread } from "../support/threads.js";

const line = fc.oneof(
  fc.string({ unit: "binary" }),
  fc.nat(5).map((seed) => prose(8, seed)),
  fc.constant("\ud83d"),
);
const text = fc.array(line, { maxLength: 30 }).map((lines) => lines.join("\n"));

it("gives any text back from its changes to any other", () => {
  const roundTrip = (one, base) => unpackText(packText(one, base), base) === one;
  fc.assert(fc.property(text, text, roundTrip), { seed: 25, numRuns: 300 });
});

describe("the digests of a thread", () => {
  async function compacted(turns) {
    const watched = await watchedThread({ budget: 3000, policy: { recall: false } });
    const digests = new Set();
    for (let turn = 0; turn < turns; turn++) {
      await watched.thread.append(user(`Always keep locker ${turn} at code K${turn * 7919}. ${prose(60, turn)}`));
      digests.add(digestIn((await watched.thread.context()).request));
      await watched.thread.append(reply(prose(200, turn)));
    }
    digests.delete(undefined);
    const stored = () => new Map(watched.seen.writes.flatMap(({ records }) => [...records]));
    return { ...watched, digests: [...digests], stored };
  }

  /** Those that have not been erased. */
  const readAll = (thread) =>
    accessThread(thread).read(async ({ log, head }) => {
      const texts = [];
      for (let number = 1; number <= head.counts.digest; number++) {
        const { bases, packed } = await log.readOne("digest", number);
        if (packed) texts.push((await readDigest(log, [...bases, number])).text);
      }
      return texts;
    });

  it("take under a third of their size, and a new process reads at most 16", async () => {
    const { thread, digests, stored, seen, elsewhere } = await compacted(100);
    expect(digests.length).toBeGreaterThan(17);
    expect(await readAll(thread)).toEqual(digests);
    const kept = [...stored()].filter(([name]) => name.includes("/digest/")).map(([, text]) => text);
    expect(kept.join("").length).toBeLessThan(digests.join("").length / 3);

    const { request } = await thread.context();
    seen.names.length = 0;
    expect((await (await elsewhere()).context()).request).toEqual(request);
    expect(seen.names.filter((name) => name.includes("/digest/")).length).toBeLessThanOrEqual(16);
  });

  it("lose an erased text, and those from before it stay", async () => {
    const { thread, digests } = await compacted(40);
    expect(digests.join()).toContain("K158380");
    await thread.erase({ text: "K158380" });
    const left = await readAll(thread);
    expect(left.length).toBeGreaterThan(0);
    expect(left).toEqual(digests.slice(0, left.length));
    expect(left.join()).not.toContain("K158380");
    expect(digestIn((await thread.context()).request)).toContain("Always keep locker");
  });

  it("name a damaged base, which an erasure removes with all that was built on it", async () => {
    const { thread, store, seen, stored, elsewhere } = await compacted(30);
    const [name, text] = [...stored()].find(([name]) => name.endsWith("/digest/1"));
    const last = seen.writes.at(-1);
    const records = new Map([[name, text.replace(/"added":"..../, '"added":"AAAA')]]);
    await store.write((await store.list({ limit: 1 }))[0].thread, { ...last, expected: last.revision, records });
    const other = await elsewhere();
    await expect(other.context()).rejects.toMatchObject({
      code: "store_damaged",
      message: expect.stringContaining("digest #1"),
    });
    await other.erase({ text: "locker 29" });
    expect(await readAll(other)).toEqual([]);
    expect(digestIn((await thread.context()).request)).toContain("Always keep locker");
  });
});
