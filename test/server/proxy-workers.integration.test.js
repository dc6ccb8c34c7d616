import { once } from "node:events";
import { request } from "node:http";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import Anthropic from "@anthropic-ai/sdk";
import OpenAI from "openai";
import { describe, expect, it, onTestFinished } from "vitest";
import { fit } from "../../src/index.ts";
import { openDatabase } from "../../src/stores/sqlite-file.ts";
import { folder } from "../support/command.js";
import { describeStores } from "../support/each-store.js";
import { answerJson, proxyBefore, recordingUpstream } from "../support/proxying.js";
import { HAS_REDIS, startRedis, until } from "../support/servers.js";
import { begin, send } from "../support/serving.js";
import { STORES } from "../support/stores.js";
import { chatter } from "../support/texts.js";
import { chat, contentsOf, opened, reply, user } from "../support/threads.js";

const CHAT = "/v1/chat/completions";
const HISTORY = chat(chatter(400));
const turn = (turns) => ({ model: "gpt-4.1", messages: HISTORY.slice(0, 2 * turns + 1) });

/** Over the 64 kB that the main thread fits. */
const LARGE = turn(150);
const SMALL = turn(2);

const answerWith = (content) => (response) =>
  answerJson(response, { choices: [{ message: reply(content), finish_reason: "stop" }] });

const untilMetrics = (server, wanted) => until(async () => expect(await server.metrics()).toMatchObject(wanted));

/** A proxy on SQLite, whose threads wait until `unlock` is called. */
async function lockedProxy(flags = []) {
  const path = join(folder(), "threads.db");
  const server = await proxyBefore(undefined, ["--budget", "8k", "--store", `sqlite:${path}`, ...flags]);
  await send(server.url, `/threads/first${CHAT}`, { body: LARGE });
  const database = await openDatabase(path);
  onTestFinished(() => database.close());
  await until(() => database.exec("BEGIN IMMEDIATE"));
  return { ...server, path, unlock: () => database.exec("ROLLBACK") };
}

describeStores(STORES, (store) => {
  it("keeps one thread as it grows from the main thread to a worker", async () => {
    const address = typeof store.source === "string" ? store.source : "memory:";
    const server = await proxyBefore(answerWith("Noted."), ["--budget", "8k", "--store", address]);
    await send(server.url, `/threads/work${CHAT}`, { body: SMALL });
    expect(await server.metrics()).toMatchObject({ threadfold_workers: 0 });
    const messages = [...SMALL.messages, reply("Noted."), ...turn(399).messages];
    const { headers } = await send(server.url, `/threads/work${CHAT}`, { body: { ...LARGE, messages } });
    expect(Number(headers["x-threadfold-tokens-after"])).toBeLessThanOrEqual(8000);
    await untilMetrics(server, {
      threadfold_workers: 1,
      threadfold_compactions_total: expect.toSatisfy((count) => count > 0),
    });
    await until(async () =>
      expect((await server.api("threads")).threads).toMatchObject([{ messageCount: messages.length + 1 }]),
    );
    server.child.kill("SIGTERM");
    expect([await server.exited, server.notices().filter((line) => !line.includes("warning"))]).toEqual([0, []]);
  });
});

describe("a worker", () => {
  it("sends what fit returns, the very bytes if nothing changes, and the usual errors", async () => {
    const { url, seen, metrics } = await proxyBefore(undefined, ["--budget", "30k"]);
    const spaced = JSON.stringify(LARGE, null, 1);
    await send(url, CHAT, { body: spaced });
    await send(url, CHAT, { body: turn(399) });
    const zipped = gzipSync(JSON.stringify(turn(399)));
    expect(zipped.length).toBeLessThan(60_000);
    await send(url, CHAT, { body: zipped, headers: { "content-encoding": "gzip" } });
    const { request: fitted } = await fit(turn(399), { budget: 30_000 });
    expect([String(seen[0].bytes), seen[1].json(), seen[2].json()]).toEqual([spaced, fitted, fitted]);
    expect(await metrics()).toMatchObject({ 'threadfold_fit_seconds_count{size="large"}': 3 });

    const broken = await send(url, CHAT, { body: spaced.slice(0, -1) });
    expect([broken.status, broken.json().error.code]).toEqual([400, "invalid_input"]);
  });

  it("shares what an overflow teaches it with the main thread", async () => {
    const { url, seen } = await proxyBefore(
      (response, { bytes }) =>
        bytes.length > 25_000 ? answerJson(response, { error: { message: "Prompt too long" } }, 400) : response.end(),
      ["--budget", "16k"],
    );
    expect((await send(url, CHAT, { body: LARGE })).status).toBe(200);
    const calls = seen.length;
    expect(calls).toBeGreaterThan(1);
    await send(url, CHAT, { body: LARGE });
    expect((await send(url, CHAT, { body: turn(70) })).status).toBe(200);
    expect(seen).toHaveLength(calls + 2);
  });

  it("summarizes", async () => {
    const summary = "They planned the harvest.";
    const summarizer = await recordingUpstream(answerWith(summary));
    const flags = ["--summarizer-url", `${summarizer.origin}/v1`, "--summarizer-model", "gpt-4.1-mini"];
    const { url, seen } = await proxyBefore(undefined, ["--budget", "3000", ...flags]);
    for (let turns = 150; turns < 399 && !seen.at(-1)?.bytes.includes(summary); turns += 2)
      await send(url, `/threads/work${CHAT}`, { body: turn(turns) });
    expect(String(seen.at(-1).bytes)).toContain(summary);
  });

  it("stores a long streamed reply that ends after the server was told to stop", async () => {
    const store = `sqlite:${join(folder(), "threads.db")}`;
    const event = (content, finish_reason) =>
      `data: ${JSON.stringify({ choices: [{ index: 0, delta: { role: "assistant", content }, finish_reason }] })}\n\n`;
    const words = Array.from({ length: 2000 }, (_, at) => `wörd${at} `);
    let stream;
    const server = await proxyBefore(
      (response) => {
        stream = response.writeHead(200, { "content-type": "text/event-stream" });
        for (const word of words) stream.write(event(word));
      },
      ["--budget", "8k", "--store", store],
    );
    const answer = buffer(await begin(server.url, `/threads/work${CHAT}`, { body: LARGE }));
    server.child.kill("SIGTERM");
    await until(() => expect(fetch(`${server.url}/health`)).rejects.toThrow());
    stream.end(event("End.", "stop"));
    await answer;
    expect(await server.exited).toBe(0);
    const memory = await opened(store);
    const thread = await memory.getThread((await memory.listThreads()).threads[0].id);
    expect((await contentsOf(thread)).at(-1)).toBe(`${words.join("")}End.`);
  });

  it("does not hold up the next request on a connection while it stores a reply of a known length", async () => {
    const path = join(folder(), "threads.db");
    const text = JSON.stringify({ choices: [{ message: reply("Noted."), finish_reason: "stop" }] });
    let database;
    const server = await proxyBefore(
      async (response) => {
        if (server.seen.length === 1) await until(() => database.exec("BEGIN IMMEDIATE"));
        response.writeHead(200, { "content-type": "application/json", "content-length": text.length }).end(text);
      },
      ["--budget", "8k", "--store", `sqlite:${path}`],
    );
    database = await openDatabase(path);
    onTestFinished(() => database.close());
    await send(server.url, `/threads/work${CHAT}`, { body: LARGE });
    expect((await send(server.url, CHAT, { body: SMALL })).status).toBe(200);
    database.exec("ROLLBACK");
    server.child.kill("SIGTERM");
    expect([await server.exited, server.notices()]).toEqual([0, []]);
    const { threads } = await (await opened(`sqlite:${path}`)).listThreads();
    expect(threads).toMatchObject([{ messageCount: LARGE.messages.length + 1 }]);
  });

  it("is replaced when it runs out of memory", async () => {
    const store = `sqlite:${join(folder(), "threads.db")}`;
    const flags = ["--budget", "8k", "--workers", "1", "--store", store];
    const server = await proxyBefore(undefined, flags, { NODE_OPTIONS: "--max-old-space-size=100" });
    const messages = Array.from({ length: 90_000 }, (_, at) => (at % 2 ? reply : user)(`Line ${at}.`));
    const failed = await send(server.url, `/threads/huge${CHAT}`, { body: { model: "gpt-4.1", messages } });
    expect([failed.status, failed.json().error.message]).toEqual([503, expect.stringMatching(/stopped.*memory/)]);
    for (const body of [SMALL, LARGE])
      expect((await send(server.url, `/threads/work${CHAT}`, { body })).status).toBe(200);
    await untilMetrics(server, { 'threadfold_errors_total{code="worker_died"}': 1, threadfold_queue_bytes: 0 });
    server.child.kill("SIGTERM");
    expect(await server.exited).toBe(0);
  });

  it.skipIf(!HAS_REDIS)("starts while the store is down, and uses it once it is back", async () => {
    const redis = await startRedis();
    onTestFinished(() => redis.remove());
    const { url } = await proxyBefore(undefined, ["--budget", "8k", "--store", redis.url]);
    const statusAt = async (prefix) => (await send(url, prefix + CHAT, { body: LARGE })).status;
    await redis.stop();
    expect([await statusAt(""), await statusAt("/threads/work")]).toEqual([200, 503]);
    await redis.start();
    await until(async () => expect(await statusAt("/threads/work")).toBe(200));
  });
});

describe("the queue", () => {
  it("lets small and medium requests pass a long history", async () => {
    const server = await proxyBefore(undefined, ["--budget", "8k"]);
    for (const body of [SMALL, LARGE]) await send(server.url, CHAT, { body });
    const long = send(server.url, CHAT, { body: { model: "gpt-4.1", messages: chat(chatter(2000)) } });
    await untilMetrics(server, { threadfold_queue_requests: 1 });
    for (const body of [SMALL, LARGE]) await send(server.url, CHAT, { body });
    expect(await server.metrics()).toMatchObject({ threadfold_queue_requests: 1, threadfold_workers: 2 });
    expect((await long).status).toBe(200);
  });

  it("drops a request whose client hangs up while it waits", async () => {
    const server = await lockedProxy();
    const leaving = request(`${server.url}/threads/gone${CHAT}`, { method: "POST" }).on("error", () => {});
    leaving.end(JSON.stringify(LARGE));
    await untilMetrics(server, { threadfold_queue_requests: 1 });
    leaving.destroy();
    await untilMetrics(server, { 'threadfold_requests_total{route="proxy",status="499"}': 1 });
    server.unlock();
    await untilMetrics(server, { threadfold_queue_requests: 0, threadfold_queue_bytes: 0 });
    const { threads } = await server.api("threads");
    expect(threads.filter(({ id, messageCount }) => id.startsWith("gone") && messageCount !== 0)).toEqual([]);
    expect([server.seen.length, server.notices()]).toEqual([1, []]);
  });

  it("refuses large requests past its length, and no small one", async () => {
    const server = await lockedProxy(["--max-queue", "1"]);
    const waiting = send(server.url, `/threads/work${CHAT}`, { body: LARGE });
    await untilMetrics(server, { threadfold_queue_requests: 1 });
    const [large, small] = await Promise.all([LARGE, SMALL].map((body) => send(server.url, CHAT, { body })));
    server.unlock();
    expect([large.status, small.status, (await waiting).status]).toEqual([503, 200, 200]);
    expect(large.json().error).toMatchObject({ code: "overloaded", message: expect.stringMatching(/--max-queue\./) });
  });

  it("refuses those past its bytes in each provider's words, and their clients try again", async () => {
    const server = await proxyBefore(answerWith("Yes."), ["--budget", "8k", "--max-queue-mb", "1"]);
    const stalled = request(server.url + CHAT, { method: "POST" }).on("error", () => {});
    stalled.write(Buffer.alloc(2e6, " "));
    await untilMetrics(server, { threadfold_queue_bytes: 2e6 });

    const contents = [{ role: "user", parts: [{ text: JSON.stringify(LARGE) }] }];
    const refusals = await Promise.all([
      send(server.url, "/v1beta/models/gemini-2.5-flash:generateContent", { body: { contents } }),
      send(server.url, "/model/amazon.nova-pro-v1/converse", { body: LARGE }),
    ]);
    expect(refusals.map(({ status, headers }) => `${status} ${headers["retry-after"]}`)).toEqual(["503 2", "503 2"]);
    expect(refusals[0].json().error.status).toBe("UNAVAILABLE");
    expect(refusals[1].headers["x-amzn-errortype"]).toBe("ServiceUnavailableException");

    const [openai, anthropic] = [
      new OpenAI({ baseURL: `${server.url}/v1`, apiKey: "a", maxRetries: 10 }),
      new Anthropic({ baseURL: server.url, apiKey: "a", authToken: null, maxRetries: 10 }),
    ];
    const calls = Promise.all([
      openai.chat.completions.create(LARGE),
      anthropic.messages.create({ ...LARGE, model: "claude-haiku-4-5", max_tokens: 100 }),
    ]);
    await until(async () =>
      expect((await server.metrics())['threadfold_errors_total{code="overloaded"}']).toBeGreaterThanOrEqual(4),
    );
    await once(stalled.destroy(), "error");
    await calls;
    expect(server.seen).toHaveLength(2);
    expect(server.notices()[0]).toContain("--max-queue-mb");
  });
});
