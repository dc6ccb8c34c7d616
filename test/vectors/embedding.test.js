import { inspect } from "node:util";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { openMemory } from "../../src/index.ts";
import { readHead } from "../../src/log/heads.ts";
import { openMemoryStore } from "../../src/stores/memory-store.ts";
import { user, watchedThread } from "../support/threads.js";
import { eraseAndDie } from "./each-store.js";
import { holdCall, openAs, openReader, standIn, TEXTS } from "./stand-in.js";

const sharedStore = () => ({ ...openMemoryStore(), close: async () => {} });
const never = () => new Promise(() => {});

function fakeClock() {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "performance"] });
  onTestFinished(() => vi.useRealTimers());
}

/** Lets background work that waits on nothing but this process run to its end. */
async function settle() {
  for (let turn = 0; turn < 50; turn++) await new Promise(setImmediate);
}

describe("what the embedder is sent", () => {
  it("has no secret, whether in a message, a call's arguments or a query", async () => {
    const [source, embedder, key] = [sharedStore(), standIn(), `sk-${"a1".repeat(20)}`];
    const { thread } = await openAs(source, embedder, [`My key is ${key}`, `${"word ".repeat(397)}${key}`]);
    const call = { id: "c", type: "function", function: { name: "log_in", arguments: '{"password":"hunter2"}' } };
    await thread.append({ role: "assistant", content: null, tool_calls: [call] });
    await thread.idle();
    await (await openReader(source, embedder)).find(`Is ${key} mine?`);
    const sent = embedder.calls.flat().join("\n");
    expect(sent.match(/\[redacted\]/g)).toHaveLength(4);
    expect(sent).not.toMatch(/sk-|hunter2/);
  });

  it("is bounded for each text and for each call", async () => {
    const embedder = standIn();
    const texts = Array.from({ length: 20 }, (_, at) => `${at} ${"😀".repeat(50_000)}`);
    await (await openAs("memory:", embedder, texts)).thread.idle();
    const sent = embedder.calls.flat().filter((text) => text.includes("😀"));
    expect(sent.map((text) => text.length <= 2000 && text.isWellFormed())).toEqual(Array(20).fill(true));
    expect(Math.max(...embedder.calls.map((call) => call.join("").length))).toBeLessThanOrEqual(16_000);
  });

  it("is read without the images", async () => {
    const { thread, seen, elsewhere } = await watchedThread({ budget: 8000 });
    const image = { type: "image_url", image_url: { url: `data:image/png;base64,${"A".repeat(40_000)}` } };
    await thread.append(user([{ type: "text", text: "Our puppy." }, image]));
    const embedder = standIn();
    seen.names.length = 0;
    await (await elsewhere({ embedder })).idle();
    expect(embedder.calls.at(-1)).toEqual([expect.stringMatching(/^Our puppy\.\n\[image.{0,40}$/)]);
    expect(seen.names.filter((name) => /message\/1\//.test(name))).toEqual([]);
  });
});

describe("an embedder that fails", () => {
  const FAULTS = {
    "throws what it was sent": (texts) => Promise.reject(new Error(`Cannot embed ${texts}`)),
    "returns too few vectors": () => [[1, 0]],
    "returns ragged vectors": (texts) => texts.map((_, at) => Array(at + 1).fill(1)),
    "returns NaN": (texts) => texts.map(() => [1, Number.NaN]),
    "returns empty vectors": (texts) => texts.map(() => []),
    "returns nothing": () => undefined,
  };

  it.each(Object.entries(FAULTS))("costs no turn if it %s, and is caught up with later", async (_, fault) => {
    const [source, embedder] = [sharedStore(), standIn()];
    const { thread, failures } = await openAs(source, embedder, TEXTS.slice(0, 1));
    await thread.idle();
    embedder.answer = fault;
    await thread.append(TEXTS.slice(1).map(user));
    await thread.idle();
    expect((await thread.context()).request.messages).toHaveLength(4);
    const reader = await openReader(source, embedder);
    expect(await reader.vectors.embedQuery("t", TEXTS[1], 1000)).toBeUndefined();
    for (const told of [failures, reader.failures]) {
      expect(told[0]).toMatchObject({ code: "embedding_failed" });
      expect(inspect(told, { depth: 9 })).not.toMatch(/sedan|Risotto|Drizzle/);
    }
    embedder.answer = embedder.answerWell;
    await thread.idle();
    expect(await reader.stored()).toEqual([1, 2, 3, 4]);
  });

  it("is tried again by itself, after pauses that double", async () => {
    fakeClock();
    const [source, embedder] = [sharedStore(), standIn()];
    embedder.answer = () => Promise.reject(new Error("out of credit"));
    const { thread, failures } = await openAs(source, embedder, TEXTS);
    const counts = [];
    for (const ms of [0, 999, 1, 1999, 1]) {
      await vi.advanceTimersByTimeAsync(ms);
      await thread.append(user("More."));
      await settle();
      counts.push(failures.length);
    }
    expect(counts).toEqual([1, 1, 2, 2, 3]);
    expect(failures[0].message).toContain("out of credit");
    embedder.answer = embedder.answerWell;
    await vi.advanceTimersByTimeAsync(4000);
    await settle();
    expect(await (await openReader(source)).stored()).toEqual([1, 2, 3, 4]);
  });

  it("is given up on when it hangs, so that idle returns", async () => {
    fakeClock();
    const { thread, failures } = await openAs("memory:", never, TEXTS);
    const idle = thread.idle();
    for (let call = 0; call < 2; call++) await settle().then(() => vi.advanceTimersByTimeAsync(30_000));
    await idle;
    expect(failures[0].message).toContain("no answer in 30 s");
  });

  it("holds up neither a turn nor close, and its signal aborts", async () => {
    const embedder = standIn();
    const held = holdCall(embedder, TEXTS[0]);
    const { memory, thread, failures } = await openAs("memory:", embedder, TEXTS);
    const signal = await held.reached;
    await thread.append(user("More."));
    expect((await thread.context()).request.messages).toHaveLength(5);
    const idle = thread.idle();
    await memory.close();
    await idle;
    expect([signal.aborted, failures]).toEqual([true, []]);
  });

  it("is not waited for by each query, unless that one can wait longer or the pause is over", async () => {
    fakeClock();
    const embedder = Object.assign(standIn(), { answer: never });
    const { vectors, failures } = await openReader(sharedStore(), embedder);
    const ask = async (waitMs) => {
      const query = vectors.embedQuery("t", "hound", waitMs);
      await vi.advanceTimersByTimeAsync(waitMs);
      return [await query, embedder.calls.length];
    };
    expect([await ask(200), await ask(200), await ask(2000), await ask(2000)]).toEqual([
      [undefined, 1],
      [undefined, 1],
      [undefined, 2],
      [undefined, 2],
    ]);
    expect(failures).toHaveLength(2);
    embedder.answer = embedder.answerWell;
    await vi.advanceTimersByTimeAsync(10_000);
    expect(await ask(200)).toEqual([expect.any(Object), 3]);
  });

  it("embeds the rest when it always refuses one text, and gives that one up", async () => {
    const [source, embedder] = [sharedStore(), standIn()];
    embedder.answer = (texts) =>
      texts.includes(TEXTS[1]) ? Promise.reject(new Error(TEXTS[1])) : embedder.answerWell(texts);
    const { thread, failures } = await openAs(source, embedder, TEXTS);
    await thread.idle();
    expect(await (await openReader(source)).find("storm")).toEqual([4]);
    for (let time = 0; time < 5; time++) await thread.idle();
    expect(failures.map(({ message }) => message)).toEqual(Array(3).fill(expect.stringContaining("failed on #2")));
    expect(inspect(failures)).not.toContain("sedan");
  });

  it("embeds the start of a text that it finds too long", async () => {
    const [source, embedder] = [sharedStore(), standIn()];
    embedder.answer = (texts) =>
      texts.some(({ length }) => length > 500) ? Promise.reject(new Error("too long")) : embedder.answerWell(texts);
    const { thread, failures } = await openAs(source, embedder, ["A cello. ".repeat(100), ...TEXTS]);
    await thread.idle();
    expect([await (await openReader(source)).find("melody"), failures]).toEqual([[1], []]);
  });

  it("does not start again for ever when every answer is another model's", async () => {
    let shift = 0;
    const { thread, failures } = await openAs("memory:", (texts) => standIn({ shift: shift++ })(texts), TEXTS);
    await thread.idle();
    expect(failures[0].message).toContain("The model keeps changing");
  });
});

describe("closeness", () => {
  it.each([
    ["constant", () => [0.3, 0.7, 0.1]],
    ["zero", () => [0, 0, 0]],
  ])("finds nothing among %s vectors", async (_, vector) => {
    const [source, embedder] = [sharedStore(), async (texts) => texts.map(vector)];
    const { thread, failures } = await openAs(source, embedder, TEXTS);
    await thread.idle();
    const reader = await openReader(source, embedder);
    expect([await reader.find("hound"), failures, reader.failures]).toEqual([[], [], []]);
  });

  it("finds the only message of a thread, if it is on the subject", async () => {
    const source = sharedStore();
    await (await openAs(source, standIn(), TEXTS.slice(0, 1))).thread.idle();
    const reader = await openReader(source);
    expect([await reader.find("hound"), await reader.find("storm")]).toEqual([[1], []]);
  });
});

describe("a thread that is behind", () => {
  it("is embedded after a search, but not after a dry run", async () => {
    const source = sharedStore();
    await openAs(source, undefined, TEXTS);
    const reader = await openReader(source);
    await reader.find("hound").then(settle);
    expect(await reader.stored()).toEqual([]);
    await reader.find("hound", { isDryRun: false }).then(settle);
    expect(await reader.find("hound")).toEqual([1]);
  });

  it("is embedded again when only the model's name has changed", async () => {
    const [source, renamed] = [sharedStore(), standIn({ model: "two" })];
    await (await openAs(source, standIn({ model: "one" }), TEXTS)).thread.idle();
    await (await openAs(source, renamed)).thread.idle();
    expect(renamed.saw()).toEqual(TEXTS);
  });

  it("is embedded again when the model changes under a running process", async () => {
    const [source, embedder] = [sharedStore(), standIn()];
    const { thread } = await openAs(source, embedder, TEXTS);
    await thread.idle();
    embedder.answer = standIn({ shift: 1 }).answerWell;
    await thread.append(user("A cello."));
    await thread.idle();
    const reader = await openReader(source, embedder);
    expect([await reader.find("automobile"), await reader.find("melody")]).toEqual([[2], [5]]);
  });

  it("loses the vectors that a killed erasure left, even those of an earlier model", async () => {
    const [source, other] = [sharedStore(), standIn({ shift: 1 })];
    await (await openAs(source, standIn(), TEXTS)).thread.idle();
    await eraseAndDie(source, "sedan");
    const held = holdCall(other, TEXTS[0]);
    void (await openAs(source, other)).thread.idle();
    await held.reached;
    const reader = await openReader(source);
    expect(await reader.stored()).toEqual([1, 3, 4]);
    await (await openAs(source)).thread.erase("#4");
    expect(await reader.stored()).toEqual([1, 3]);
  });

  it("gets a damaged vector back, and is not held up by a damaged message", async () => {
    const [source, embedder] = [sharedStore(), standIn()];
    await openAs(source, undefined, TEXTS);
    const reader = await openReader(source, embedder);
    await reader.overwrite("message/2", "{");
    await reader.vectors.idle(await readHead(source, "t"));
    await reader.overwrite("vector/3", "{");
    await reader.find("supper", { isDryRun: false }).then(settle);
    expect([await reader.stored(), await reader.find("supper")]).toEqual([[1, 3, 4], [3]]);
    expect(embedder.saw()).toEqual([TEXTS[0], TEXTS[2], TEXTS[3], TEXTS[2]]);
  });
});

it("finds nothing, and tells onEvent, when the vectors cannot be read", async () => {
  const source = sharedStore();
  await (await openAs(source, standIn(), TEXTS)).thread.idle();
  const readRecords = (thread, names) =>
    names[0]?.includes("/vector") ? Promise.reject(new Error("disk fault")) : source.readRecords(thread, names);
  const reader = await openReader({ ...source, readRecords });
  expect([await reader.find("hound"), reader.failures]).toMatchObject([[], [{ code: "embedding_failed" }]]);
});

it("writes no record of vectors without an embedder, not even in an erasure", async () => {
  const { thread, seen } = await watchedThread({ budget: 8000 });
  await thread.append(TEXTS.map(user));
  await thread.erase("#1");
  await thread.idle();
  expect(seen.writes.flatMap(({ records }) => [...records.keys()]).join()).not.toContain("vector");
});

it("refuses an embedder that is not a function", async () => {
  await expect(openMemory("memory:", { embedder: { model: "x" } })).rejects.toMatchObject({ code: "invalid_config" });
});
