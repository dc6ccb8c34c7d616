import { describe, expect, it, onTestFinished, vi } from "vitest";
import { countTokens } from "../../src/index.ts";
import { CLIENTS } from "../support/clients.js";
import { reader } from "../support/long-task.js";
import { modelServer } from "../support/model-server.js";
import { proxyHere } from "../support/proxy-here.js";
import { answerEvents, answerJson, proxyBefore, recordingUpstream } from "../support/proxying.js";
import { send, serving } from "../support/serving.js";
import { chatter, digestIn, prose } from "../support/texts.js";
import { chat, user } from "../support/threads.js";

const CHAT = "/v1/chat/completions";
const LIMIT = 6000;
const history = chat(chatter(120));
const turn = (count, more) => ({ model: "gpt-4.1", messages: history.slice(0, 2 * count + 1), ...more });

const named = (tokens) => `prompt token count of ${tokens} exceeds the limit of ${LIMIT}`;
const unnamed = () => "Prompt too long";
const refuse = (response, message) => answerJson(response, { error: { message } }, 400);
const failInStream = (response, message) => answerEvents(response, [{ choices: [] }, { error: { message } }]);

/** A proxy in this process, so that its clock can be set, before a model that takes `LIMIT` tokens. */
async function limited(wording, fail = refuse, takes = (tokens) => tokens <= LIMIT) {
  const { origin, seen } = await recordingUpstream(async (response, { json }) => {
    const { total } = await countTokens(json());
    return takes(total, json()) ? answerJson(response, {}) : fail(response, wording(total));
  });
  const { url } = await proxyHere(origin, { budget: 50_000 });
  /** How many calls the upstream got for this one, and the size of the last. */
  const ask = async (body, headers) => {
    const before = seen.length;
    const reply = await send(url, CHAT, { body, headers: { authorization: "Bearer a", ...headers } });
    const tokens = Number(reply.headers["x-threadfold-tokens-after"]);
    return { calls: seen.length - before, status: reply.status, tokens, sent: seen.at(-1).json().messages };
  };
  return ask;
}

describe.each([
  ["names its limit", named],
  ["names none", unnamed],
])("with no thread, after a provider that %s", (_, wording) => {
  it("sends later turns once, each beginning as the retry did", async () => {
    const ask = await limited(wording);
    const first = await ask(turn(80));
    expect(first).toMatchObject({ status: 200, calls: expect.toSatisfy((calls) => calls > 1) });
    expect(await ask(turn(80))).toEqual({ ...first, calls: 1 });
    const next = await ask(turn(81));
    expect(next.calls).toBe(1);
    expect(digestIn(next.sent)).toBe(digestIn(first.sent));
  });

  it("keeps the limit to that model, credential and betas, and for an hour", async () => {
    vi.useFakeTimers({ toFake: ["Date"] });
    onTestFinished(() => vi.useRealTimers());
    const ask = await limited(wording);
    const betas = { "anthropic-beta": "one,two" };
    await ask(turn(80), betas);
    const isRefused = async (...args) => (await ask(...args)).calls > 1;
    expect(await isRefused(turn(80), { "anthropic-beta": "two, one", "x-request-id": "7" })).toBe(false);
    expect(await isRefused(turn(80, { model: "gpt-4o" }), betas)).toBe(true);
    expect(await isRefused(turn(80), { ...betas, authorization: "Bearer b" })).toBe(true);
    expect(await isRefused(turn(80), { "anthropic-beta": "one" })).toBe(true);
    expect(await isRefused(turn(80, { anthropic_beta: ["three"] }), betas)).toBe(true);
    vi.advanceTimersByTime(59 * 60_000);
    expect(await isRefused(turn(80), betas)).toBe(false);
    vi.advanceTimersByTime(2 * 60_000);
    expect(await isRefused(turn(80), betas)).toBe(true);
  });
});

describe("with no thread", () => {
  it("learns a limit that is named in mid-stream, and nothing from an overflow there that names none", async () => {
    for (const [wording, isLearnt] of [
      [named, true],
      [unnamed, false],
    ]) {
      const ask = await limited(wording, failInStream);
      expect((await ask(turn(80))).tokens).toBeGreaterThan(LIMIT);
      expect((await ask(turn(81))).tokens <= LIMIT).toBe(isLearnt);
    }
  });

  it("learns nothing when no limit is named and no retry helps, or from a rate limit", async () => {
    const perMinute = () => "Request too large on tokens per minute (TPM): Limit 6000, please reduce your message size";
    const tooLarge = (response, message) => answerJson(response, { error: { message } }, 413);
    for (const [wording, calls] of [
      [unnamed, 4],
      [perMinute, 1],
    ]) {
      const ask = await limited(wording, tooLarge, (_, { user }) => user === "lucky");
      expect(await ask(turn(80))).toMatchObject({ status: 413, calls });
      expect((await ask(turn(80, { user: "lucky" }))).sent).toEqual(turn(80).messages);
    }
  });

  it("learns nothing from a request whose output limit took most of the window", async () => {
    const wording = (tokens) => `This model's maximum context length is ${LIMIT} tokens (${tokens} in the messages).`;
    const ask = await limited(wording, refuse, (tokens, { max_tokens = 0 }) => tokens + max_tokens <= LIMIT);
    expect(await ask(turn(20, { max_tokens: 4500 }))).toMatchObject({ status: 200, calls: 3 });
    expect((await ask(turn(30))).sent).toEqual(turn(30).messages);
  });

  it("lets the provider judge a request that cannot meet the learned budget", async () => {
    const ask = await limited(named);
    await ask(turn(80));
    let words = 3000;
    const body = () => ({ model: "gpt-4.1", messages: [{ role: "system", content: prose(words) }, user("Go.")] });
    while ((await countTokens(body())).total < 0.93 * LIMIT) words += 100;
    expect(await ask(body())).toMatchObject({ status: 200, calls: 1 });
  });
});

describe.each(["", "/threads/t"])("a model that is not known, at %j", (prefix) => {
  it.each([
    ["names its limit", CLIENTS[0], "/v1/chat/completions"],
    ["names none", CLIENTS[1], "/v1/responses"],
  ])("is forwarded until a provider that %s first overflows, and is then fitted", async (_, { format }, path) => {
    const server = await modelServer(() => ({ say: "Yes." }), { window: 4000 });
    const { url, api, printed } = await serving(["--upstream", server.origin]);
    const reasons = [];
    for (let count = 0; count < 60; count++) {
      const messages = history.slice(0, 2 * count + 1);
      const body = { model: "tern-7", [format === "openai-chat" ? "messages" : "input"]: messages };
      const { status, headers } = await send(url, prefix + path, { body });
      expect(status).toBe(200);
      reasons.push(headers["x-threadfold-unfitted"]);
      if (server.refused.length === 0) expect(server.requests.at(-1).raw).toBe(JSON.stringify(body));
      expect(reasons.at(-1)).toBe(server.refused.length === 0 ? "unknown-model" : undefined);
    }
    expect(server.refused).toHaveLength(1);
    expect(printed().match(/window of the model "tern-7" is not known/g)).toHaveLength(1);
    const { threads } = await api("threads");
    expect(threads.map(({ messageCount }) => messageCount)).toEqual(prefix ? [120] : []);
    for (const { id } of threads) expect((await api("summary", { id })).budget).toBeLessThan(4000);
  });
});

it("gives a thread the budget of a known model that follows one that is not", async () => {
  const server = await modelServer(reader(0, false));
  const { url, api } = await serving(["--upstream", server.origin]);
  await send(url, `/threads/t${CHAT}`, { body: turn(1, { model: "tern-7" }) });
  const { headers } = await send(url, `/threads/t${CHAT}`, { body: turn(119, { model: "gpt-4" }) });
  expect(headers).not.toHaveProperty("x-threadfold-unfitted");
  expect(Number(headers["x-threadfold-tokens-after"])).toBeLessThan(8192);
  expect((await api("threads")).threads).toHaveLength(1);
});

const stop_reason = "model_context_window_exceeded";

it.each([
  ["Anthropic's stop reason", "/v1/messages", (out) => answerJson(out, { type: "message", stop_reason })],
  ["that in a stream", "/v1/messages", (out) => answerEvents(out, [{ type: "message_delta", delta: { stop_reason } }])],
  ["Z.ai's finish reason", CHAT, (out) => answerEvents(out, [{ choices: [{ finish_reason: stop_reason }] }])],
  ["vLLM's error event", CHAT, (out) => answerEvents(out, [{ object: "error", message: "prompt is too long" }])],
  [
    "MiniMax's status",
    CHAT,
    (out) => answerJson(out, { base_resp: { status_code: 2013, status_msg: "context window exceeds limit" } }),
  ],
])("passes on a 200 with %s, and makes the thread's next request smaller", async (_, path, respond) => {
  const { url, seen } = await proxyBefore(respond, ["--budget", "50k"]);
  for (const count of [80, 81])
    expect((await send(url, `/threads/t${path}`, { body: turn(count, { max_tokens: 9 }) })).status).toBe(200);
  expect(seen).toHaveLength(2);
  expect(seen[1].bytes.length).toBeLessThan(0.8 * seen[0].bytes.length);
});
