import { describe, expect, it } from "vitest";
import { redact } from "../src/core/redact.ts";
import { clip, countTokens, fit, ThreadfoldError } from "../src/index.ts";
import { createSnapshot, exportSnapshot, importSnapshot } from "../src/snapshots/index.ts";
import { readTranscript } from "../src/transcripts/read-transcript.ts";
import { jsonLines } from "./support/command.js";
import { failure } from "./support/fitting.js";
import { speak } from "./support/speak.js";
import { IS_UNIT_RUN } from "./support/test-size.js";
import { chatter } from "./support/texts.js";
import { newThread, opened } from "./support/threads.js";

const hello = { role: "user", content: "Hello" };
const budget = 1000;
const command = (text) => ({ calls: [{ id: "a", name: "run", input: { command: text }, output: "ok" }] });

describe("bad input", () => {
  it.each([
    [null, /The input is null\. Pass a request body/],
    ["Hello", /The input is "Hello"/],
    [{ name: "package" }, /messages is missing\. A request holds its history/],
    [{ messages: "Hello" }, /messages is "Hello"/],
    [[], /messages is empty/],
    [
      { messages: [{ role: "user", parts: [{ type: "text", text: "Hi" }] }] },
      /messages\[0\]\.content is missing.*convertToModelMessages/,
    ],
    [[{ type: "human", content: "Hi" }], /messages\[0\]\.role is missing/],
    [
      { messages: [hello], tools: { find: { inputSchema: { "~standard": {} } } } },
      /tools\.find\.inputSchema gives no JSON Schema.*zodSchema/,
    ],
    [[hello, 7], /messages\[1\] is 7\. Make it an object/],
    [{ messages: [hello, hello, hello, { role: "human" }] }, /messages\[3\]\.role is "human"\. Use one of: system, /],
    [[{ role: "user", content: 5 }], /messages\[0\]\.content is 5\. Make it a string or an array/],
    [[{ role: "user", content: [{ type: "text" }] }], /messages\[0\]\.content\[0\]\.text is missing/],
    [[{ role: "assistant", tool_calls: [{ id: "a" }] }], /messages\[0\]\.tool_calls\[0\]\.function is missing/],
    [{ contents: [{ role: "assistant", parts: [] }] }, /contents\[0\]\.role is "assistant"\. Use one of: user, model/],
    [{ input: [{ type: "function_call", name: "a" }] }, /input\[0\]\.call_id is missing/],
    [{ messages: [hello], tools: [{ type: "function", function: {} }] }, /tools\[0\]\.function\.name is missing/],
  ])("%j is invalid_input, naming the place", async (input, message) => {
    const error = await failure(fit(input, { budget }));
    expect(error).toBeInstanceOf(ThreadfoldError);
    expect(error).toMatchObject({ code: "invalid_input", message: expect.stringMatching(message) });
  });

  it.each([
    [{ budget: -5 }, /^budget must be a whole number of tokens, above zero, but it is -5/],
    [{ budget: "32k" }, /^budget must be .* but it is "32k"/],
    [{ budget: Number.NaN }, /^budget must be/],
    [{ buget: 100 }, /^buget is not an option\. Known options: budget, /],
    [{ budget, policy: { protectTurn: 1 } }, /^policy\.protectTurn is not an option\. Known options: .*protectTurns/],
    [{ budget, policy: { pinned: [0] } }, /^policy\.pinned\[0\] must be a message's position, from 1/],
    [{ budget, format: "openai" }, /^format must be one of: openai-chat, /],
    [{ budget, counter: async () => 1 }, /^counter failed/],
    [null, /^The options argument must be an object/],
  ])("the options %j are invalid_config", async (options, message) => {
    expect(await failure(fit([hello], options))).toMatchObject({
      code: "invalid_config",
      message: expect.stringMatching(message),
    });
  });

  it("keeps a field that a JSON library takes for its own", async () => {
    const input = { isLosslessNumber: true, path: "a.ts" };
    const body = speak("anthropic", [{ user: "Hi" }, { calls: [{ id: "a", name: "read", input, output: "ok" }] }]);
    const { request } = await fit(body, { budget, to: "openai-chat" });
    expect(request.messages[2].tool_calls[0].function.arguments).toBe(JSON.stringify(input));
  });

  it.each([
    ["a path of many short steps", { say: `See ${"a1/".repeat(60)}_x for it.` }],
    ["a run of digits", { user: `It rose by ${"1".repeat(300_000)}%` }],
    ["words that are nearly paths", command(`cat ${`${".".repeat(140)}${"a".repeat(150)}% `.repeat(10_000)}`)],
    ["a here-document that never starts", command(`${"cat ".repeat(70)}<<${"a".repeat(1_000_000)}`)],
  ])("does not hang on %s", async (_, step) => {
    const body = speak("openai-chat", [{ user: "Start." }, step, { say: "Done." }, ...chatter(10)]);
    const { report } = await fit(body, { budget, counter: (text) => Math.ceil(text.length / 4) });
    expect(report.tokensAfter).toBeLessThan(report.tokensBefore);
  });

  it("counts an output schema that JSON would leave out", async () => {
    const body = { messages: [hello], response_format: { json_schema() {} } };
    expect((await countTokens(body)).total).toBeGreaterThan(0);
  });

  it("is kept out of a thread when only a toJSON makes it so", async () => {
    const thread = await newThread({ budget });
    const saying = (stored) => ({ role: "user", content: [{ type: "text", text: "Hi", toJSON: () => stored }] });
    expect(await failure(thread.append(saying(null)))).toMatchObject({ code: "invalid_input" });
    await thread.append(saying({ type: "text", text: "Hello" }));
    expect((await thread.context()).request.messages).toEqual([
      { role: "user", content: [{ type: "text", text: "Hello" }] },
    ]);
  });

  it("is refused by countTokens and clip too", async () => {
    expect(await failure(countTokens([hello], { budget }))).toMatchObject({ code: "invalid_config" });
    expect(await failure(clip("text", { maxTokens: 0 }))).toMatchObject({ code: "invalid_config" });
    expect(await failure(clip({ rows: [] }, { maxTokens: 10 }))).toMatchObject({ code: "invalid_input" });
  });
});

describe("limits", () => {
  const nested = (depth) => Array.from({ length: depth }).reduce((inner) => [inner], 0);
  const tooLarge = (message) => ({ code: "too_large", message: expect.stringMatching(message) });

  it("refuses deep nesting and cycles, but not what is just inside the limit", async () => {
    const cyclic = { ...hello };
    cyclic.self = cyclic;
    expect(await failure(fit([hello, cyclic], { budget }))).toMatchObject(
      tooLarge(/messages\[1\] is nested more than 200/),
    );
    expect(await failure(fit({ messages: [hello], metadata: nested(201) }, { budget }))).toMatchObject(
      tooLarge(/^metadata is nested/),
    );
    expect((await fit([{ ...hello, extra: nested(199) }], { budget })).report.changes).toEqual([]);
  });

  it("refuses too many messages, and too much text, before counting any of it", async () => {
    const counter = () => expect.unreachable("it began to count");
    expect(await failure(fit(Array(500_001).fill(hello), { budget, counter }))).toMatchObject(
      tooLarge(/limit is 500,000/),
    );
    const large = { role: "user", content: "x".repeat(2 ** 20) };
    expect(await failure(fit(Array(257).fill(large), { budget, counter }))).toMatchObject(tooLarge(/limit of 256 MB/));
  });

  it("counts the messages inside whole replies toward the limit on a batch", async () => {
    const reply = { output: Array(500_000).fill(hello) };
    expect(await failure((await newThread()).append([hello, reply]))).toMatchObject(tooLarge(/500,000/));
  });

  it("refuses deep nesting beside a Gemini tool that is a live object", async () => {
    const config = { tools: [{ callTool() {} }], responseSchema: nested(201) };
    expect(await failure(fit({ contents: "Hi", config }, { budget }))).toMatchObject(tooLarge(/^config is nested/));
  });

  it("imports a snapshot of the deepest message that a thread takes, and of none deeper", async () => {
    const [thread, memory] = [await newThread(), await opened()];
    const message = { ...hello, extra: nested(199) };
    await thread.append(message);
    const exported = JSON.parse(await exportSnapshot(thread, (await createSnapshot(thread)).id));
    expect((await (await importSnapshot(memory, exported)).messages())[0].message).toEqual(message);
    exported.messages[0].message.extra = nested(200);
    expect(await failure(importSnapshot(memory, { ...exported, checksum: null }))).toMatchObject(
      tooLarge(/^messages\[0\]\.message is nested/),
    );
  });

  it.skipIf(IS_UNIT_RUN).each([
    ["messages", Array(1000).fill(0), 502, /limit of 500,000 messages/],
    ["text", [Array(2 ** 16).fill(0)], 258, /up to line \d+, is over the limit of 256 MB/],
  ])("stops reading JSON Lines as soon as they pass the limit on %s", async (_, records, chunks, message) => {
    function* file() {
      yield* Array(chunks).fill(Buffer.from(jsonLines(records)));
      expect.unreachable("it read on");
    }
    expect(await failure(readTranscript(file()))).toMatchObject(tooLarge(message));
  });

  it("reads a logged reply of more blocks than a call can have arguments", async () => {
    const message = { id: "m", content: Array(200_000).fill({}) };
    const log = ["1", "2"].map((uuid) => ({ uuid, parentUuid: "1", type: "assistant", message }));
    expect((await readTranscript([Buffer.from(jsonLines(log))])).input.messages[0].content.length).toBe(400_000);
  });

  it("searches and redacts one run of millions of letters", async () => {
    const run = "x".repeat(10_000_000);
    expect(redact(`sk-${run} and Bearer 1${run}`)).toBe("[redacted] and Bearer [redacted]");
    const thread = await newThread();
    await thread.append({ role: "user", content: `${run} 漢 refund` });
    expect(await thread.search("refund")).toMatchObject([{ seq: 1 }]);
  });

  it("takes deeply nested JSON in a tool's output for text", async () => {
    expect((await clip(`${"[".repeat(20_000)}${"]".repeat(20_000)}`, { maxTokens: 50 })).text).toContain(
      "characters clipped",
    );
  });
});

it("tells a subclass of ThreadfoldError from the rest", () => {
  class Own extends ThreadfoldError {}
  const errors = [new Own("conflict", "Ours."), new ThreadfoldError("conflict", "Theirs.")];
  expect(errors.map((error) => [error instanceof Own, error instanceof ThreadfoldError])).toEqual([
    [true, true],
    [false, true],
  ]);
});

it.each([
  ["a promise", Promise.resolve({ role: "assistant", content: "Hi." }), /is a promise. Await it/],
  ["a stream", new ReadableStream(), /not a stream or its chunks/],
  [
    "a chunk",
    { object: "chat.completion.chunk", choices: [{ delta: { content: "Hi" } }] },
    /not a stream or its chunks/,
  ],
])("says so when %s is appended in place of a reply", async (_, reply, words) => {
  const thread = await newThread();
  await expect(thread.append(reply)).rejects.toThrow(words);
  expect(await thread.messages()).toEqual([]);
});

it("rejects a body whose tools are not in the thread's format, until the thread is switched", async () => {
  const schema = { type: "object", properties: {} };
  const chatBody = { model: "gpt-5", tools: [{ type: "function", function: { name: "look", parameters: schema } }] };
  const claudeBody = { model: "claude-opus-4-8", max_tokens: 100, tools: [{ name: "look", input_schema: schema }] };
  const memory = await opened();
  const thread = await memory.openThread("t", { budget: 4000, body: chatBody });
  await thread.append({ role: "user", content: "Hello." });

  const remedy = /"anthropic", but the thread's format is "openai-chat".*thread\.update/;
  await expect(thread.context({ body: claudeBody })).rejects.toThrow(remedy);
  await expect(memory.openThread("t", { body: claudeBody })).rejects.toThrow(remedy);
  await expect(memory.createThread({ format: "openai-chat", body: claudeBody })).rejects.toThrow(remedy);

  await thread.update({ format: "anthropic" });
  const reopened = await memory.openThread("t", { body: chatBody });
  expect((await reopened.context()).request.tools).toMatchObject(claudeBody.tools);

  await memory.openThread("t", { format: "anthropic", body: claudeBody });
  expect((await thread.context({ body: claudeBody })).request).toMatchObject(claudeBody);
  await expect(thread.context({ body: chatBody })).rejects.toThrow(/"openai-chat", but/);
});
