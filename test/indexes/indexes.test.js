// The conformance suite of the index. Its "memory" store is an object of the user's own.
import fc from "fast-check";
import { expect, it, onTestFinished, vi } from "vitest";
import { openMemory } from "../../src/index.ts";
import { PostgresIndex } from "../../src/indexes/postgres-index.ts";
import { SearchIndex } from "../../src/indexes/search-index.ts";
import { SEGMENT_INDEX } from "../../src/indexes/segment-index.ts";
import { SqliteIndex } from "../../src/indexes/sqlite-index.ts";
import { copyMessages } from "../../src/log/copy.ts";
import { draftThread, writeDraft } from "../../src/log/draft.ts";
import { readHead } from "../../src/log/heads.ts";
import { Log } from "../../src/log/log.ts";
import { POSTINGS_PER_SEQ, seqOfPosting } from "../../src/search/postings.ts";
import { POSTGRES, SQLITE } from "../../src/stores/native.ts";
import { describeStores } from "../support/each-store.js";
import { putThreads, withRecord } from "../support/format-1.js";
import { STORES } from "../support/stores.js";
import { IS_UNIT_RUN, scaled } from "../support/test-size.js";
import { opened, user } from "../support/threads.js";
import { backEndOf, DAMAGES, expectStored, lines, newProcess, openedStore, overwrite, termsOf } from "./back-ends.js";

const PURPOSES = ["search", "turn", "dry-run"];
const seqsIn = (lists) => lists.map((list) => list.map(seqOfPosting));

const QUERY = fc.record({
  terms: fc.subarray(termsOf("river pair0 pair1 trio1 week3 week4 own1x own70x own199x absent erased")),
  through: fc.integer({ min: 0, max: 700 }),
  limit: fc.constantFrom(1, 5, 40, Infinity),
  purpose: fc.constantFrom(...PURPOSES),
});
const reader = fc.nat(2);
const STEP = fc.oneof(
  { weight: 8, arbitrary: fc.record({ find: QUERY, reader }) },
  { weight: 5, arbitrary: fc.record({ append: fc.constantFrom(1, 7, 40, 64, 150), reader }) },
  fc.record({ rewind: fc.nat(50) }),
  fc.record({ erase: fc.constantFrom("week3", "own70x") }),
  fc.record({ restart: reader }),
);

describeStores(IS_UNIT_RUN ? STORES.slice(0, 1) : STORES, (current) => {
  /** The thread "t", with an index that nothing is still writing. */
  async function start(messages = lines(200), options = {}) {
    const events = [];
    const memory = await opened(current.source, { onEvent: (event) => events.push(event) });
    const thread = await memory.createThread({ id: "t", ...options });
    if (messages.length > 0) await thread.append(messages);
    await thread.idle();
    const store = await openedStore(current.source);
    return { memory, thread, store, events, ...(await backEndOf(store)) };
  }

  /** Has memories write no index, as the last release does. */
  function leaveUnindexed() {
    const spy = vi.spyOn(SearchIndex.prototype, "follow").mockImplementation(() => {});
    onTestFinished(() => spy.mockRestore());
  }

  it("answers as an index in memory does, whatever several processes have done", async () => {
    const [store, memory] = [await openedStore(current.source), await opened(current.source)];
    const follow = SearchIndex.prototype.follow;
    leaveUnindexed();
    const property = fc.asyncProperty(fc.array(STEP, { minLength: 25, maxLength: 40 }), async (steps) => {
      const thread = await memory.createThread();
      const processes = [await newProcess(store, thread.id), await newProcess(store, thread.id)];
      processes.push(await newProcess(store, thread.id));
      const all = [...processes];
      let newest = 0;
      for (const step of steps)
        if (step.find) await processes[step.reader].expectRight(step.find);
        else if (step.append) {
          await thread.append(lines(step.append, newest + 1));
          const { index, log } = processes[step.reader];
          follow.call(index, log, { head: await log.head(), after: newest, chars: 0 });
          newest += step.append;
        } else if (step.erase) await thread.erase({ text: step.erase });
        else if ("restart" in step) {
          processes[step.restart] = await newProcess(store, thread.id);
          all.push(processes[step.restart]);
        } else if (newest > step.rewind) await thread.rewind(newest - step.rewind);
      for (const { index } of all) await index.close();
      expect(all.flatMap(({ failures }) => failures)).toEqual([]);
      await memory.delete({ thread: thread.id });
    });
    await fc.assert(property, { seed: 19, numRuns: scaled(15), endOnFailure: true });
  });

  it("is whole after a program has appended much and closed", async () => {
    const memory = await openMemory(current.source);
    const thread = await memory.createThread({ id: "t" });
    await thread.append(lines(5000));
    for (const message of lines(184, 5001)) await thread.append(message);
    await memory.close();
    await expectStored(await openedStore(current.source));
  });

  it("keeps answering a turn rightly while its own appends are stored", async () => {
    const follow = SearchIndex.prototype.follow;
    leaveUnindexed();
    const { thread, store } = await start();
    const process = await newProcess(store);
    for (let after = 200; after < 800; after += 40) {
      await thread.append(lines(40, after + 1));
      follow.call(process.index, process.log, { head: await process.log.head(), after, chars: 0 });
      await process.expectRight({ purpose: "turn", through: after - 90, limit: 20 });
      await process.expectRight({ purpose: "turn", limit: 20 });
    }
    await process.index.close();
    expect(process.failures).toEqual([]);
  });

  it("asks the store nothing for a turn whose words it has seen", async () => {
    const { store } = await start();
    const call = vi.fn();
    const counted = (method) => store[method] && { [method]: (...values) => call() ?? store[method](...values) };
    const process = await newProcess({ ...store, ...counted("readRecords"), ...counted(SQLITE), ...counted(POSTGRES) });
    await process.find({ purpose: "turn", through: 100, limit: 10 });
    call.mockClear();
    expect(seqsIn(await process.find({ terms: termsOf("river"), purpose: "turn", through: 150, limit: 2 }))).toEqual(
      termsOf("river").map(() => [149, 150]),
    );
    expect(call).not.toHaveBeenCalled();
  });

  it("takes a thousand terms, and any 32-bit term", async () => {
    const { store } = await start(lines(1200));
    const own = termsOf(
      lines(1000)
        .map(({ content }) => content)
        .join(" "),
    ).slice(0, 1000);
    await (await newProcess(store)).expectRight({ terms: [...own, own[0], -(2 ** 31), 2 ** 31 - 1], limit: 2048 });
  });

  it("has the messages of every branch, and of no other thread", async () => {
    const { memory, thread, store } = await start(lines(100));
    const other = await memory.createThread();
    await other.append(lines(300));
    await thread.rewind(50, { append: lines(100, 51) });
    await Promise.all([thread.idle(), other.idle()]);
    const [seqs] = seqsIn(await (await newProcess(store)).find({ terms: termsOf("own70x") }));
    expect(seqs).toEqual([70, 120]);
    await expectStored(store);
  });

  it("writes nothing for a short thread, but stores a large message at once", async () => {
    const { thread, store, rows } = await start(lines(60));
    await (await newProcess(store)).expectRight();
    expect(await rows()).toEqual([]);
    await thread.append(user(Array.from({ length: 3000 }, (_, at) => `word${at}`).join(" ")));
    await thread.idle();
    await expectStored(store);
  });

  it("stores a large message that has few terms", async () => {
    const { thread, store } = await start(lines(4));
    await thread.append(user("river ".repeat(20_000)));
    await thread.idle();
    await expectStored(store);
  });

  it("stores a large message that its writer left, once a turn has had to index it", async () => {
    leaveUnindexed();
    const { store, rows } = await start([user("river ".repeat(20_000))]);
    const process = await newProcess(store);
    await process.expectRight({ purpose: "dry-run" });
    await process.index.close();
    expect(await rows()).toEqual([]);
    await process.expectRight({ purpose: "turn" });
    await process.index.close();
    await expectStored(store);
  });

  it("reads no image, and writes nothing for one", async () => {
    const url = `data:image/png;base64,${"iVBORw0KGgo".repeat(4000)}`;
    const content = [
      { type: "text", text: "river ".repeat(2000) },
      { type: "image_url", image_url: { url } },
    ];
    const { store, rows } = await start([user(content)]);
    const process = await newProcess(store);
    expect(seqsIn(await process.find())[0]).toEqual([1]);
    expect(process.read.filter((name) => /message\/1\//.test(name))).toEqual([expect.stringMatching(/\/1\/0$/)]);
    expect(await rows()).toEqual([]);
  });

  it("catches up when asked, but not in a dry run, and leaves the thread as it is", async () => {
    leaveUnindexed();
    const { store, rows } = await start(lines(200), { ttlSeconds: 600 });
    const [before, process] = [await readHead(store, "t"), await newProcess(store)];
    await process.expectRight({ purpose: "dry-run" });
    expect([await rows(), await readHead(store, "t")]).toEqual([[], before]);
    await process.expectRight({ purpose: "turn" });
    await expectStored(store);
    expect(await readHead(store, "t")).toEqual({ ...before, revision: expect.any(String) });
  });

  it("is built once by processes that all catch up at the same time", async () => {
    leaveUnindexed();
    const { store } = await start(lines(4500));
    const processes = await Promise.all([1, 2, 3].map(async () => newProcess(await openedStore(current.source))));
    await Promise.all(processes.map((process) => process.expectRight()));
    expect(processes.flatMap(({ failures }) => failures)).toEqual([]);
    await expectStored(store);
  });

  it("is built for a thread of format 1", async () => {
    const words = Array.from({ length: 3000 }, (_, at) => `word${at}`).join(" ");
    const trip = withRecord("trip", "message/9", (text) => text.replace("Yes, at ten.", "A river."));
    const store = await putThreads(current.source, { trip });
    const thread = await (await opened(current.source)).getThread("trip");
    expect(seqsIn(await (await newProcess(store, "trip")).find())[0]).toContain(9);
    await thread.append(user(words));
    await thread.idle();
    await expectStored(store, "trip");
  });

  it("has room for the gaps and huge seqs of an imported thread", async () => {
    const store = await openedStore(current.source);
    const draft = draftThread("t");
    const records = lines(300).map((message, at) => ({ seq: at < 100 ? 3 * at + 1 : 2 ** 40 + at, at: 0, message }));
    copyMessages(draft, records, { lastSeq: 2 ** 41, version: 1 });
    await writeDraft(store, draft, undefined);
    await (await newProcess(store)).expectRight();
    await expectStored(store);
    await (await (await opened(current.source)).getThread("t")).erase({ text: "river" });
    expect(await (await newProcess(store)).log.texts(["index", "index/0"])).toEqual(["", ""]);
  });

  it("leaves out a damaged message", async () => {
    leaveUnindexed();
    const { store } = await start();
    await overwrite(store, { "message/70": "{" });
    const [seqs] = seqsIn(await (await newProcess(store)).find());
    expect([seqs.length, seqs.includes(70)]).toEqual([199, false]);
  });

  it.each(DAMAGES)("is rebuilt when %s", async (damage) => {
    const { thread, store, damages, events } = await start();
    const [warm, cold] = [await newProcess(store), await newProcess(await openedStore(current.source))];
    await warm.find();
    for (const [process, purpose] of [
      [cold, "turn"],
      [warm, "search"],
    ]) {
      await damages[damage]();
      await process.expectRight({ purpose });
      expect(process.failures).toEqual([]);
      await expectStored(store);
    }
    await damages[damage]();
    await thread.append(lines(1000, 201));
    await thread.idle();
    await warm.expectRight();
    await expectStored(store);
    expect(events).toEqual([]);
  });

  it.each(DAMAGES)("does not hold up a dry run, an erasure or a deletion when %s", async (damage) => {
    const { memory, thread, store, damages, rows } = await start();
    await damages[damage]();
    await (await newProcess(store)).expectRight({ purpose: "dry-run" });
    await thread.erase({ text: "week3" });
    expect(await rows()).toEqual([]);
    await (await newProcess(store)).expectRight();
    await damages[damage]();
    expect(await memory.delete({ thread: "t" })).toEqual({ threads: 1 });
  });

  it("goes with an erasure, and comes back without what was erased", async () => {
    const { thread, store, rows } = await start();
    const process = await newProcess(store);
    await process.find({ purpose: "turn" });
    await thread.erase("#70");
    expect(await rows()).toEqual([]);
    expect(await process.find({ terms: termsOf("own70x").slice(0, 1), purpose: "turn" })).toEqual([[]]);
    await thread.erase({ text: "never said" });
    await expectStored(store);
  });

  it("is not used after an erasure that stopped half-way, and goes when that is run again", async () => {
    const { thread, store, rows } = await start();
    vi.spyOn(SearchIndex.prototype, "erase").mockRejectedValueOnce(new Error("killed"));
    await expect(thread.erase({ text: "own70x" })).rejects.toThrow("killed");
    expect(await rows()).not.toEqual([]);
    await (await newProcess(store)).expectRight({ purpose: "dry-run" });
    await thread.erase({ text: "own70x" });
    expect(await rows()).toEqual([]);
  });

  it("keeps nothing of an earlier epoch when it is rebuilt before the erasure has removed it", async () => {
    const { thread, store, rows } = await start(lines(1000));
    const before = (await rows()).length;
    vi.spyOn(SearchIndex.prototype, "erase").mockRejectedValueOnce(new Error("killed"));
    await expect(thread.erase("#1-1000")).rejects.toThrow("killed");
    await (await newProcess(store)).expectRight();
    const rebuilt = await rows();
    await thread.erase("#1-1000");
    expect(await rows()).toEqual(rebuilt);
    // SQLite has a row for each message, whatever its words.
    expect(rebuilt.length).toBeLessThanOrEqual(store[SQLITE] ? before : before / 2);
  });

  const ENDINGS = {
    "an erasure": ({ thread }) => thread.erase("#1"),
    "a deletion": ({ memory }) => memory.delete({ thread: "t" }),
    "a new thread with its id": async ({ memory }) => {
      await memory.delete({ thread: "t" });
      await memory.createThread({ id: "t" });
    },
  };
  for (const [ending, end] of Object.entries(ENDINGS)) {
    it.each([10, 200])(`takes no batch that was read before ${ending}, at %i messages`, async (count) => {
      const started = await start(lines(count));
      const { store, rows } = started;
      const head = await readHead(store, "t");
      const index =
        (store[SQLITE] && new SqliteIndex(store[SQLITE])) ??
        (store[POSTGRES] && new PostgresIndex(store[POSTGRES])) ??
        SEGMENT_INDEX;
      const stored = await index.open(new Log(store, head), head);
      await end(started);
      const adding = stored.add({ messages: [{ posting: 201 * POSTINGS_PER_SEQ, terms: [7] }], through: 201 });
      expect([undefined, "not_found"]).toContain(await adding.catch(({ code }) => code));
      expect(await rows()).toEqual([]);
    });

    it(`reports no failure when ${ending} interrupts it`, async () => {
      const { thread, events } = await start([]);
      const memory = await opened(current.source);
      await thread.append(lines(3000));
      await end({ memory, thread: await memory.getThread("t") });
      await thread.idle();
      expect(events).toEqual([]);
    });
  }

  it("goes with a thread that is deleted by the store alone", async () => {
    const { store, rows } = await start();
    expect(await rows()).not.toEqual([]);
    await store.delete("t");
    expect(await rows()).toEqual([]);
  });

  it("goes with a thread that expires", async () => {
    const { store, rows } = await start(lines(200), { ttlSeconds: 600 });
    expect(await rows()).not.toEqual([]);
    await store.deleteExpired(Date.now() + 601_000, 10);
    expect(await rows()).toEqual([]);
  });

  it("answers from the log when it cannot be written, says so once, and tries again later", async () => {
    leaveUnindexed();
    const { store } = await start();
    const refusal = vi.fn(() => Promise.reject(new Error("read-only")));
    const refusing = (method) => store[method] && { [method]: (...values) => refusal() ?? store[method](...values) };
    const process = await newProcess({ ...store, ...refusing("write"), ...refusing(SQLITE), ...refusing(POSTGRES) });
    for (const purpose of [...PURPOSES, ...PURPOSES]) await process.expectRight({ purpose });
    expect(process.countMessagesRead()).toBe(200);
    expect(process.failures).toMatchObject([
      { code: "store_unavailable", message: expect.stringMatching(/read-only/) },
    ]);

    refusal.mockReturnValue(undefined);
    vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 61_000 });
    onTestFinished(() => vi.useRealTimers());
    await process.expectRight();
    await expectStored(store);
  });

  it("throws when the whole store is out", async () => {
    await start();
    const store = await openedStore(current.source);
    const { index, log, find, failures } = await newProcess(store);
    await find();
    const head = await log.head();
    await store.close();
    const finding = index.find(log, head, { terms: [7], through: 200, limit: 1, purpose: "turn" });
    await expect(finding).rejects.toMatchObject({ code: "store_unavailable" });
    expect(failures).toEqual([]);
  });
});
