import {
  convertToModelMessages,
  generateText,
  jsonSchema,
  Output,
  stepCountIs,
  streamText,
  wrapLanguageModel,
} from "ai";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { chatStore, contextMiddleware } from "../../src/adapters/ai-sdk/index.ts";
import { fit } from "../../src/index.ts";
import { requestAt } from "../../src/insight/index.ts";
import { createSnapshot, exportSnapshot, importSnapshot } from "../../src/snapshots/index.ts";
import { AI_MAJOR, modelStep, scriptedModel } from "../support/ai-model.js";
import { folder } from "../support/command.js";
import { failure } from "../support/fitting.js";
import { aiSdkModel, aiSdkTools } from "../support/frameworks.js";
import { ANSWER, BUDGET, reader, TASK } from "../support/long-task.js";
import { modelServer } from "../support/model-server.js";
import { check } from "../support/scripts.js";
import { digestIn, png, prose, textIn } from "../support/texts.js";
import { opened, seqsOf, watchedThread } from "../support/threads.js";

const said = (id, role, text) => ({ id, role, parts: [{ type: "text", text }] });
const asJson = (value) => JSON.parse(JSON.stringify(value));

/** What the provider's package is given for `options`. */
async function promptFor(options, settings) {
  const mock = scriptedModel(modelStep([{ type: "text", text: "{}" }]));
  const model = settings ? wrapLanguageModel({ model: mock, middleware: contextMiddleware(settings) }) : mock;
  await generateText({ ...options, model });
  return mock.calls[0].prompt;
}

describe("contextMiddleware", () => {
  it("leaves each saved reply of a chat with the request that it answered", async () => {
    const memory = await opened();
    const chats = chatStore(memory);
    for (const turn of [0, 1, 2]) {
      const messages = [...(await chats.load("c")), said(`u${turn}`, "user", `Hello ${turn}.`)];
      const options = { system: `Prompt ${turn}.`, messages: await convertToModelMessages(messages) };
      await promptFor(options, { memory, thread: "c", budget: 5000 });
      await chats.save("c", [...messages, said(`a${turn}`, "assistant", "{}")]);
    }
    const thread = await memory.getThread("c");
    const replies = await seqsOf(thread, { roles: ["assistant"] });
    const past = await Promise.all(replies.map((seq) => requestAt(thread, seq)));
    expect(
      past.map(({ request, isReconstruction }) => [/Prompt \d/.exec(textIn(request))[0], isReconstruction]),
    ).toEqual([0, 1, 2].map((turn) => [`Prompt ${turn}`, undefined]));
  });

  const image = new Uint8Array(Buffer.from(png(640, 480, 300), "base64"));
  const unknown = AI_MAJOR < 7 ? { type: "text", text: "Noted." } : { type: "custom", kind: "acme.note" };
  const messages = [
    {
      role: "user",
      content: [
        { type: "text", text: "Look.", providerOptions: { anthropic: { cacheControl: { type: "ephemeral" } } } },
        { type: "file", mediaType: "image/png", data: image },
        { type: "file", mediaType: "image/png", data: new URL("https://example.com/a.png") },
      ],
    },
    { role: "assistant", content: [{ ...unknown, providerOptions: { acme: { n: 1 } } }] },
    { role: "user", content: "And?" },
  ];

  it("passes on bytes, links and unknown parts as they are, and stores the bytes", async () => {
    const memory = await opened(`sqlite:${folder()}/chat.db`);
    const plain = await promptFor({ system: "Be brief.", messages });
    for (const settings of [{}, { memory, thread: "t" }])
      expect(await promptFor({ system: "Be brief.", messages }, { budget: 8000, ...settings })).toEqual(plain);
    const [{ message }] = await (await memory.getThread("t")).messages();
    expect(message.content[1].data.data).toEqual(image);
  });

  it("does not store the history again when the system prompt changes", async () => {
    const memory = await opened();
    const history = [...messages, { role: "assistant", content: "{}" }, { role: "user", content: "More." }];
    await promptFor({ system: "It is Monday.", messages }, { budget: 8000, memory, thread: "t" });
    const prompt = await promptFor(
      { system: "It is Friday.", messages: history },
      { budget: 8000, memory, thread: "t" },
    );
    expect(prompt[0].content).toBe("It is Friday.");
    expect(await seqsOf(await memory.getThread("t"))).toEqual([1, 2, 3, 4, 5, 6]);
  });

  it("takes a thread itself, and gives it a new budget", async () => {
    const { thread } = await watchedThread({ budget: 50_000 });
    const long = Array.from({ length: 41 }, (_, at) => ({
      role: at % 2 ? "assistant" : "user",
      content: prose(80, at),
    }));
    expect(await promptFor({ messages: long }, { thread })).toHaveLength(41);
    const [digest] = await promptFor({ messages: long }, { thread, budget: 2000 });
    expect(digest.content).toEqual([{ type: "text", text: digestIn(digest) }]);
  });

  it("clips the arguments of a call that has an item's id", async () => {
    const ids = { toolCallId: "c", toolName: "write" };
    const call = {
      type: "tool-call",
      ...ids,
      input: { text: prose(9000) },
      providerOptions: { openai: { itemId: "fc_1" } },
    };
    const result = { type: "tool-result", ...ids, output: { type: "text", value: "Ok." } };
    const history = [messages[2], { role: "assistant", content: [call] }, { role: "tool", content: [result] }];
    expect((await promptFor({ messages: history }, { budget: 2000 }))[1].content[0].input.text).toContain("#2");
  });

  it("leaves alone a conversation that the provider holds", async () => {
    const result = { type: "tool-result", toolCallId: "c", toolName: "look", output: { type: "text", value: "Ok." } };
    const options = {
      messages: [{ role: "tool", content: [result] }],
      providerOptions: { openai: { previousResponseId: "r" } },
    };
    expect(await promptFor(options, { budget: 2000 })).toEqual(await promptFor(options));
  });

  it.runIf(AI_MAJOR > 5)("counts the schema of a structured output", async () => {
    const output = Output.object({ schema: jsonSchema({ type: "object", description: prose(600) }) });
    expect((await failure(promptFor({ prompt: "Go.", output }, { budget: 400 }))).code).toBe("cannot_fit");
    const request = { output, maxOutputTokens: 100, messages: [{ role: "user", content: "Go." }] };
    const { thread } = await watchedThread({ budget: 400, format: "ai-sdk" });
    for (const fitting of [() => thread.fit(request), () => fit(request, { budget: 400, format: "ai-sdk" })])
      expect((await failure(fitting())).code).toBe("cannot_fit");
  });

  it.each([
    [async () => ({ thread: "t" }), /memory and thread go together/],
    [async () => ({ memory: await opened() }), /memory and thread go together/],
    [async () => ({ memory: opened(), thread: "t" }), /not a memory.*await it/],
    [async () => ({ budget: "32k" }), /budget must be a whole number/],
    [async () => ({ maxTokens: 5 }), /maxTokens is not an option/],
  ])("refuses wrong options at once (%#)", async (options, message) => {
    const given = await options();
    expect(() => contextMiddleware(given)).toThrow(message);
  });
});

it.runIf(AI_MAJOR > 5).each([false, true])(
  "passes on the approval of a provider's own call, beside a result that is clipped (thread: %s)",
  async (stores) => {
    const hosted = { type: "tool-call", toolCallId: "h", toolName: "mcp.edit", input: {}, providerExecuted: true };
    const own = { toolCallId: "o", toolName: "read" };
    const approval = { type: "tool-approval-response", approvalId: "mcpr_5", approved: true };
    const messages = [
      { role: "user", content: "Edit it." },
      {
        role: "assistant",
        content: [
          hosted,
          { type: "tool-approval-request", approvalId: "mcpr_5", toolCallId: "h" },
          { type: "tool-call", ...own, input: {} },
        ],
      },
      {
        role: "tool",
        content: [
          { type: "tool-result", ...own, output: { type: "text", value: prose(5000) } },
          { ...approval, providerExecuted: true },
        ],
      },
    ];
    const prompt = await promptFor(
      { messages },
      { budget: 1000, ...(stores && { memory: await opened(), thread: "t" }) },
    );
    expect(prompt.at(-1).content).toMatchObject([{ output: { value: expect.stringContaining("clipped") } }, approval]);
  },
);

describe("chatStore", () => {
  it("edits and regenerates by rewinding, and loses nothing", async () => {
    const memory = await opened();
    const chats = chatStore(memory);
    const start = [said("u1", "user", "Hello."), said("a1", "assistant", "Hi."), said("u2", "user", "Two and two?")];
    const steps = [
      [...start, said("a2", "assistant", "Five.")],
      start,
      [...start, said("a3", "assistant", "Four")],
      [...start, said("a3", "assistant", "Four, exactly.")],
      [...start.slice(0, 2), said("u2", "user", "Three and three?")],
    ];
    expect(await chats.load("c")).toEqual([]);
    for (const messages of steps.flatMap((step) => [step, step])) {
      await chats.save("c", messages);
      expect(await chats.load("c")).toEqual(messages);
    }
    const thread = await memory.getThread("c");
    expect(await seqsOf(thread)).toEqual([1, 2, 7]);
    expect((await thread.recall("#4")).text).toBe("Five.");
  });

  it("keeps an image once, past the limit on metadata, and in an export", async () => {
    const { memory, seen } = await watchedThread();
    const url = `data:image/png;base64,${png(800, 600, 1_500_000)}`;
    const messages = [
      { id: "u", role: "user", metadata: { at: 5 }, parts: [{ type: "file", mediaType: "image/png", url }] },
    ];
    await chatStore(memory).save("c", messages);
    expect([...seen.writes.at(-1).records.values()].join().length).toBeLessThan(url.length + 1000);

    const elsewhere = await opened();
    const thread = await memory.getThread("c");
    await importSnapshot(elsewhere, await exportSnapshot(thread, (await createSnapshot(thread)).id), { id: "c" });
    expect(await chatStore(elsewhere).load("c")).toEqual(messages);
  });

  const text = fc.oneof(
    fc.constantFrom("", "Yes.", "half \ud83d \0"),
    fc.nat(3).map((seed) => prose(30, seed)),
  );
  const part = fc.oneof(
    fc.record({ type: fc.constantFrom("text", "reasoning"), text }),
    fc.record({ type: fc.constantFrom("data-card", "step-start", "hologram"), data: text }),
    fc.record({
      type: fc.constant("tool-look"),
      toolCallId: fc.constant("call_1"),
      state: fc.constantFrom("input-available", "output-available"),
      input: fc.record({ text }),
      output: text,
    }),
  );
  const message = fc.record({
    id: text,
    role: fc.constantFrom("user", "assistant"),
    parts: fc.array(part, { maxLength: 4 }),
  });

  it("loads what was last put in its place, whatever came before", () =>
    check(
      fc.asyncProperty(fc.array(fc.tuple(fc.nat(6), fc.array(message, { maxLength: 3 }), fc.nat(9))), async (edits) => {
        const chats = chatStore(await opened());
        let messages = [];
        for (const [kept, added, renamed] of asJson(edits)) {
          messages = [...messages.slice(0, kept), ...added].map((one, at) =>
            at === renamed ? { ...one, id: `${one.id}!` } : one,
          );
          await chats.save("c", messages, { replace: true });
          expect(await chats.load("c")).toEqual(messages);
        }
      }),
      200,
    ));

  it("saves an output as the client gets it", async () => {
    const chats = chatStore(await opened());
    const output = { at: new Date(0), price: { digits: [12], toJSON: () => "12" } };
    const parts = [{ type: "tool-look", toolCallId: "c", state: "output-available", input: {}, output }];
    await chats.save("c", [{ id: "a", role: "assistant", parts }]);
    expect((await chats.load("c"))[0].parts[0].output).toEqual({ at: "1970-01-01T00:00:00.000Z", price: "12" });
  });

  it("keeps projects apart", async () => {
    const memory = await opened();
    await chatStore(memory, { project: "a" }).save("c", [said("u", "user", "Secret.")]);
    const other = chatStore(memory, { project: "b" });
    for (const call of [other.load("c"), other.save("c", [])]) expect((await failure(call)).code).toBe("not_found");
  });

  it.each(
    [
      [[{ role: "user", content: "Hi." }], /messages\[0\].parts must be an array, as in a UIMessage/],
      ["Hi.", /messages must be an array/],
      [[{ id: "u", role: "user", parts: [{ type: "file", url: "nowhere" }] }], /cannot read the message "u"/],
      // Before version 7, the SDK takes any text that is no URL for base64.
    ].slice(0, AI_MAJOR < 7 ? -1 : undefined),
  )("refuses %j, and keeps the chat", async (messages, message) => {
    const chats = chatStore(await opened());
    await chats.save("c", [said("u", "user", "Hi.")]);
    expect(await failure(chats.save("c", messages))).toMatchObject({
      code: "invalid_input",
      message: expect.stringMatching(message),
    });
    expect(await chats.load("c")).toEqual([said("u", "user", "Hi.")]);
  });
});

describe.each(["chat", "responses"])("a useChat route with both on one thread (%s)", (api) => {
  async function route(think) {
    const server = await modelServer(think, { window: BUDGET });
    const memory = await opened();
    const chats = chatStore(memory);
    const post = async (messages) => {
      const middleware = contextMiddleware({ budget: BUDGET, memory, thread: "c" });
      const result = streamText({
        model: aiSdkModel(server, middleware, api),
        messages: await convertToModelMessages(messages),
        tools: { ...aiSdkTools, ...middleware.tools },
        allowSystemInMessages: true,
        stopWhen: stepCountIs(100),
        providerOptions: { openai: { store: false } },
      });
      const onFinish = ({ messages }) => chats.save("c", messages);
      await result.toUIMessageStreamResponse({ originalMessages: messages, onFinish }).text();
      return chats.load("c");
    };
    return { server, memory, chats, post };
  }
  const picture = { type: "file", mediaType: "image/png", url: `data:image/png;base64,${png(64, 64, 200)}` };
  const task = { id: "u1", role: "user", parts: [{ type: "text", text: TASK }, picture] };

  it("stores a turn's steps once, and keeps the cache into the next turn", async () => {
    const read = reader(20);
    const { server, memory, post } = await route((request) =>
      textIn(request.history.at(-1)).includes("Thanks.") ? { say: "Welcome." } : read(request),
    );
    const first = await post([task]);
    expect(first.at(-1).parts.at(-1).text).toBe(ANSWER);
    const second = await post([...first, said("u2", "user", "Thanks.")]);

    expect(second.slice(0, 2)).toEqual(first);
    expect(server.refused).toEqual([]);
    expect(server.requests.at(-1).grew).toBe(true);
    expect(textIn(server.requests.at(-1).body.tools)).toContain("recall_history");
    expect(await (await memory.getThread("c")).info()).toMatchObject({ messageCount: 48, version: 50 });
  });

  it("leaves the saved chat alone while an edit is answered", async () => {
    const loaded = [];
    const { server, chats, post } = await route(async (_, number) => {
      loaded.push(await chats.load("c"));
      return { say: `Reply ${number}.` };
    });
    const first = await post([task]);
    const edited = await post([said("u1", "user", "Never mind.")]);
    await post([...edited, said("u2", "user", "Thanks.")]);

    expect(loaded).toEqual([[], first, edited]);
    expect(edited.map(({ parts }) => parts.at(-1).text)).toEqual(["Never mind.", "Reply 2."]);
    expect(textIn(server.requests[2].history)).not.toContain(TASK);
  });

  it("lists one branch for a chat, and one more by which to undo an edit", async () => {
    const { memory, chats, post } = await route((_, number) => ({ say: `Reply ${number}.` }));
    const first = await post([task]);
    const second = await post([...first, said("u2", "user", "Thanks.")]);
    const thread = await memory.getThread("c");
    expect(await thread.branches()).toHaveLength(1);

    await post([...first, said("u2", "user", "Never mind.")]);
    const others = (await thread.branches()).filter(({ isCurrent }) => !isCurrent);
    expect(others).toHaveLength(1);
    await thread.rewind(others[0].tip);
    expect(await chats.load("c")).toEqual(second);
  });

  it("recalls by the right handles while an edit is answered", async () => {
    const read = reader(20);
    const { post } = await route((request) => (textIn(request.body).includes(TASK) ? read(request) : { say: "Hi." }));
    await post([said("u1", "user", "Hello.")]);
    expect((await post([task])).at(-1).parts.at(-1).text).toBe(ANSWER);
  });

  it("keeps the seqs of a turn when the client changes only what the model never sees", async () => {
    const { memory, post } = await route(reader(3, false));
    const [prompt, first, answer] = await post([said("s", "system", "Be brief."), task]);
    const saved = await post([
      prompt,
      first,
      { ...answer, id: "mine", metadata: { liked: true } },
      said("u2", "user", "Page 3"),
    ]);
    expect(saved.slice(0, 3)).toMatchObject([prompt, first, { id: "mine", metadata: { liked: true } }]);
    expect(await seqsOf(await memory.getThread("c"))).toEqual([1, 2, 3, 4, 5, 6, 7, 9, 10, 12]);
  });
});

it.each([
  ["responses", "openai", true],
  ["responses", "anthropic", false],
  ["chat", "openai", false],
])("through OpenAI's %s API, takes %s's deferLoading for deferral: %s", async (api, provider, isDeferred) => {
  const server = await modelServer(() => ({ say: "Seen." }));
  const inputSchema = jsonSchema({ type: "object", properties: { id: { type: "string", description: prose(3000) } } });
  const tools = { crm: { inputSchema, providerOptions: { [provider]: { deferLoading: true } } } };
  const run = generateText({
    model: aiSdkModel(server, contextMiddleware({ budget: 1000 }), api),
    tools,
    prompt: "Hi.",
  });
  if (isDeferred) expect((await run).text).toBe("Seen.");
  else expect(await failure(run)).toMatchObject({ code: "cannot_fit" });
});
