import { createServer } from "node:http";
import Anthropic from "@anthropic-ai/sdk";
import { GoogleGenAI } from "@google/genai";
import OpenAI from "openai";
import { describe, expect, it, onTestFinished } from "vitest";
import { readUsage } from "../../src/formats/codecs.ts";
import { readRefusal } from "../../src/formats/provider-errors.ts";
import { failure } from "../support/fitting.js";

describe("usage", () => {
  const expected = {
    inputTokens: 1000,
    cacheReadTokens: 700,
    cacheWriteTokens: 200,
    outputTokens: 50,
    reasoningTokens: 30,
  };
  const cache = { cached_tokens: 700, cache_write_tokens: 200 };
  const claude = { input_tokens: 100, cache_read_input_tokens: 700, cache_creation_input_tokens: 200 };

  it.each([
    [
      "Chat Completions",
      {
        prompt_tokens: 1000,
        completion_tokens: 50,
        prompt_tokens_details: cache,
        completion_tokens_details: { reasoning_tokens: 30 },
      },
      {},
    ],
    [
      "Responses",
      {
        input_tokens: 1000,
        output_tokens: 50,
        input_tokens_details: cache,
        output_tokens_details: { reasoning_tokens: 30 },
      },
      {},
    ],
    ["Anthropic", { ...claude, output_tokens: 50, output_tokens_details: { thinking_tokens: 30 } }, {}],
    [
      "Gemini",
      { promptTokenCount: 1000, cachedContentTokenCount: 700, candidatesTokenCount: 20, thoughtsTokenCount: 30 },
      { cacheWriteTokens: 0 },
    ],
    [
      "DeepSeek",
      { prompt_tokens: 1000, prompt_cache_hit_tokens: 700, completion_tokens: 50 },
      { cacheWriteTokens: 0, reasoningTokens: 0 },
    ],
    [
      "the AI SDK",
      {
        inputTokens: 1000,
        outputTokens: 50,
        inputTokenDetails: { cacheReadTokens: 700, cacheWriteTokens: 200 },
        outputTokenDetails: { reasoningTokens: 30 },
      },
      {},
    ],
  ])("from %s counts cached tokens once", (_, raw, differences) => {
    expect(readUsage(raw)).toEqual({ ...expected, ...differences });
  });

  it("takes the context's size from the last of several runs", () => {
    const iterations = [
      { type: "message", input_tokens: 400 },
      { type: "message", ...claude },
      { type: "compaction", input_tokens: 9000 },
    ];
    expect(readUsage({ input_tokens: 500, output_tokens: 50, iterations }).inputTokens).toBe(1000);
  });

  it("is undefined for anything else", () => {
    for (const raw of [null, "12", { tokens: 12 }]) expect(readUsage(raw)).toBeUndefined();
  });
});

describe("refusals", () => {
  it.each([
    ["This model's maximum context length is 8192 tokens. However, your messages resulted in 9000 tokens.", 9000, 8192],
    ["Input tokens exceed the configured limit of 8192 tokens. Your messages resulted in 9000 tokens.", 9000, 8192],
    ["prompt is too long: 9000 tokens > 8192 maximum", 9000, 8192],
    ["The input token count (9000) exceeds the maximum number of tokens allowed (8192).", 9000, 8192],
    [
      "Prompt contains 9000 tokens and 0 draft tokens, too large for model with 8192 maximum context length",
      9000,
      8192,
    ],
    ["request (9000 tokens) exceeds the available context size (8192 tokens), try increasing it", 9000, 8192],
    [
      "This model's maximum context length is 8192 tokens. However, you requested 9500 tokens (9000 in the messages, 500 in the completion).",
      9000,
      8192,
    ],
    [
      "This model's maximum context length is 8192 tokens. However, you requested 500 output tokens and your prompt contains at least 7693 input tokens",
      undefined,
      8192,
    ],
    ["Your input exceeds the context window of this model.", undefined, undefined],
  ])("%s is an overflow", (message, inputTokens, limitTokens) => {
    expect(readRefusal(new Error(message))).toEqual({ kind: "overflow", inputTokens, limitTokens });
  });

  it("prefers a code or a status to any wording", () => {
    expect(readRefusal({ error: { code: "context_length_exceeded", message: "Newly reworded." } }).kind).toBe(
      "overflow",
    );
    expect(readRefusal({ status: 413 }).kind).toBe("overflow");
  });

  it("looks for rate limits first, and reads a fractional delay", () => {
    expect(readRefusal({ message: "Too many tokens per day: the prompt is too long for your plan" }).kind).toBe(
      "rate_limit",
    );
    const error = { error: { code: 429, status: "RESOURCE_EXHAUSTED", details: [{ retryDelay: "45.8s" }] } };
    expect(readRefusal(error)).toEqual({ kind: "rate_limit" });
  });

  it("does not take a long id, or words in the request, for an overflow", () => {
    expect(
      readRefusal({ status: 400, message: "Invalid 'tool_calls[0].id': string too long. Expected maximum length 40" })
        .kind,
    ).toBe("other");
    expect(readRefusal({ statusCode: 500, requestBodyValues: { message: "prompt is too long" } }).kind).toBe("other");
  });

  const messages = [{ role: "user", content: "Hi" }];
  it.each([
    [
      "openai",
      (baseURL) =>
        new OpenAI({ baseURL, apiKey: "test", maxRetries: 0 }).chat.completions.create({ model: "m", messages }),
    ],
    [
      "@anthropic-ai/sdk",
      (baseURL) =>
        new Anthropic({ baseURL, apiKey: "test", maxRetries: 0 }).messages.create({
          model: "m",
          max_tokens: 1,
          messages,
        }),
    ],
    [
      "@google/genai",
      (baseUrl) =>
        new GoogleGenAI({ apiKey: "test", vertexai: false, httpOptions: { baseUrl } }).models.generateContent({
          model: "m",
          contents: "Hi",
        }),
    ],
  ])("reads what %s throws", async (_, send) => {
    const server = createServer((_request, response) => {
      response.writeHead(400, { "content-type": "application/json", connection: "close" });
      response.end(JSON.stringify({ error: { message: "prompt is too long: 9000 tokens > 8192 maximum" } }));
    });
    await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
    onTestFinished(() => void server.close());
    const error = await failure(send(`http://127.0.0.1:${server.address().port}`));
    expect(readRefusal(error)).toEqual({ kind: "overflow", inputTokens: 9000, limitTokens: 8192 });
  });
});
