import { once } from "node:events";
import { inspect } from "node:util";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { httpSummarizer } from "../../src/index.ts";
import { chatServer, completion, refusal } from "../support/chat-server.js";
import { failure } from "../support/fitting.js";
import { threadWith, turns } from "../support/summaries.js";

/** Gives `answers` in turn, and the last one from then on. */
const standIn = (...answers) => chatServer(() => (answers.length > 1 ? answers.shift() : answers[0]));

async function compactWith(options, summary) {
  const { thread } = await threadWith(turns(12), {
    summarizer: httpSummarizer({ model: "local", ...options }),
    summary,
  });
  return thread.compact();
}

describe("httpSummarizer", () => {
  it("asks with no tools, at a temperature of 0.3, and sends only the key that it was given", async () => {
    vi.stubEnv("OPENAI_API_KEY", "not for this server");
    onTestFinished(() => vi.unstubAllEnvs());
    const { baseUrl, requests } = await standIn(completion("<think>Hm.</think>\n- Done."));
    expect(await compactWith({ baseUrl: `${baseUrl}/` })).toMatchObject({
      summary: "- Done.",
      usage: { inputTokens: 800 },
      cost: undefined,
    });
    await compactWith({ baseUrl, apiKey: "key-1\n", body: { seed: 1 } });
    expect(requests).toMatchObject([
      { url: "/v1/chat/completions", key: undefined },
      { key: "Bearer key-1", body: { seed: 1 } },
    ]);
    expect(requests[0].body).toEqual({
      model: "local",
      messages: expect.any(Array),
      max_tokens: 1399,
      temperature: 0.3,
    });
  });

  it("leaves out the temperature once the model has refused it, and prices a known model", async () => {
    const { baseUrl, requests } = await standIn(completion("- Done."));
    const { thread } = await threadWith(turns(12), { summarizer: httpSummarizer({ baseUrl, model: "gpt-5" }) });
    expect((await thread.compact()).cost).toBeGreaterThan(0);
    await thread.compact({ keepRecent: 1 });
    expect(requests.map(({ body }) => body.temperature)).toEqual([0.3, undefined, undefined]);
  });

  it("asks for less once the server has refused its max_tokens", async () => {
    const { baseUrl, requests } = await chatServer(({ max_tokens }) =>
      max_tokens > 2000 ? refusal(400, "`max_tokens` must be less than or equal to `2000`") : completion("- Done."),
    );
    const summarizer = httpSummarizer({ baseUrl, model: "local" });
    const { thread } = await threadWith(turns(12), { summarizer }, { budget: 200_000 });
    await thread.compact();
    await thread.compact({ keepRecent: 1 });
    expect(requests.map(({ body }) => body.max_tokens)).toEqual([4096, 2048, 1024, 1024]);
  });

  it("waits as long as Retry-After says, and tries a busy server again", async () => {
    const { baseUrl, requests } = await standIn(
      refusal(429, "Slow down", { "retry-after": "1" }),
      refusal(529, "Overloaded", { "retry-after": "0" }),
      completion("- Done."),
    );
    expect((await compactWith({ baseUrl })).summary).toBe("- Done.");
    expect(requests[1].at - requests[0].at).toBeGreaterThan(990);
  });

  it.each([
    ["a wrong key", refusal(401, "Incorrect API key: key-1"), 1, "401"],
    ["a server that stays down", refusal(503, "Down", { "retry-after": "0" }), 4, "503"],
    ["a redirect", [307, {}, { location: "/elsewhere" }], 1, "307"],
    ["an error with a status of 200", [200, { error: { message: "No credit" } }], 1, "No credit"],
    ["a reply that was cut off", completion("- The us", "length"), 1, "length"],
    ["a reply of reasoning alone", completion("<think>Let me"), 1, "returned nothing"],
    ["a wait beyond the deadline", refusal(429, "Later", { "retry-after": "3600" }), 1, "no answer"],
    ["silence", undefined, 1, "no answer"],
  ])("fails on %s, and never shows the key", async (_, answer, count, words) => {
    const { baseUrl, requests } = await standIn(answer);
    const error = await failure(
      compactWith({ baseUrl, apiKey: "key-1" }, words === "no answer" ? { timeoutSeconds: 1 } : {}),
    );
    expect(error).toMatchObject({ code: "summary_failed", message: expect.stringContaining(words) });
    expect(inspect(error, { depth: 9 })).not.toContain("key-1");
    expect(requests).toHaveLength(count);
  });

  it("names a server that is not there", async () => {
    const { baseUrl, server } = await standIn();
    await once(server.close(), "close");
    expect((await failure(compactWith({ baseUrl }))).message).toMatch(/127\.0\.0\.1.* could not be reached/);
  });

  it.each([
    { baseUrl: "localhost:8080" },
    { baseUrl: "https://me:hunter2@example.com" },
    { apiKey: "hunter2 \n x" },
    { model: undefined },
  ])("refuses %j", (options) => {
    const make = () => httpSummarizer({ baseUrl: "https://example.com/v1", model: "m", ...options });
    expect(make).toThrow(
      expect.objectContaining({ code: "invalid_config", message: expect.not.stringContaining("hunter2") }),
    );
  });
});
