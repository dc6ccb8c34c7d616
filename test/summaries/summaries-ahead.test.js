import { describe, expect, it, onTestFinished, vi } from "vitest";
import { call } from "../support/speak.js";
import { FAILURES, gated, recording, threadWith, turns } from "../support/summaries.js";
import { digestIn, prose, textIn } from "../support/texts.js";
import { chat, user } from "../support/threads.js";

const budget = 2000;

/** Talks for `count` turns, and gives each request. With `waits`, a summary finishes before the next turn. */
async function talk(thread, count, { waits = true } = {}) {
  const contexts = [];
  for (const message of turns(count)) {
    await thread.append(message);
    if (message.role === "user") contexts.push(await thread.context());
    if (waits) await thread.idle();
  }
  return contexts;
}

const withNoSummarizer = async (count) => talk((await threadWith([], {}, { budget })).thread, count);

/** A thread so near its budget that its next request begins a summary. */
const nearlyFull = (options) => threadWith(turns(14), options, { budget });

describe("a summary ahead of need", () => {
  it("is begun before the budget is reached, enters only at a compaction, and is made once for each", async () => {
    const { summarizer, requests } = recording();
    const { thread, events } = await threadWith([], { summarizer }, { budget });
    const contexts = await talk(thread, 60);
    for (const [at, { request, report }] of contexts.slice(1).entries()) {
      const before = contexts[at];
      if (report.compactions === before.report.compactions)
        expect(request.messages.slice(0, -2)).toEqual(before.request.messages);
      else
        expect(digestIn(request).match(/Summary \d+/g)).toEqual(
          Array.from({ length: report.compactions }, (_, at) => `Summary ${at + 1}`),
        );
      expect(report.tokensAfter).toBeLessThanOrEqual(budget);
    }
    const { compactions } = contexts.at(-1).report;
    expect(compactions).toBeGreaterThan(4);
    expect(events.map(({ type }) => type).slice(0, 2 * compactions)).toEqual(
      Array(compactions).fill(["summary", "compaction"]).flat(),
    );
    const seqs = requests.flatMap(({ prompt }) => prompt.match(/(?<=\[#)\d+/g)).map(Number);
    expect(seqs).toEqual(seqs.map((_, at) => at + 1));
  });

  it("is begun sooner when the turns are growing", async () => {
    const usedAtFirstCall = async (wordsAt) => {
      const { summarizer, requests } = recording();
      const { thread } = await threadWith([user("Go")], { summarizer }, { budget: 10_000 });
      for (let step = 0; ; step++) {
        await thread.append(chat([call("look", { step }, prose(wordsAt(step), step))]));
        const { report } = await thread.context();
        await thread.idle();
        if (requests.length > 0) return report.tokensAfter;
      }
    };
    expect(await usedAtFirstCall(() => 100)).toBeGreaterThan(8000);
    expect(await usedAtFirstCall((step) => 100 + 100 * step)).toBeLessThan(7200);
  });

  it("is not begun when the policy forbids it, or far from the budget", async () => {
    const { summarizer, requests } = recording();
    await talk((await threadWith([], { summarizer, policy: { summarize: false } }, { budget })).thread, 30);
    await talk((await threadWith([], { summarizer })).thread, 30);
    expect(requests).toEqual([]);
  });

  it("is never waited for, has one call in flight, and enters at a later compaction if it is late", async () => {
    const { summarizer, requests, called, finish } = gated();
    const { thread } = await threadWith([], { summarizer }, { budget });
    expect(await talk(thread, 30, { waits: false })).toEqual(await withNoSummarizer(30));
    await called;
    const before = await thread.context();
    expect(requests).toHaveLength(1);
    finish();
    await thread.idle();
    expect(await thread.context()).toEqual(before);
    expect(digestIn((await talk(thread, 10)).at(-1).request)).toContain("- Summary 1.");
  });

  it.each(FAILURES)(
    "is only an event when the summarizer %s, and is tried ever more rarely",
    async (_, summarizer, words) => {
      const { thread, events } = await threadWith([], { summarizer, summary: { timeoutSeconds: 0.02 } }, { budget });
      expect(await talk(thread, 70)).toEqual(await withNoSummarizer(70));
      const failures = events.filter(({ type }) => type !== "compaction");
      expect(failures.length).toSatisfy((count) => count >= 3 && count <= 5);
      expect(failures[0]).toMatchObject({
        type: "failure",
        error: { code: "summary_failed", message: expect.stringMatching(words) },
      });
      expect(await thread.messages({ isSummary: true })).toEqual([]);
    },
  );

  it("works off a long backlog four calls at a time", async () => {
    const { summarizer, requests } = recording();
    const { thread } = await threadWith(
      turns(300),
      { summarizer: Object.assign(summarizer, { window: 2000 }) },
      { budget },
    );
    while (requests.length === 0) await talk(thread, 1);
    expect(requests).toHaveLength(4);
    const [{ handle }] = await thread.messages({ isSummary: true });
    expect(handle).toBe(`#1-${requests[3].prompt.match(/(?<=\[#)\d+/g).at(-1)}`);
  });

  it("is discarded after a rewind into what it covers, but not after one of the last reply", async () => {
    for (const [seq, count] of [
      [4, 0],
      [27, 1],
    ]) {
      const { summarizer, called, finish } = gated();
      const { thread } = await nearlyFull({ summarizer });
      await thread.context();
      await called;
      await thread.rewind(seq, { append: turns(14, 50) });
      finish();
      await thread.idle();
      expect(await thread.messages({ isSummary: true })).toHaveLength(count);
      expect(textIn(await thread.context()).includes("Summary 1")).toBe(count === 1);
    }
  });

  it("is discarded when another process deletes the thread and makes it again", async () => {
    const [{ summarizer, called, finish }, entries] = [gated(), []];
    const { memory, thread, elsewhere } = await nearlyFull();
    const events = [];
    const other = await elsewhere({
      summarizer,
      onEvent: (event) => events.push(event),
      workspace: { append: (_, text) => entries.push(text) },
    });
    await other.context();
    await called;
    await memory.delete({ thread: thread.id });
    const successor = await memory.createThread({ id: thread.id });
    await successor.append(turns(14));
    finish();
    await other.idle();
    expect([await successor.messages({ isSummary: true }), entries, events]).toEqual([[], [], []]);
  });

  it.each([
    ["the memory is closed", ({ memory }) => memory.close()],
    ["the thread is deleted", ({ memory, thread }) => memory.delete({ thread: thread.id })],
  ])("is aborted when %s, even if the summarizer takes no notice", async (_, end) => {
    const { summarizer, called } = gated();
    const watched = await nearlyFull({ summarizer });
    await watched.thread.context();
    const { signal } = await called;
    await end(watched);
    await watched.thread.idle();
    expect([signal.aborted, watched.events]).toEqual([true, []]);
  });

  it("is left to the process that began it, until that one has been silent too long", async () => {
    const [first, second] = [gated(), recording()];
    const { thread, elsewhere } = await nearlyFull({ summarizer: first.summarizer });
    const other = await elsewhere({ summarizer: second.summarizer });
    await thread.context();
    await first.called;
    await other.context().then(() => other.idle());
    expect(second.requests).toEqual([]);

    vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 301_000 });
    onTestFinished(() => vi.useRealTimers());
    await other.context().then(() => other.idle());
    first.finish("- Too late.");
    await thread.idle();
    expect(await thread.messages({ isSummary: true })).toMatchObject([{ message: user("- Summary 1.") }]);
  });

  it("has at most eight in flight in one memory", async () => {
    const { summarizer, requests, finish } = gated();
    const { memory } = await threadWith([], { summarizer });
    const threads = await Promise.all(Array.from({ length: 12 }, () => memory.createThread({ budget })));
    for (const thread of threads) await thread.fit(turns(14));
    finish();
    await Promise.all(threads.map((thread) => thread.idle()));
    expect(requests).toHaveLength(8);
  });

  it("stays within its part of a small room, however much the summarizer writes", async () => {
    const { summarizer } = recording((_, number) => ({ text: prose(500 + 20 * number, number) }));
    const contexts = await talk((await threadWith([], { summarizer }, { budget })).thread, 60);
    for (const part of ["Messages #1-", "clipped", "Question 1."])
      expect(digestIn(contexts.at(-1).request)).toContain(part);
    expect(contexts.at(-1).report.compactions).toBeLessThanOrEqual(
      (await withNoSummarizer(60)).at(-1).report.compactions + 1,
    );
  });
});

it("a listener that throws or rejects fails nothing, and the library prints nothing", async () => {
  const printed = ["log", "warn", "error"].map((method) => vi.spyOn(console, method));
  onTestFinished(() => vi.restoreAllMocks());
  for (const onEvent of [() => JSON.parse("{"), () => Promise.reject(new Error("late"))]) {
    const { thread } = await threadWith([], { onEvent, summarizer: FAILURES[0][1] }, { budget });
    expect((await talk(thread, 20)).at(-1).report).toEqual((await withNoSummarizer(20)).at(-1).report);
  }
  expect(printed.flatMap(({ mock }) => mock.calls)).toEqual([]);
});
