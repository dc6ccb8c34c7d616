import { describe, expect, it } from "vitest";
import { callModel } from "../../src/adapters/model-call.ts";
import { ThreadfoldError } from "../../src/index.ts";
import { failure } from "../support/fitting.js";
import { FRAMEWORKS } from "../support/frameworks.js";
import { ANSWER, BUDGET, expectSoundRun, reader, readPage } from "../support/long-task.js";
import { modelServer } from "../support/model-server.js";
import { chatter, textIn } from "../support/texts.js";
import { chat, contentsOf, newThread, opened, reply, user, watchedThread } from "../support/threads.js";

const STEPS = 100;
const pages = (count) => Array.from({ length: count }, (_, at) => readPage({ page: at + 1 }));
const WAYS = ["chat", "responses"].flatMap((api) => [false, true].map((streams) => ({ api, streams })));

describe.each(FRAMEWORKS)("$name", ({ run, canBeStateless }) => {
  it.each(WAYS)(`runs ${STEPS} tool steps and recalls a folded result (%j)`, async (way) => {
    const server = await modelServer(reader(STEPS), { window: BUDGET });
    const { memory, seen } = await watchedThread();
    const { text, outputs } = await run({ ...way, server, memory, budget: BUDGET });

    expectSoundRun(server, STEPS);
    expect(text).toBe(ANSWER);
    expect(outputs.slice(0, -2)).toEqual(pages(STEPS));
    const thread = await memory.getThread("run");
    expect(await thread.info()).toMatchObject({ messageCount: 2 * STEPS + 6, version: 2 * STEPS + 6 });
    expect(textIn((await thread.messages()).at(-1).message)).toContain(ANSWER);
    const usages = seen.writes.flatMap(({ records }) => [...records].filter(([name]) => name.includes("usage/")));
    expect(usages.map(([, json]) => JSON.parse(json).usage.inputTokens)).toEqual(
      server.requests.map(({ tokens }) => tokens),
    );
  });

  it.each(canBeStateless ? [false, true] : [])("runs them with no memory (streaming: %s)", async (streams) => {
    const server = await modelServer(reader(STEPS, false), { window: BUDGET });
    const { outputs } = await run({ api: "chat", streams, server, budget: BUDGET });
    expectSoundRun(server, STEPS);
    expect(outputs).toEqual(pages(STEPS));
    expect(textIn(server.requests.at(-1).body)).not.toContain("recall_history");
  });

  it.each(WAYS)("retries once after an overflow, and then stays below it (%j)", async (way) => {
    const server = await modelServer(reader(30), { window: 4000 });
    const { text } = await run({ ...way, server, memory: await opened(), budget: 50_000 });
    expect(text).toBe(ANSWER);
    expect(server.refused).toHaveLength(1);
  });

  it("passes text on before the reply has ended", async () => {
    let onText;
    const hold = new Promise((resolve) => {
      onText = resolve;
    });
    const server = await modelServer(() => ({ say: "Nothing to read.", hold }));
    const { text } = await run({
      api: "responses",
      streams: true,
      server,
      memory: await opened(),
      budget: BUDGET,
      onText,
    });
    expect(text).toBe("Nothing to read.");
  });

  describe.each([false, true])("streaming: %s", (streams) => {
    it("gives the provider's refusal when nothing more can be cut", async () => {
      const server = await modelServer(reader(1), { window: 10 });
      const error = await failure(run({ api: "chat", streams, server, memory: await opened(), budget: BUDGET }));
      expect(error.message).toContain("maximum context length");
      expect(server.refused).toHaveLength(1);
    });

    it("throws cannot_fit as it is, and sends nothing", async () => {
      const server = await modelServer(reader(1));
      const error = await failure(run({ api: "chat", streams, server, memory: await opened(), budget: 20 }));
      expect(error).toBeInstanceOf(ThreadfoldError);
      expect(error.code).toBe("cannot_fit");
      expect(server.requests).toEqual([]);
    });

    it("throws an outage of the store as it is", async () => {
      const { store } = await watchedThread();
      const server = await modelServer(() => ({ say: "Done." }));
      const write = (...args) =>
        server.requests.length > 0 ? Promise.reject(new Error("gone")) : store.write(...args);
      const memory = await opened({ ...store, write });
      const error = await failure(run({ api: "chat", streams, server, memory, budget: BUDGET }));
      expect(error.code).toBe("store_unavailable");
    });
  });
});

describe("a call that a later one has overtaken", () => {
  const callOn = (thread, messages, send = async () => {}) =>
    callModel({ format: "openai-chat", body: { messages }, thread }, send);

  it("does not put its reply after another question", async () => {
    const thread = await newThread({ budget: 2000 });
    const slow = await callOn(thread, [user("One?"), reply("1."), user("Two?")]);
    await callOn(thread, [user("One?")]);
    await slow.finish(undefined, { message: reply("2.") });
    expect(await contentsOf(thread)).toEqual(["One?"]);
  });

  it("does not take the newer turn back to retry an overflow", async () => {
    const thread = await newThread({ budget: 50_000 });
    const history = chat([...chatter(30), { user: "And?" }]);
    const overflow = new Error("prompt is too long: 3000 tokens > 2000 maximum");
    const refusedLate = async () => {
      await callOn(thread, [...history, reply("So."), user("Newer.")]);
      throw overflow;
    };
    await expect(callOn(thread, history, refusedLate)).rejects.toBe(overflow);
    expect((await thread.context()).report).toMatchObject({ budget: 50_000, compactions: 0 });
    expect((await contentsOf(thread)).at(-1)).toBe("Newer.");
  });
});
