import { join } from "node:path";
import { generateText } from "ai";
import { describe, expect, it } from "vitest";
import { contextMiddleware } from "../../src/adapters/ai-sdk/index.ts";
import { startCall } from "../../src/voice/index.ts";
import { folder, threadfold } from "../support/command.js";
import { agentOn, aiSdkModel, langchainAgent, runner } from "../support/frameworks.js";
import { modelServer } from "../support/model-server.js";
import { blocksIn, mention, smallTalk } from "../support/recalling.js";
import { send, serving } from "../support/serving.js";
import { opened, user } from "../support/threads.js";

const budget = 3000;
const messages = [
  ...smallTalk(4),
  ...mention("The ferry leaves from pier 14."),
  ...smallTalk(60, 4),
  user("Which pier did you say?"),
];
const expectRecalled = (request) => expect(blocksIn(request)).toEqual([expect.stringContaining("pier 14")]);

async function throughProxy(server, prefix) {
  const { url } = await serving(["--upstream", new URL(server.baseURL).origin, "--budget", String(budget)]);
  await send(url, `${prefix}/v1/chat/completions`, { body: { model: "gpt-4.1", messages } });
}

const asItem = ({ role, content }) =>
  role === "user"
    ? { role, content }
    : { role, status: "completed", content: [{ type: "output_text", text: content }] };

const WAYS = {
  "the AI SDK": (server) => generateText({ model: aiSdkModel(server, contextMiddleware({ budget })), messages }),
  "the AI SDK with a thread": (server, memory) =>
    generateText({ model: aiSdkModel(server, contextMiddleware({ budget, memory, thread: "t" })), messages }),
  LangChain: (server) => langchainAgent(server, { budget }).invoke({ messages }),
  "LangChain with a thread": (server, memory) =>
    langchainAgent(server, { budget, memory }).invoke({ messages }, { configurable: { thread_id: "t" } }),
  "the Agents SDK": async (server, memory) =>
    runner.run(await agentOn(server, await memory.openThread("t", { budget })), messages.map(asItem)),
  "the proxy": (server) => throughProxy(server, ""),
  "the proxy with a thread": (server) => throughProxy(server, "/threads/t"),
};

describe("automatic recall is on by default", () => {
  it.each(Object.entries(WAYS))("in %s", async (_, run) => {
    const server = await modelServer(() => ({ say: "Fourteen." }));
    await run(server, await opened());
    expectRecalled(server.requests.at(-1).body);
  });

  it("in a phone call", async () => {
    const call = await startCall({ budget });
    for (const { role, content } of messages) call[role === "user" ? "addUserMessage" : "addAssistantMessage"](content);
    expectRecalled((await call.context()).request);
  });
});

describe("the command", () => {
  const newStore = () => `sqlite:${join(folder(), "threads.db")}`;

  it("does not serve with recall from the proxy's own projects", async () => {
    const args = ["serve", "--port", "0", "--store", newStore(), "--policy", '{"recall":"project"}'];
    expect(await threadfold(args)).toMatchObject({ code: 2, stderr: expect.stringContaining("different people") });
  });

  it("searches a project, with dates and filters", async () => {
    const store = newStore();
    const memory = await opened(store);
    for (const [id, at] of [
      ["monday", "2026-04-06"],
      ["tuesday\u001b[2J", "2026-04-07"],
    ])
      await (await memory.createThread({ id, project: "ledger" })).append(user("We kept the lock."), { at });
    const search = (...args) => threadfold(["search", "--store", store, ...args]);
    const all = await search("--project", "ledger", "lock");
    expect(all.stdout).toMatch(/monday #1 +2026-04-06 00:00\S* +user +We kept the lock\./);
    expect(all.stdout).toContain("tuesday");
    expect(all.stdout).not.toContain("\u001b");
    expect((await search("--project", "ledger", "--before", "2026-04-07", "the", "lock")).stdout).not.toContain(
      "tuesday",
    );
    expect(await search("lock")).toMatchObject({ code: 2, stderr: expect.stringContaining("--project") });
  });
});
