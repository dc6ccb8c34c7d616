import { gzipSync } from "node:zlib";
import { describe, expect, it, onTestFinished } from "vitest";
import { fit } from "../../src/index.ts";
import { proxyBefore } from "../support/proxying.js";
import { freePort, HAS_REDIS, startRedis, until } from "../support/servers.js";
import { send } from "../support/serving.js";
import { chatter } from "../support/texts.js";
import { chat, user } from "../support/threads.js";

const CHAT = "/v1/chat/completions";

describe("/metrics", () => {
  it.each(["", "/threads/work"])("counts the calls, tokens and compactions under %j", async (prefix) => {
    const { url, metrics, seen } = await proxyBefore(undefined, ["--budget", "2000"]);
    const history = chat(chatter(40));
    let [before, after] = [0, 0];
    for (let end = 1; end < history.length; end += 2) {
      const { headers } = await send(url, prefix + CHAT, {
        body: { model: "gpt-4.1", messages: history.slice(0, end) },
      });
      before += Number(headers["x-threadfold-tokens-before"]);
      after += Number(headers["x-threadfold-tokens-after"]);
    }
    const sent = seen.map(({ json }) => JSON.stringify(json().messages).slice(0, -1));
    const cuts = sent.filter((text, at) => at > 0 && !text.startsWith(sent[at - 1])).length;
    expect(cuts).toBeGreaterThan(1);
    await until(async () =>
      expect(await metrics()).toMatchObject({
        'threadfold_requests_total{route="proxy",status="200"}': 40,
        [`threadfold_fitted_calls_total{format="openai-chat",stored="${prefix !== ""}"}`]: 40,
        threadfold_tokens_received_total: before,
        threadfold_tokens_saved_total: before - after,
        threadfold_compactions_total: cuts,
        threadfold_queue_requests: 0,
      }),
    );
  });

  it("counts each cut once where one caller's compressed conversations take turns", async () => {
    const { url, metrics } = await proxyBefore(undefined, ["--budget", "2000"]);
    const history = chat(chatter(60));
    const bodies = [history.slice(0, 79), history.slice(90, 119)].map((messages) => ({ model: "gpt-4.1", messages }));
    const reports = await Promise.all(bodies.map(async (body) => (await fit(body, { budget: 2000 })).report));
    for (const body of [...bodies, ...bodies])
      await send(url, CHAT, { body: gzipSync(JSON.stringify(body)), headers: { "content-encoding": "gzip" } });
    expect(reports[1].compactions).toBeGreaterThan(0);
    await until(async () =>
      expect(await metrics()).toMatchObject({
        'threadfold_fitted_calls_total{format="openai-chat",stored="false"}': 4,
        threadfold_compactions_total: reports[0].compactions + reports[1].compactions,
      }),
    );
  });

  it("counts errors, and holds nothing that a caller chose", async () => {
    const { url, metrics } = await proxyBefore();
    const headers = { authorization: "Bearer walrus" };
    await send(url, `/threads/walrus${CHAT}`, { headers, body: { model: "walrus", messages: [user("walrus")] } });
    await send(url, CHAT, { body: "walrus" });
    await send(url, CHAT, { body: "{}", headers: { "content-encoding": "walrus" } });
    await send(url, "/walrus?walrus");
    await send(url, "/_threadfold/api/walrus");
    expect(await metrics()).toMatchObject({
      'threadfold_errors_total{code="invalid_input"}': 1,
      'threadfold_requests_total{route="page",status="401"}': 1,
      'threadfold_unfitted_calls_total{reason="unknown-model"}': 1,
      'threadfold_unfitted_calls_total{reason="unknown-encoding"}': 1,
    });
    const { bytes, headers: given } = await send(url, "/metrics");
    expect(given["content-type"]).toMatch(/^text\/plain; version=0\.0\.4/);
    expect(String(bytes)).not.toContain("walrus");
  });
});

it("guards /metrics as it does the proxy, and /ready as it does /health", async () => {
  const [open, guarded] = await Promise.all([proxyBefore(), proxyBefore(undefined, ["--token", "secret"])]);
  const statuses = ({ url }, headers) =>
    Promise.all(["/metrics", "/ready"].map(async (path) => (await send(url, path, { headers })).status));
  expect(await statuses(open)).toEqual([200, 200]);
  expect(await statuses(open, { host: "proxy.example" })).toEqual([403, 403]);
  expect(await statuses(open, { origin: "https://other.example" })).toEqual([403, 403]);
  expect(await statuses(guarded, { host: "proxy.example" })).toEqual([401, 200]);
  expect(await statuses(guarded, { authorization: "Bearer wrong" })).toEqual([401, 200]);
  expect(await statuses(guarded, { authorization: "Bearer secret" })).toEqual([200, 200]);
  expect([...open.seen, ...guarded.seen]).toEqual([]);
});

it.skipIf(!HAS_REDIS)("is ready only while its store takes writes, and alive all along", async () => {
  const redis = await startRedis();
  onTestFinished(() => redis.remove());
  const { url, notices } = await proxyBefore(undefined, ["--store", redis.url]);
  const check = () => Promise.all(["/ready", "/health"].map(async (path) => (await send(url, path)).status));
  const keys = await redis.cli("DBSIZE");
  expect([await check(), await redis.cli("DBSIZE")]).toEqual([[200, 200], keys]);

  await redis.cli("REPLICAOF", "127.0.0.1", String(await freePort()));
  expect(await check()).toEqual([503, 200]);
  await redis.cli("REPLICAOF", "NO", "ONE");
  await until(async () => expect(await check()).toEqual([200, 200]));

  await redis.stop();
  expect((await send(url, "/ready")).json()).toEqual({ status: "store_unavailable" });
  expect(notices().join()).toContain("Not ready. The store redis://127.0.0.1");
});
