// The memories and the calls outlast requests, as they would in an app. Each route is one request's work.
import { generateText, wrapLanguageModel } from "ai";
import { MockLanguageModelV3 } from "ai/test";
import { httpEmbedder, httpSummarizer, openMemory } from "threadfold";
import { chatStore, contextMiddleware } from "threadfold/ai-sdk";
import { addTurn, renderHistory, startDiscussion } from "threadfold/continuation";
import { assessQuality, inspect } from "threadfold/insight";
import { compareSnapshots, createSnapshot, exportSnapshot, importSnapshot } from "threadfold/snapshots";
import { startCall } from "threadfold/voice";
import { runFitJobs } from "./fit-jobs.js";
import { slowStore } from "./slow-store.js";

const data = { threads: {}, values: {} };
const failures = [];
const onEvent = ({ type, error }) => type === "failure" && failures.push(error.message);
const provider = { baseUrl: "http://provider.test/v1", model: "small" };
const memories = {
  memory: await openMemory("memory:", { onEvent }),
  own: await openMemory(slowStore(data), { onEvent }),
  helped: await openMemory(slowStore({ threads: {}, values: {} }), {
    onEvent,
    embedder: httpEmbedder(provider),
    summarizer: httpSummarizer(provider),
  }),
};
let call;

const ROUTES = {
  fit: async ({ samples }) => runFitJobs(samples),
  async thread({ store, id, options, method, args = [] }) {
    const thread = await memories[store].openThread(id, options);
    return thread[method](...args);
  },
  delete: ({ store, id }) => memories[store].delete({ thread: id }),
  close: ({ store }) => memories[store].close(),
  dump: () => data,
  load: ({ threads }) => void Object.assign(data.threads, threads),
  failures: () => failures,
  open: async ({ address, options }) => (await openMemory(address, options)).close(),
  async say({ text }) {
    call ??= await startCall({ memory: memories.own, id: "call" });
    call.addUserMessage(text);
    call.addAssistantMessage("Noted, and goodbye.");
    call.interrupt({ heard: "Noted" });
    return (await call.context()).request.messages.length;
  },
  hangUp: () => call.end(),
  async look({ id }) {
    const thread = await memories.own.getThread(id);
    await createSnapshot(thread, { id: "before" });
    await thread.append({ role: "assistant", content: "Done." });
    await createSnapshot(thread, { id: "after" });
    return {
      compactions: (await inspect(thread)).compactions.length,
      health: (await assessQuality(thread)).health,
      added: (await compareSnapshots(thread, "before", "after")).added.length,
      copied: (await (await importSnapshot(memories.memory, await exportSnapshot(thread, "after"))).messages()).length,
    };
  },
  async discuss({ text }) {
    const id = await startDiscussion(memories.own, { tool: "review" });
    await addTurn(memories.own, id, [{ role: "user", content: text }]);
    return renderHistory(memories.own, id, { budget: 4000 });
  },
  async chat({ text }) {
    const usage = { inputTokens: { total: 20 }, outputTokens: { total: 2 } };
    const doGenerate = {
      content: [{ type: "text", text: "Hello." }],
      finishReason: { unified: "stop" },
      usage,
      warnings: [],
    };
    const middleware = contextMiddleware({ budget: 2000, memory: memories.own, thread: "chat" });
    const reply = await generateText({
      model: wrapLanguageModel({ model: new MockLanguageModelV3({ doGenerate }), middleware }),
      prompt: text,
    });
    const chats = chatStore(memories.own);
    const said = (role, text) => ({ id: role, role, parts: [{ type: "text", text }] });
    await chats.save("chat", [said("user", text), said("assistant", reply.text)]);
    return (await chats.load("chat")).map(({ parts }) => parts.at(-1).text);
  },
};

export default {
  async fetch(request) {
    try {
      return Response.json({ result: await ROUTES[new URL(request.url).pathname.slice(1)](await request.json()) });
    } catch (error) {
      return Response.json({ error: { code: error.code, message: error.message, stack: error.stack } });
    }
  },
};
