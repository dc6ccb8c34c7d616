// A subagent, or any other call, that uses the thread of the main agent.
import { generateText } from "ai";
import { describe, expect, it } from "vitest";
import { contextMiddleware } from "../../src/adapters/ai-sdk/index.ts";
import { callModel } from "../../src/adapters/model-call.ts";
import { threadSession } from "../../src/adapters/openai-agents/index.ts";
import { agentOn, aiSdkModel, FRAMEWORKS, langchainAgent, runner } from "../support/frameworks.js";
import { ANSWER, BUDGET, expectSoundRun, reader } from "../support/long-task.js";
import { modelServer } from "../support/model-server.js";
import { turns } from "../support/summaries.js";
import { textIn } from "../support/texts.js";
import { contentsOf, newThread, opened, reply, user, watchedThread } from "../support/threads.js";

const STEPS = 20;
const SIDE_BUDGET = 1000;

const SIDE_CALLS = {
  "the AI SDK": (server, memory, prompt) =>
    generateText({
      model: aiSdkModel(server, contextMiddleware({ memory, thread: "run", budget: SIDE_BUDGET })),
      prompt,
    }),
  LangChain: (server, memory, prompt) =>
    langchainAgent(server, { memory, budget: SIDE_BUDGET }).invoke(
      { messages: [user(prompt)] },
      { configurable: { thread_id: "run" } },
    ),
  "the Agents SDK": async (server, memory, prompt) =>
    runner.run(await agentOn(server, await memory.getThread("run")), prompt),
};

describe.each(FRAMEWORKS)("$name", ({ name, run }) => {
  it("keeps its cuts and recalls from its own branch, with side calls while it waits for the model", async () => {
    const { memory, store } = await watchedThread();
    const [side, elsewhere, read] = [await modelServer(() => ({ say: "A name." })), await opened(store), reader(STEPS)];
    const server = await modelServer(
      async (request, number) => {
        if (number % 7 === 0 || number > STEPS) await SIDE_CALLS[name](side, elsewhere, `Name chat ${number}.`);
        return read(request);
      },
      { window: BUDGET },
    );
    const { text } = await run({ api: "chat", server, memory, budget: BUDGET });
    expect(text).toBe(ANSWER);
    expectSoundRun(server, STEPS);
    const branches = await (await memory.getThread("run")).branches();
    expect(branches.filter(({ messageCount }) => messageCount > 2).map(({ messageCount }) => messageCount)).toEqual([
      2 * STEPS + 6,
    ]);
  });
});

it("carries a session on in a new process, after a side call and an edit", async () => {
  const server = await modelServer((_, number) => ({ say: `Reply ${number}.` }));
  const { thread, elsewhere } = await watchedThread({ budget: BUDGET });
  const say = async (input, hasSession = true) => {
    const own = await elsewhere();
    await runner.run(await agentOn(server, own), input, { session: hasSession ? threadSession(own) : undefined });
  };
  await say("One.");
  await say("Name it.", false);
  await say("Two.");
  for (const _ of [1, 2]) await threadSession(thread).popItem();
  await say("Rather three.");
  expect(textIn(await threadSession(await elsewhere()).getItems()).match(/One|Name|Two|three|Reply \d/g)).toEqual([
    "One",
    "Reply 1",
    "three",
    "Reply 4",
  ]);
});

describe("a call", () => {
  const callOn = (thread, messages, more) =>
    callModel({ format: "openai-chat", body: { messages }, thread, ...more }, async ({ body }) => body);

  it.each([false, true])("does not give its budget and policy to another history (saved: %s)", async (isSaved) => {
    const thread = await newThread({ budget: 20_000 });
    const history = [...turns(30), user("And?")];
    await callOn(thread, history);
    await callOn(thread, [user("Name it.")], {
      budget: SIDE_BUDGET,
      policy: { cacheMarkers: true },
      isSaved: () => isSaved,
    });
    const next = [...history, reply("So."), user("Next.")];
    expect((await callOn(thread, next)).result.messages).toEqual(next);
  });

  it("stores a regenerated reply that reads as the last one did", async () => {
    const thread = await newThread({ budget: 2000 });
    for (const _ of [1, 2]) await (await callOn(thread, [user("One?")])).finish(undefined, { message: reply("1.") });
    expect(await contentsOf(thread)).toEqual(["One?", "1."]);
  });
});
