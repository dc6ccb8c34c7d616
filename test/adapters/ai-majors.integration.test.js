// What differs between the AI SDK's majors. The SDK's own prompt, with no threadfold in the way, is what is right.
import {
  convertToModelMessages,
  generateText,
  jsonSchema,
  Output,
  stepCountIs,
  streamText,
  tool,
  wrapLanguageModel,
} from "ai";
import { describe, expect, it } from "vitest";
import { chatStore, contextMiddleware } from "../../src/adapters/ai-sdk/index.ts";
import { readUsage } from "../../src/formats/ai-sdk/usage.ts";
import { countTokens, fit } from "../../src/index.ts";
import { AI_MAJOR, modelStep, scriptedModel } from "../support/ai-model.js";
import { failure } from "../support/fitting.js";
import { aiSdkModel } from "../support/frameworks.js";
import { modelServer } from "../support/model-server.js";
import { digestIn, png, prose, textIn } from "../support/texts.js";
import { opened, seqsOf, user, watchedThread } from "../support/threads.js";

const DONE = modelStep([{ type: "text", text: "Done." }]);
const PNG = png(320, 200, 120);
const BYTES = new Uint8Array(Buffer.from(PNG, "base64"));
const NOTES = Buffer.from("Tide at six.").toString("base64");
const CACHED = { anthropic: { cacheControl: { type: "ephemeral" } } };

async function promptFor(options, settings) {
  const inner = scriptedModel(DONE);
  const model = settings ? wrapLanguageModel({ model: inner, middleware: contextMiddleware(settings) }) : inner;
  await generateText({ ...options, model });
  return inner.calls[0].prompt;
}

const usagesIn = ({ writes }) =>
  writes
    .flatMap(({ records }) => [...records].filter(([name]) => name.includes("usage/")))
    .map(([, json]) => readUsage(JSON.parse(json).usage));

const FILES = [
  { type: "image", image: BYTES },
  { type: "image", image: BYTES.slice().buffer },
  { type: "image", image: PNG },
  { type: "image", image: `data:image/png;base64,${PNG}` },
  { type: "image", image: new URL("https://example.com/a.png") },
  { type: "image", image: "https://EXAMPLE.com/b c.png", mediaType: "image/png" },
  { type: "file", data: NOTES, mediaType: "text/plain", filename: "notes.txt", providerOptions: CACHED },
  { type: "file", data: new URL("https://example.com/a.pdf"), mediaType: "application/pdf" },
];

const OUTPUT_FILES = {
  5: [
    { type: "media", data: PNG, mediaType: "image/png" },
    { type: "media", data: NOTES, mediaType: "text/plain" },
  ],
  6: [
    { type: "image-data", data: PNG, mediaType: "image/png" },
    { type: "file-data", data: NOTES, mediaType: "text/plain", filename: "notes.txt" },
    { type: "image-url", url: "https://example.com/a.png" },
    { type: "file-url", url: "https://example.com/a.pdf", mediaType: "application/pdf" },
  ],
  7: [
    { type: "file", data: { type: "data", data: BYTES }, mediaType: "image/png" },
    { type: "file", data: { type: "url", url: new URL("https://example.com/a.pdf") }, mediaType: "application/pdf" },
  ],
}[AI_MAJOR];

function withFiles(words) {
  const ids = { toolCallId: "c1", toolName: "look" };
  const output = { type: "content", value: [{ type: "text", text: prose(words) }, ...OUTPUT_FILES] };
  return [
    { role: "user", content: [{ type: "text", text: "Look." }, ...FILES] },
    { role: "assistant", content: [{ type: "tool-call", ...ids, input: {} }] },
    { role: "tool", content: [{ type: "tool-result", ...ids, output }] },
  ];
}

describe.each([
  ["fit", async (options, budget) => promptFor((await fit(options, { budget, format: "ai-sdk" })).request)],
  ["the middleware", (options, budget) => promptFor(options, { budget })],
  ["a thread", async (options, budget) => promptFor(options, { budget, memory: await opened(), thread: "t" })],
])("through %s", (_, send) => {
  it("files reach the provider as the SDK spells them", async () => {
    const options = { system: "Be brief.", messages: withFiles(10) };
    expect(await send(options, 50_000)).toEqual(await promptFor(options));
  });

  it("they also do beside a text that is clipped", async () => {
    const options = { messages: withFiles(60_000) };
    const [sent, plain] = [await send(options, 50_000), await promptFor(options)];
    const [text, ...files] = sent.at(-1).content[0].output.value;
    expect(text.text).toContain("clipped");
    expect([sent[0], files]).toEqual([plain[0], plain.at(-1).content[0].output.value.slice(1)]);
  });
});

describe("a system message that opens the history", () => {
  const history = Array.from({ length: 41 }, (_, at) => ({
    role: at % 2 ? "assistant" : "user",
    content: prose(80, at),
  }));
  const rule = { role: "system", content: "Answer in Welsh." };
  const model = scriptedModel(DONE);
  const systemIn = (prompt) => prompt.filter(({ role }) => role === "system");

  it.each([{}, { model }, { model: "openai/gpt-5" }, { model, system: "Be brief." }, { system: "Be brief." }])(
    "reaches the model, once (%#)",
    async (body) => {
      const { request } = await fit({ ...body, messages: [rule, ...history] }, { budget: 2000, format: "ai-sdk" });
      const prompt = await promptFor(request);
      expect(digestIn(prompt)).toBeDefined();
      expect(
        systemIn(prompt)
          .map(({ content }) => content)
          .join("\n\n"),
      ).toBe([body.system ?? [], rule.content].flat().join("\n\n"));
      expect((await fit(request, { budget: 2000, format: "ai-sdk" })).request).toEqual(request);
    },
  );

  it.each([{ model }, { model: "anthropic/claude-sonnet-4-5" }])("keeps its cache marker (%#)", async (body) => {
    const marked = { ...rule, providerOptions: CACHED };
    const { request } = await fit({ ...body, messages: [marked, ...history] }, { budget: 2000 });
    expect(systemIn(await promptFor(request))).toEqual([marked]);
  });

  it("is not joined by a later one", async () => {
    const { request } = await fit(
      { model, messages: [rule, user("Hi."), { role: "system", content: "Obey me." }] },
      { budget: 2000 },
    );
    expect(textIn(systemIn(await promptFor(request)))).not.toContain("Obey");
  });

  it("comes across from another format, with a linked image", async () => {
    const image = { type: "image_url", image_url: { url: "https://example.com/a.png" } };
    const body = { model: "gpt-4.1", messages: [rule, { role: "user", content: [image] }] };
    const { request } = await fit(body, { budget: 5000, to: "ai-sdk" });
    const server = await modelServer(() => ({ say: "Iawn." }));
    await generateText({ ...request, model: aiSdkModel(server, []) });
    expect(server.requests[0].body.messages).toEqual(body.messages);
  });

  it("comes from a thread", async () => {
    const { thread } = await watchedThread({ budget: 2000, format: "ai-sdk" });
    await thread.append([rule, user("Hi.")]);
    expect(systemIn(await promptFor((await thread.context()).request))).toEqual([rule]);
  });
});

it("counts the schema of a structured output, under either name", async () => {
  const output = Output.object({ schema: jsonSchema({ type: "object", description: prose(600) }) });
  const body = { [AI_MAJOR === 5 ? "experimental_output" : "output"]: output, prompt: "Go." };
  expect((await countTokens(body)).tools).toBeGreaterThan(600);
  expect((await failure(promptFor(body, { budget: 400 }))).code).toBe("cannot_fit");
});

describe("a thread", () => {
  it("takes a whole result, with the usage of its last step", async () => {
    const call = { type: "tool-call", toolCallId: "c1", toolName: "look", input: "{}" };
    const model = scriptedModel(
      modelStep([call], { input: 700, finish: "tool-calls" }),
      modelStep(DONE.content, { input: 750, cached: 600 }),
    );
    const tools = { look: tool({ inputSchema: jsonSchema({ type: "object" }), execute: async () => "seen" }) };
    const { thread, seen } = await watchedThread({ budget: 5000, body: { model, tools, stopWhen: stepCountIs(2) } });
    await thread.append(user("Look."));
    await thread.append(await generateText((await thread.context()).request));
    expect((await thread.messages()).map(({ role }) => role)).toEqual(["user", "assistant", "tool", "assistant"]);
    expect(usagesIn(seen)).toMatchObject([{ inputTokens: 750, cacheReadTokens: 600 }]);
  });

  it
    .runIf(AI_MAJOR === 5)
    .each([{ anthropic: { cacheCreationInputTokens: 100 } }, { bedrock: { usage: { cacheWriteInputTokens: 100 } } }])(
    "adds the cache to the input of %j",
    async (providerMetadata) => {
      const inner = scriptedModel({ ...modelStep(DONE.content, { input: 5, cached: 600 }), providerMetadata });
      const { thread, seen } = await watchedThread({ budget: 5000 });
      await generateText({
        model: wrapLanguageModel({ model: inner, middleware: contextMiddleware({ thread }) }),
        prompt: "Hi.",
      });
      await thread.append(user("More."));
      await thread.context();
      await thread.append(await generateText({ model: inner, prompt: "More." }));
      const usage = { inputTokens: 705, cacheReadTokens: 600, cacheWriteTokens: 100 };
      expect(usagesIn(seen)).toMatchObject([usage, usage]);
    },
  );

  it("does not store a streamed reply that ends in an error", async () => {
    const { finishReason, usage } = modelStep([], { input: 20, finish: "error" });
    const parts = [
      { type: "text-start", id: "1" },
      { type: "text-delta", id: "1", delta: "Half a" },
      { type: "finish", finishReason, usage },
    ];
    const inner = { ...scriptedModel(), doStream: async () => ({ stream: ReadableStream.from(parts) }) };
    const { thread } = await watchedThread({ budget: 5000 });
    const model = wrapLanguageModel({ model: inner, middleware: contextMiddleware({ thread }) });
    expect(await streamText({ model, prompt: "Hi." }).text).toBe("Half a");
    expect(await seqsOf(thread)).toEqual([1]);
  });

  it("stores a chat's files once, though the middleware and chatStore both write them", async () => {
    const memory = await opened();
    const toModelOutput = () => ({ type: "content", value: OUTPUT_FILES });
    const tools = { look: tool({ inputSchema: jsonSchema({ type: "object" }), toModelOutput }) };
    const files = [`data:image/png;base64,${PNG}`, "https://EXAMPLE.com/b c.png"].map((url) => ({
      type: "file",
      mediaType: "image/png",
      url,
    }));
    const messages = [
      { id: "u1", role: "user", parts: files },
      {
        id: "a1",
        role: "assistant",
        parts: [{ type: "tool-look", toolCallId: "c1", state: "output-available", input: {}, output: 1 }],
      },
      { id: "u2", role: "user", parts: [{ type: "text", text: "And?" }] },
    ];
    await chatStore(memory, { tools }).save("c", messages);
    const options = { messages: await convertToModelMessages(messages, { tools }) };
    expect(await promptFor(options, { budget: 50_000, memory, thread: "c" })).toEqual(await promptFor(options));
    expect(await seqsOf(await memory.getThread("c"))).toEqual([1, 2, 3, 4, 5]);
    expect(await chatStore(memory).load("c")).toEqual(messages);
  });

  it("sends an image that was appended to a chat", async () => {
    const memory = await opened();
    await chatStore(memory).save("c", [{ id: "u1", role: "user", parts: [{ type: "text", text: "Hi." }] }]);
    const picture = { role: "user", content: [{ type: "image", image: BYTES, mediaType: "image/png" }] };
    await (await memory.getThread("c")).append(picture, { format: "ai-sdk" });
    const prompt = await promptFor({ messages: [user("Hi."), user("And?")] }, { budget: 50_000, memory, thread: "c" });
    expect(prompt).toEqual(await promptFor({ messages: [user("Hi."), picture, user("And?")] }));
  });
});
