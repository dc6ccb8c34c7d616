import { describe, expect, it } from "vitest";
import { check } from "../../src/fit/check.ts";
import { readReply, readUsage } from "../../src/formats/codecs.ts";
import { countTokens, fit } from "../../src/index.ts";
import { failure, fitted, ROOMY } from "../support/fitting.js";
import { BODIES } from "../support/fuzz-seeds.js";
import { call, historyOf, speak } from "../support/speak.js";
import { chatter, png, prose } from "../support/texts.js";

const format = "bedrock-converse";
const NOVA = "us.amazon.nova-pro-v1:0";
const CLAUDE = "global.anthropic.claude-sonnet-4-5-20250929-v1:0";
const LLAMA = "us.meta.llama4-maverick-17b-instruct-v1:0";
const PROMPT = "arn:aws:bedrock:us-east-1:123456789012:prompt/ABCDEFGHIJ:1";

const json = JSON.stringify;
const blocks = (content) => content.map((block) => (typeof block === "string" ? { text: block } : block));
const user = (...content) => ({ role: "user", content: blocks(content) });
const reply = (...content) => ({ role: "assistant", content: blocks(content) });
const use = (toolUseId, name = "read") => ({ toolUse: { toolUseId, name, input: {} } });
const result = (toolUseId, content = ["ok"], more) => ({
  toolResult: { toolUseId, content: blocks(content), ...more },
});
const thought = (text) => ({ reasoningContent: { reasoningText: { text, signature: `sealed:${text}` } } });
const bytesOf = (base64) => new Uint8Array(Buffer.from(base64, "base64"));
const image = (bytes = bytesOf(png(800, 600))) => ({ image: { format: "png", source: { bytes } } });
const file = (name, text = "a,b", format = "csv") => ({
  document: { format, name, source: { bytes: new TextEncoder().encode(text) } },
});
const POINT = { cachePoint: { type: "default" } };
const toolConfig = { tools: [{ toolSpec: { name: "read", inputSchema: { json: { type: "object" } } } }] };
const ask = (modelId, messages, more) => ({ modelId, toolConfig, messages, ...more });
const talk = (turns) => historyOf(speak(format, chatter(turns)));
const keysIn = ({ messages }) => messages.map(({ content }) => content.flatMap(Object.keys).join());

async function expectUnchanged(body) {
  const { request, report } = await fit(body, { budget: ROOMY });
  expect([report.format, report.changes]).toEqual([format, []]);
  expect(request).toStrictEqual(body);
  expect(check(body, {})).toEqual([]);
}

describe("detection", () => {
  it.each([
    ["the SDK's input", { modelId: CLAUDE, messages: [user("Hi")] }],
    ["a REST body", { messages: [user("Hi")] }],
    ["a REST body with a prompt", { system: [{ text: "Be brief." }], messages: [user("Hi")] }],
    ["a bare array", [user(image())]],
    ["a stored prompt with no messages", { modelId: PROMPT, promptVariables: { genre: { text: "jazz" } } }],
    ["a stored prompt that the messages answer", { modelId: PROMPT, messages: [reply(use("a")), user(result("a"))] }],
  ])("knows %s", (_, input) => expectUnchanged(input));

  it.each(BODIES.filter((seed) => seed.format !== format))("leaves $format its own", async (seed) => {
    expect((await fit({ ...seed.body, modelId: "ours" }, { budget: ROOMY })).report.format).toBe(seed.format);
  });

  it("says how to write content that is a string", async () => {
    const error = await failure(fit({ modelId: NOVA, messages: [{ role: "user", content: "Hi" }] }));
    expect(error).toMatchObject({
      code: "invalid_input",
      message: expect.stringMatching(/messages\[0\].content.*array of blocks/),
    });
  });
});

describe("a valid request that fits comes back unchanged", () => {
  it("with every kind of block", () =>
    expectUnchanged(
      ask("us.amazon.nova-2-lite-v1:0", [
        user(
          "Look.",
          image(),
          POINT,
          file("Sales (1)"),
          { document: { name: "notes", source: { content: [{ text: "One." }] }, citations: { enabled: true } } },
          { video: { format: "mp4", source: { s3Location: { uri: "s3://a/b.mp4", bucketOwner: "1" } } } },
          { audio: { format: "wav", source: { bytes: "AAAA" } } },
          { guardContent: { image: image().image } },
          { hologram: { depth: 3 } },
          { $unknown: ["scent", { bytes: bytesOf("AAAA") }] },
        ),
        reply(
          { reasoningContent: { redactedContent: bytesOf("AQID") } },
          { reasoningContent: { reasoningText: { text: "Unsigned." } } },
          { toolUse: { toolUseId: "s", name: "nova_code_interpreter", input: {}, type: "server_tool_use" } },
          result("s", [{ json: { stdOut: "7" } }], { type: "nova_code_interpreter_result", status: "success" }),
          { toolUse: { toolUseId: "functions.read:0", name: "read", input: {}, type: "tool_use" } },
        ),
        user(result("functions.read:0", [{ json: { rows: [1] } }, image()]), "And?", file("More")),
      ]),
    ));

  it.each([
    ["Claude, opening with a reply", CLAUDE, [reply("Hello."), user("Hi")]],
    ["Claude, with two user messages", CLAUDE, [user("One."), user("Two.")]],
    ["Claude, with a reply to go on from", CLAUDE, [user("Hi"), reply("{")]],
    [
      "Claude, with a PDF beside a result",
      CLAUDE,
      [user("Hi"), reply(use("a")), user(result("a"), "See.", file("a", "%PDF", "pdf"))],
    ],
    [
      "Claude, with a tool added on the way",
      "anthropic.claude-opus-4-8",
      [user("Hi"), { role: "system", content: [{ toolAddition: { tool: { name: "read" } } }] }],
    ],
    [
      "Mistral Large 3, with text beside a result",
      "mistral.mistral-large-3-675b-instruct",
      [reply(use("a")), user(result("a"), "And?")],
    ],
  ])("for %s", (_, modelId, messages) => expectUnchanged(ask(modelId, messages)));
});

describe("repair", () => {
  const loop = [user("Hi"), reply(use("a"))];
  it.each([
    ["a reply that opens the history", NOVA, [reply("Hello."), user("Hi")], ["text", "text", "text"]],
    ["two user messages", NOVA, [user("One.", POINT), user("Two.")], ["text,cachePoint,text"]],
    ["words after a result", NOVA, [...loop, user(result("a")), user("And?")], ["text", "toolUse", "toolResult,text"]],
    [
      "results in two messages",
      CLAUDE,
      [user("Hi"), reply(use("a"), use("b")), user(result("a")), user(result("b"))],
      ["text", "toolUse,toolUse", "toolResult,toolResult"],
    ],
    [
      "text beside a result",
      LLAMA,
      [...loop, user(result("a"), "And?")],
      ["text", "toolUse", "toolResult", "text", "text"],
    ],
    [
      "a table beside a result",
      CLAUDE,
      [...loop, user(result("a"), "See.", file("a"))],
      ["text", "toolUse", "toolResult", "text", "text,document"],
    ],
    ["a blank result", NOVA, [...loop, user(result("a", [""]))], ["text", "toolUse", "toolResult"]],
    ["an empty error", NOVA, [...loop, user(result("a", [], { status: "error" }))], ["text", "toolUse", "toolResult"]],
    [
      "a bad id and name",
      NOVA,
      [user("Hi"), reply(use("a|b", "read file")), user(result("a|b"))],
      ["text", "toolUse", "toolResult"],
    ],
    ["a document alone", NOVA, [user(file("a"))], ["document,text"]],
    [
      "unsigned thinking",
      CLAUDE,
      [user("Hi"), reply({ reasoningContent: { reasoningText: { text: "Hm." } } }, "Yes."), user("So?")],
      ["text", "text", "text"],
    ],
    ["a final reply", "us.anthropic.claude-opus-4-8", [user("Hi"), reply("{")], ["text", "text", "text"]],
    [
      "a cache point after thinking",
      CLAUDE,
      [user("Hi"), reply(thought("Hm."), POINT, "Yes."), user("So?")],
      ["text", "reasoningContent,text", "text"],
    ],
    [
      "five cache points",
      NOVA,
      [user("1", POINT, "2", POINT, "3", POINT, "4", POINT, "5", POINT)],
      ["text,cachePoint,text,text,cachePoint,text,cachePoint,text,cachePoint"],
    ],
  ])("mends %s, once", async (_, modelId, messages, keys) => {
    const { request, report } = await fitted(ask(modelId, messages));
    expect(keysIn(request)).toEqual(keys);
    expect(report.changes).not.toEqual([]);
    await expectUnchanged(request);
  });

  it("gives each document a valid name of its own", async () => {
    const { request } = await fitted(ask(NOVA, [user("See.", file("q3.csv"), file("q3 csv"), file("q3 csv"))]));
    expect(request.messages[0].content.flatMap(({ document }) => document?.name ?? [])).toEqual([
      "q3 csv",
      "q3 csv (2)",
      "q3 csv (3)",
    ]);
  });

  it("lets the oldest documents go when there are more than five", async () => {
    const messages = [1, 2, 3, 4, 5, 6].flatMap((at) => [reply("Next?"), user("See.", file(`Table ${at}`))]).slice(1);
    const { request } = await fitted(ask(NOVA, messages));
    expect(json(request)).not.toContain("Table 1");
    expect(request.messages.at(-1)).toBe(messages.at(-1));
  });

  it("declares a placeholder, and counts it, when a history with calls has no tools", async () => {
    const messages = [...loop, user(result("a"))];
    const { request, report } = await fitted({ modelId: CLAUDE, messages });
    expect(request.toolConfig.tools).toMatchObject([{ toolSpec: { name: "no_tools" } }]);
    expect(report.tokensAfter).toBe((await countTokens(request)).total);
    expect(json(check({ modelId: CLAUDE, messages }, {}))).toContain("no tool is declared");
    await expectUnchanged({ messages });
  });

  it("removes a blank prompt, an empty list of tools, and the status that Palmyra refuses", async () => {
    const plain = { modelId: NOVA, messages: [user("Hi")] };
    expect((await fitted({ ...plain, system: [{ text: "" }, POINT], toolConfig: { tools: [] } })).request).toEqual(
      plain,
    );
    const { request } = await fitted(
      ask("us.writer.palmyra-x5-v1:0", [...loop, user(result("a", ["no"], { status: "error" }))]),
    );
    expect(request.messages.at(-1)).toEqual(user(result("a", ["no"])));
  });
});

describe("cutting", () => {
  it.each([NOVA, CLAUDE, LLAMA])("keeps the turns alternating for %s", async (modelId) => {
    const steps = [...chatter(12), { user: "Go" }, call("read", {}, prose(4000))];
    const { request, report } = await fitted({ modelId, ...speak(format, steps) }, { budget: 3000 });
    expect(report.compactions).toBeGreaterThan(0);
    expect(request.messages.map(({ role }) => role).join()).toMatch(/^user(,assistant,user)*$/);
  });

  it("keeps a clipped block in its kind, with its cache point", async () => {
    const rows = Array.from({ length: 900 }, (_, id) => ({ id, note: prose(6, id) }));
    const guarded = { guardContent: { text: { text: prose(4000), qualifiers: ["query"] } } };
    const { request } = await fitted(
      ask(NOVA, [user(guarded), reply(use("a")), user(result("a", [{ json: { rows } }]), POINT)]),
      { budget: 2500 },
    );
    expect(request.messages[0].content.at(-1).guardContent.text.qualifiers).toEqual(["query"]);
    expect(request.messages.at(-1)).toMatchObject(user(result("a", [{ json: { rows: expect.any(Array) } }]), POINT));
  });

  it("sends a citation's text alone once its document is folded", async () => {
    const cited = {
      citationsContent: {
        content: [{ text: "At six." }],
        citations: [{ location: { documentChar: { documentIndex: 0 } } }],
      },
    };
    const messages = [
      user("Read.", file("Tides", prose(900), "txt")),
      reply("Done."),
      ...talk(12),
      user("When?"),
      reply(cited),
      user("Thanks."),
    ];
    await expectUnchanged(ask(CLAUDE, messages));
    const { request } = await fitted(ask(CLAUDE, messages), { budget: 2500 });
    expect(request.messages.at(-2)).toEqual(reply("At six."));
  });

  it("removes thinking that is bound to what was cut", async () => {
    const messages = [...talk(12), user("Go"), reply(thought("Hm."), use("a")), user(result("a"))];
    const send = async (modelId) => json((await fitted(ask(modelId, messages), { budget: 2500 })).request);
    expect(await send(CLAUDE)).toContain("sealed");
    expect(await send("us.anthropic.claude-opus-5-5")).not.toContain("sealed");
  });

  it("adds cache points only where the model takes them", async () => {
    const body = (modelId) =>
      ask(modelId, [user("Hi"), reply(use("a")), user(result("a"))], { system: [{ text: "Be brief." }] });
    const mark = async (modelId) => (await fitted(body(modelId), { policy: { cacheMarkers: true } })).request;
    expect(keysIn(await mark(CLAUDE))).toEqual(["text,cachePoint", "toolUse", "toolResult,cachePoint"]);
    expect((await mark(CLAUDE)).system.at(-1)).toEqual(POINT);
    expect(keysIn(await mark(NOVA))).toEqual(["text,cachePoint", "toolUse", "toolResult"]);
    expect(await mark(LLAMA)).toEqual(body(LLAMA));
  });
});

describe("conversion", () => {
  const IMAGE = png(800, 600);
  const pdf = { type: "file", file: { file_data: "data:application/pdf;base64,JVBERi0=", filename: "q3.report.pdf" } };
  const tools = [{ type: "function", function: { name: "read", description: "", parameters: { type: "object" } } }];
  const chat = (content, more) => ({ model: "gpt-5", messages: [{ role: "user", content }], ...more });

  it("writes files as bytes that become base64 in JSON", async () => {
    const content = [{ type: "image_url", image_url: { url: `data:image/png;base64,${IMAGE}` } }, pdf, pdf];
    const { request } = await fitted(chat(content, { tools, tool_choice: "required", max_tokens: 99 }), {
      to: format,
      model: NOVA,
    });
    expect(request.messages[0].content[0].image.source.bytes).toBeInstanceOf(Uint8Array);
    const document = (name) => ({ document: { format: "pdf", name, source: { bytes: "JVBERi0=" } } });
    expect(JSON.parse(json(request))).toEqual({
      modelId: NOVA,
      inferenceConfig: { maxTokens: 99 },
      toolConfig: { ...toolConfig, toolChoice: { any: {} } },
      messages: [user(image(IMAGE), document("q3 report"), document("q3 report (2)"), "[See the attachment.]")],
    });
  });

  it("reads bytes and base64 alike, and lists what cannot be converted", async () => {
    const inS3 = { image: { format: "png", source: { s3Location: { uri: "s3://a/b.png" } } } };
    const body = ask(NOVA, [user(image(), image(IMAGE), inS3, POINT)], { inferenceConfig: { temperature: 0 } });
    const { request, reasons } = await fitted(body, { to: "anthropic", model: "claude-opus-4-8" });
    expect(request.messages[0].content.map(({ source }) => source?.data)).toEqual([IMAGE, IMAGE, undefined]);
    expect(reasons).toMatch(/this setting cannot be converted.*this image cannot be converted/s);
  });

  it("keeps a model only if it is one of Bedrock's", async () => {
    const convert = async (model) => (await fitted(chat("Hi", { model }), { to: format })).request.modelId;
    expect(await Promise.all([CLAUDE, "gpt-4.1", "claude-opus-4-8"].map(convert))).toEqual([
      CLAUDE,
      undefined,
      undefined,
    ]);
  });

  it("lets the model call no tool when the choice is none", async () => {
    const convert = (model) => fitted(chat("Hi", { tools, tool_choice: "none" }), { to: format, model });
    expect((await convert(CLAUDE)).request).toMatchObject({
      toolConfig,
      additionalModelRequestFields: { tool_choice: { type: "none" } },
    });
    const { request, reasons } = await convert(NOVA);
    expect([request.toolConfig, reasons]).toEqual([undefined, expect.stringContaining("may not call")]);
  });
});

describe("usage", () => {
  const cached = { inputTokens: 910, cacheReadTokens: 800, cacheWriteTokens: 100, outputTokens: 5, reasoningTokens: 0 };

  it("adds cached tokens to Converse's input, and not to the AI SDK's or its own", () => {
    const totals = { outputTokens: 5, totalTokens: 915 };
    expect(readUsage({ ...totals, inputTokens: 10, cacheReadInputTokens: 800, cacheWriteInputTokens: 100 })).toEqual(
      cached,
    );
    expect(
      readUsage({ ...totals, inputTokens: 910, inputTokenDetails: { cacheReadTokens: 800, cacheWriteTokens: 100 } }),
    ).toEqual(cached);
    expect(readUsage(cached)).toEqual(cached);
  });

  it("takes a whole reply apart", () => {
    const [message, usage] = [reply("Hi"), { inputTokens: 1 }];
    expect(readReply({ output: { message }, stopReason: "end_turn", usage })).toEqual({
      format,
      messages: [message],
      usage,
    });
  });
});

it("takes the default budget from the window of a model that only Bedrock serves", async () => {
  const { report } = await fit({ modelId: NOVA, inferenceConfig: { maxTokens: 1000 }, messages: [user("Hi")] });
  expect(report.budget).toBe(299_000);
});
