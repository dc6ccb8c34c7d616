import { AIMessage, HumanMessage, ToolMessage } from "@langchain/core/messages";
import { convertToModelMessages, generateText } from "ai";
import { describe, expect, it } from "vitest";
import { chatStore, contextMiddleware } from "../../src/adapters/ai-sdk/index.ts";
import { threadSession } from "../../src/adapters/openai-agents/index.ts";
import { AI_MAJOR } from "../support/ai-model.js";
import { SECRET, scrapsIn } from "../support/erasing.js";
import { agentOn, aiSdkModel, langchainAgent, runner } from "../support/frameworks.js";
import { modelServer } from "../support/model-server.js";
import { STORES } from "../support/stores.js";
import { png, prose } from "../support/texts.js";
import { opened, seqsOf } from "../support/threads.js";

const TOLD = `My password is ${SECRET}. ${prose(30)}`;
const IMAGE = `data:image/png;base64,${png(64, 64, 300)}`;

async function setUp() {
  const { source, dump } = await STORES[0].start().fresh();
  const [memory, server] = [await opened(source), await modelServer(() => ({ say: "Seen." }))];
  const thread = await memory.openThread("t", { budget: 8000 });
  const expectClean = async () => {
    expect(server.refused).toEqual([]);
    expect(scrapsIn(server.requests.at(-1).raw)).toEqual([]);
    expect(scrapsIn(await dump())).toEqual([]);
  };
  return { memory, server, thread, dump, expectClean };
}

/** The seqs that the thread has, on all of its branches. */
const newestSeq = async (thread) => Math.max(...(await thread.branches()).map(({ tip }) => tip));

describe("a useChat app", () => {
  const said = (id, role, text) => ({ id, role, parts: [{ type: "text", text }] });
  const old = [
    {
      id: "u1",
      role: "user",
      parts: [
        { type: "text", text: TOLD },
        { type: "file", mediaType: "image/png", filename: "screen.png", url: IMAGE },
      ],
    },
    {
      id: "a1",
      role: "assistant",
      parts: [
        { type: "step-start" },
        { type: "reasoning", text: `Use ${SECRET}.`, providerMetadata: { anthropic: { signature: "c2lnbmVk" } } },
        {
          type: "tool-login",
          toolCallId: "c1",
          state: "output-available",
          input: { password: SECRET, tries: 1 },
          output: { [SECRET]: true, greeting: `Welcome, ${SECRET}`, tries: 1 },
        },
        { type: "tool-look", toolCallId: "c2", state: "output-error", input: {}, errorText: `No ${SECRET}` },
        { type: "step-start" },
        { type: "text", text: "You are in." },
      ],
    },
    said("u2", "user", "Thanks."),
  ];

  async function chatApp() {
    const { memory, server, ...rest } = await setUp();
    const chats = chatStore(memory);
    const model = aiSdkModel(server, contextMiddleware({ memory, thread: "t" }));
    const send = async (messages) => {
      await chats.save("t", messages);
      await generateText({ model, messages: await convertToModelMessages(messages) });
    };
    return { ...rest, chats, send };
  }

  it.each([{ text: SECRET }, "#1-3"])("brings nothing back after %j is erased", async (target) => {
    const { thread, chats, send, expectClean } = await chatApp();
    await send(old);
    await thread.erase(target);
    const [erased, newest] = [await chats.load("t"), await newestSeq(thread)];
    expect(scrapsIn(erased)).toEqual([]);
    for (const messages of [old, erased]) {
      await send(messages);
      await expectClean();
      expect(await chats.load("t")).toEqual(erased);
      expect(await newestSeq(thread)).toBe(newest);
    }
    const more = [said("a2", "assistant", "Seen."), said("u3", "user", "More.")];
    for (const messages of [old, erased]) {
      await send([...messages, ...more]);
      await expectClean();
      expect(await chats.load("t")).toEqual([...erased, ...more]);
      expect(await seqsOf(thread, { limit: 5 })).toEqual([1, 2, 3, 4, 5]);
    }
  });

  it.each(["#1.1", "#1.2", "#2.1", "#2.2", "#3.1", "#3.2"])("stores nothing again after %s is erased", async (part) => {
    const { thread, chats, send } = await chatApp();
    await send(old);
    await thread.erase(part);
    const [erased, newest] = [await chats.load("t"), await newestSeq(thread)];
    expect(erased).not.toEqual(old);
    for (const messages of [old, erased]) await send(messages);
    expect([await chats.load("t"), await newestSeq(thread)]).toEqual([erased, newest]);
  });

  it("keeps a text out of what only the app sees, while the message grows", async () => {
    const { thread, chats, send, expectClean } = await chatApp();
    const note = { type: "data-note", data: { [SECRET]: SECRET } };
    const first = { ...said("a1", "assistant", "One."), metadata: { title: TOLD } };
    first.parts.push(note);
    const grown = { ...first, parts: [...first.parts, { type: "step-start" }, { type: "text", text: "Two." }] };
    await chats.save("t", [said("u1", "user", "Hello."), first]);
    expect(await thread.erase({ text: SECRET })).toMatchObject({ messageCount: 1 });
    await send([said("u1", "user", "Hello."), grown, said("u2", "user", "Thanks.")]);
    await expectClean();
    expect((await chats.load("t"))[1].parts.at(-1).text).toBe("Two.");
  });

  it("takes an edit of an erased message", async () => {
    const { thread, chats } = await chatApp();
    const chatOf = (text) => [said("s", "system", text), said("u1", "user", text)];
    await chats.save("t", chatOf(TOLD));
    await thread.erase({ text: SECRET });
    await chats.save("t", chatOf(TOLD));
    expect(await chats.load("t")).toEqual(chatOf(TOLD.replace(SECRET, "[erased]")));
    await chats.save("t", chatOf("Never mind."));
    expect(await chats.load("t")).toEqual(chatOf("Never mind."));
  });

  it("takes all of an output of which the model was sent only some", async () => {
    const { memory, thread, dump } = await setUp();
    const toModelOutput = (given) => ({
      type: "text",
      value: `${(AI_MAJOR > 5 ? given.output : given).rows.length} rows`,
    });
    const chats = chatStore(memory, { tools: { query: { toModelOutput } } });
    const result = { toolCallId: "c1", state: "output-available", input: {}, output: { rows: [SECRET] } };
    const messages = [
      said("u1", "user", "Look."),
      { id: "a1", role: "assistant", parts: [{ type: "tool-query", ...result }] },
    ];
    await chats.save("t", messages);
    await thread.erase("#3");
    for (const sent of [await chats.load("t"), messages]) await chats.save("t", sent);
    expect(scrapsIn(await dump())).toEqual([]);
    expect(await seqsOf(thread)).toEqual([1, 2, 3]);
  });
});

describe.each(["chat", "responses"])("with the %s API", (api) => {
  it.each([{ text: SECRET }, "#1-3"])("LangChain's state brings nothing back after %j is erased", async (target) => {
    const { memory, server, thread, expectClean } = await setUp();
    const reasoning = { id: "rs_1", type: "reasoning", summary: [{ type: "summary_text", text: `Use ${SECRET}.` }] };
    const old = [
      new HumanMessage({
        content: [
          { type: "text", text: TOLD },
          { type: "image_url", image_url: { url: IMAGE } },
        ],
      }),
      new AIMessage({
        content: "",
        tool_calls: [{ id: "c1", name: "login", args: { password: SECRET } }],
        additional_kwargs: { reasoning },
      }),
      new ToolMessage({ tool_call_id: "c1", name: "login", content: `Welcome, ${SECRET}`, artifact: SECRET }),
    ];
    const agent = langchainAgent(server, { memory }, { api, systemPrompt: target.text ? TOLD : "Be brief." });
    const send = (messages) => agent.invoke({ messages }, { configurable: { thread_id: "t" } });
    const { messages } = await send(old);
    await thread.erase(target);
    await send([...messages, new HumanMessage("Thanks.")]);
    await expectClean();
    expect(await seqsOf(thread)).toEqual([1, 2, 3, 4, 5, 6]);
    expect(server.requests.at(-1).raw.includes(IMAGE)).toBe(target.text !== undefined);
  });

  describe("the Agents SDK", () => {
    const old = [
      {
        type: "message",
        role: "user",
        content: [
          { type: "input_text", text: TOLD },
          { type: "input_image", image: IMAGE },
        ],
      },
      {
        type: "reasoning",
        id: "rs_1",
        content: [{ type: "input_text", text: `Use ${SECRET}.` }],
        providerData: { encryptedContent: Buffer.from(TOLD).toString("base64") },
      },
      {
        type: "function_call",
        callId: "c1",
        name: "login",
        arguments: JSON.stringify({ password: SECRET }),
        providerData: api === "chat" ? { function: { arguments: JSON.stringify({ password: SECRET }) } } : undefined,
      },
      {
        type: "function_call_result",
        callId: "c1",
        name: "login",
        status: "completed",
        output: { type: "text", text: `Welcome, ${SECRET}` },
      },
      {
        type: "message",
        id: "msg_0",
        role: "assistant",
        status: "completed",
        content: [{ type: "output_text", text: `You are in, ${SECRET}.` }],
      },
    ];

    it.each([{ text: SECRET }, "#1-5"])("carries on in its session after %j is erased", async (target) => {
      const { server, thread, expectClean } = await setUp();
      const session = threadSession(thread);
      await session.addItems(old);
      await thread.erase(target);
      expect(scrapsIn(await session.getItems())).toEqual([]);
      await runner.run(await agentOn(server, thread, { api }), "Thanks.", { session });
      await expectClean();
      expect(await session.getItems()).toHaveLength(7);
      expect(await seqsOf(thread)).toEqual([1, 2, 3, 4, 5, 6, 7]);
    });

    it.each([{ text: SECRET }, "#1-5"])("brings nothing back from old items after %j is erased", async (target) => {
      const { server, thread, expectClean } = await setUp();
      const session = threadSession(thread);
      await session.addItems(old);
      await thread.erase(target);
      await runner.run(await agentOn(server, thread, { api }), [...old, { role: "user", content: "Thanks." }]);
      await expectClean();
      await session.clearSession();
      await session.addItems(old);
      await expectClean();
      expect(await seqsOf(thread)).toEqual([1, 2, 3, 4, expect.any(Number)]);
    });
  });
});
