// Each provider's real SDK talks to a stand-in, and what it returns goes into a thread as it is.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import Anthropic from "@anthropic-ai/sdk";
import { GoogleGenAI } from "@google/genai";
import { generateText, isStepCount, tool } from "ai";
import { MockLanguageModelV4 } from "ai/test";
import OpenAI from "openai";
import { expect, it, onTestFinished } from "vitest";
import * as z from "zod";
import { accepted } from "../support/provider.js";
import { historyOf } from "../support/speak.js";
import { newThread, user } from "../support/threads.js";

const REPLY_ONLY = /"(parsed\w*|stop_reason|usage|created_by|expires_at)":|"role":"assistant"[^}]*"annotations":\[\],"/;

async function standIn(format, reply) {
  const server = createServer(async (request, response) => {
    const body = await json(request);
    const fault = await accepted(format, body).then(
      () => REPLY_ONLY.exec(JSON.stringify(historyOf(body)))?.[0],
      String,
    );
    response.writeHead(fault ? 400 : 200, { "content-type": "application/json" });
    response.end(JSON.stringify(fault ? { error: { message: `Refused: ${fault}` } } : reply));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close());
  return `http://127.0.0.1:${server.address().port}`;
}

const parameters = { type: "object", properties: {}, required: [], additionalProperties: false };
const openai = (baseURL) => new OpenAI({ baseURL, apiKey: "test", maxRetries: 0 });

const PROVIDERS = {
  "openai-chat": {
    body: { model: "gpt-5", tools: [{ type: "function", function: { name: "look", parameters, strict: true } }] },
    reply: {
      choices: [
        {
          finish_reason: "tool_calls",
          message: {
            role: "assistant",
            content: null,
            annotations: [],
            refusal: null,
            audio: { id: "a1", data: "AAAA", expires_at: 1 },
            tool_calls: [{ id: "c1", type: "function", function: { name: "look", arguments: "{}" } }],
          },
        },
      ],
      usage: { prompt_tokens: 900, completion_tokens: 5 },
    },
    send: (url, request) => openai(url).chat.completions.parse(request),
    result: { role: "tool", tool_call_id: "c1", content: "seen" },
  },
  "openai-responses": {
    body: { model: "gpt-5", tools: [{ type: "function", name: "look", parameters, strict: true }] },
    reply: {
      object: "response",
      status: "completed",
      output: [
        { type: "reasoning", id: "rs_1", summary: [], encrypted_content: "sealed" },
        {
          type: "message",
          id: "msg_1",
          role: "assistant",
          content: [{ type: "output_text", text: "Looking.", annotations: [] }],
        },
        { type: "function_call", id: "fc_1", call_id: "c1", name: "look", arguments: "{}", created_by: "model" },
      ],
      usage: { input_tokens: 900, output_tokens: 5, input_tokens_details: {} },
    },
    send: (url, request) => openai(url).responses.parse(request),
    result: { type: "function_call_output", call_id: "c1", output: "seen" },
  },
  anthropic: {
    body: { model: "claude-opus-4-8", max_tokens: 99 },
    reply: {
      id: "msg_1",
      type: "message",
      role: "assistant",
      content: [
        { type: "text", text: "Looking." },
        { type: "tool_use", id: "c1", name: "look", input: {} },
      ],
      stop_reason: "tool_use",
      usage: { input_tokens: 100, cache_read_input_tokens: 800, output_tokens: 5 },
    },
    send: (baseURL, request) => new Anthropic({ baseURL, apiKey: "test", maxRetries: 0 }).messages.parse(request),
    result: user([{ type: "tool_result", tool_use_id: "c1", content: "seen" }]),
  },
  gemini: {
    body: { model: "gemini-3-pro", config: { abortSignal: new AbortController().signal } },
    reply: {
      candidates: [
        {
          content: { role: "model", parts: [{ functionCall: { name: "look", args: {} }, thoughtSignature: "sealed" }] },
        },
      ],
      usageMetadata: { promptTokenCount: 900, candidatesTokenCount: 5 },
    },
    send: (baseUrl, request) =>
      new GoogleGenAI({ apiKey: "test", httpOptions: { baseUrl } }).models.generateContent(request),
    result: { role: "user", parts: [{ functionResponse: { name: "look", response: { output: "seen" } } }] },
  },
};

const toBeAnchoredAt = (tokens) => expect.toSatisfy((found) => found > tokens && found < tokens + 120);

it.each(Object.entries(PROVIDERS))(
  "takes a whole reply of %s, with its usage",
  async (format, { body, reply, send, result }) => {
    const url = await standIn(format, reply);
    const thread = await newThread({ budget: 5000, body });
    await thread.append(user("Look"));
    await thread.append(await send(url, (await thread.context()).request));
    expect((await thread.info()).pendingCalls).toMatchObject([{ name: "look" }]);
    await thread.append(result);
    const { request, report } = await thread.context();
    await send(url, request);
    expect(report).toMatchObject({ format, tokensAfter: toBeAnchoredAt(900) });
    expect((await thread.messages())[1].message).toMatchObject(
      reply.choices?.[0].message ?? reply.output?.[0] ?? reply.candidates?.[0].content ?? reply,
    );
  },
);

it("takes a result of the AI SDK, with the usage of its last step alone", async () => {
  const step = (total, content, unified) => ({
    content,
    finishReason: { unified },
    usage: { inputTokens: { total }, outputTokens: {} },
    warnings: [],
  });
  const model = new MockLanguageModelV4({
    doGenerate: [
      step(800, [{ type: "tool-call", toolCallId: "c1", toolName: "look", input: "{}" }], "tool-calls"),
      step(900, [{ type: "text", text: "Seen." }], "stop"),
    ],
  });
  const tools = { look: tool({ inputSchema: z.object({}), execute: async () => "seen" }) };
  const thread = await newThread({ budget: 5000, body: { model, tools, stopWhen: isStepCount(2) } });
  await thread.append(user("Look"));
  await thread.append([await generateText((await thread.context()).request), user("Thanks")]);
  expect((await thread.messages()).map(({ role }) => role)).toEqual(["user", "assistant", "tool", "assistant", "user"]);
  expect((await thread.context()).report).toMatchObject({ format: "ai-sdk", tokensAfter: toBeAnchoredAt(900) });
});
