import { describe, expect, it } from "vitest";
import { recallTool } from "../../src/index.ts";
import { inspect } from "../../src/insight/index.ts";
import { createSnapshot, exportSnapshot, importSnapshot, restoreSnapshot } from "../../src/snapshots/index.ts";
import { startCall } from "../../src/voice/index.ts";
import { failure } from "../support/fitting.js";
import { blocksIn, mention, recalledIn, smallTalk } from "../support/recalling.js";
import { textIn } from "../support/texts.js";
import { opened, reply, user, watchedThread } from "../support/threads.js";

const budget = 3000;
const FACT = "The ferry leaves from pier 14.";
const QUESTION = user("Which pier did you say?");

/** A thread whose message #10 has the fact, and is folded. */
async function foldedThread(options) {
  const watched = await watchedThread({ budget, ...options });
  await watched.thread.append([...smallTalk(4), ...mention(FACT), ...smallTalk(60, 4)], { at: "2026-04-08T12:00Z" });
  return watched;
}

async function asked(options) {
  const watched = await foldedThread(options);
  await watched.thread.append(QUESTION);
  return { ...watched, first: await watched.thread.context() };
}

const storedText = ({ writes }) => writes.flatMap(({ records }) => [...records]);

describe("what a thread recalls", () => {
  it("has its date, and is the same bytes in another process, in this turn and the next", async () => {
    const { thread, elsewhere, first } = await asked();
    expect(blocksIn(first.request)[0]).toContain("#10 assistant on 2026-04-08: ");
    expect(await (await elsewhere()).context()).toEqual(first);
    await thread.append([reply("Pier 14."), user("Thanks.")]);
    const next = await (await elsewhere()).context();
    expect(next.request.messages.slice(0, -2)).toEqual(first.request.messages);
    expect(await thread.context()).toEqual(next);
  });

  it("is chosen once when two processes ask at the same time", async () => {
    const { thread, elsewhere, seen } = await foldedThread();
    await thread.append(QUESTION);
    const other = await elsewhere();
    const [one, two] = await Promise.all([thread.context(), other.context()]);
    expect(one).toEqual(two);
    expect(storedText(seen).filter(([name]) => name.endsWith("/recall/2"))).toEqual([]);
  });

  it("is recorded by reference, and costs a turn with no match no write", async () => {
    const { thread, seen } = await asked();
    const [[, record]] = storedText(seen).filter(([name]) => name.includes("/recall/"));
    expect(record).not.toContain("ferry");
    await thread.append([reply("Pier 14."), user("What is the capital of Peru?")]);
    await thread.idle();
    const count = seen.writes.length;
    await thread.context();
    expect(seen.writes).toHaveLength(count);
  });

  it("is foreseen by a dry run, which records nothing", async () => {
    const { thread, seen } = await foldedThread();
    await thread.append(QUESTION);
    await thread.idle();
    const count = seen.writes.length;
    const { tokens } = await inspect(thread);
    expect(seen.writes).toHaveLength(count);
    expect((await thread.context()).report.tokensAfter).toBe(tokens.total);
  });

  it("comes back after a rewind to its turn, a restore and an import", async () => {
    const { thread, first } = await asked();
    await createSnapshot(thread, { id: "asked" });
    await thread.append(reply("Pier 14."));
    for (const message of smallTalk(30, 100)) await thread.append(message).then(() => thread.context());
    await thread.rewind(131);
    expect((await thread.context()).request).toEqual(first.request);
    await thread.append(reply("Fourteen."));
    await restoreSnapshot(thread, "asked");
    expect((await thread.context()).request).toEqual(first.request);

    await thread.append([reply("Pier 14."), user("Thanks.")]);
    await createSnapshot(thread, { id: "thanked" });
    const copy = await importSnapshot(await opened(), await exportSnapshot(thread, "thanked"));
    expect((await copy.context()).request).toEqual((await thread.context()).request);
    expect(blocksIn((await copy.context()).request)).toEqual(blocksIn(first.request));
  });

  it.each(["#10", { text: "pier 14" }])("goes in every process when %j is erased", async (target) => {
    const { thread, elsewhere } = await asked();
    await (await elsewhere()).erase(target);
    expect(textIn((await thread.context()).request)).not.toContain("pier 14");
    await thread.append([reply("Hm."), QUESTION]);
    expect(textIn((await thread.context()).request)).not.toContain("pier 14");
  });

  it("goes when recall is turned off", async () => {
    const { thread } = await asked();
    await thread.update({ policy: { recall: false } });
    expect(blocksIn((await thread.context()).request)).toEqual([]);
  });

  it("leaves out what was edited away, which only a person's search can ask for", async () => {
    const { thread } = await foldedThread();
    await thread.rewind(8, { append: [...mention("The ferry is cancelled."), ...smallTalk(60, 4), QUESTION] });
    expect(textIn((await thread.context()).request)).not.toContain("pier 14");
    const tool = recallTool(thread);
    for (const input of [{ query: "pier" }, { handle: "#10" }, { handle: "#10.1" }, { handle: "#1-12" }])
      expect(await tool.run(input)).not.toContain("pier 14");
    expect(await tool.run({ handle: "#10" })).toContain("not part of this conversation");
    expect(textIn(await thread.search("pier"))).not.toContain("pier 14");
    expect(textIn(await thread.search("pier", { abandoned: true }))).toContain("pier 14");
    expect((await thread.recall("#10")).text).toContain("pier 14");
  });

  it("keeps signed thinking while its block stays, and drops it once that has changed", async () => {
    const { thread } = await foldedThread({ format: "anthropic", model: "claude-opus-5-5" });
    await thread.append(QUESTION);
    await thread.context();
    const thinking = { type: "thinking", thinking: "It was in the plan.", signature: "c2lnbmVk" };
    await thread.append([reply([thinking, { type: "text", text: "Fourteen." }]), user("Thanks.")]);
    expect(textIn((await thread.context()).request)).toContain("c2lnbmVk");
    await thread.update({ policy: { recall: false } });
    expect(textIn((await thread.context()).request)).not.toContain("c2lnbmVk");
  });
});

describe("recall from a project", () => {
  const ALLERGY = "I am allergic to peanuts.";
  const ASK = user("What am I allergic to?");

  async function twoChats() {
    const watched = await watchedThread({ project: "erika", budget, policy: { recall: "project" } });
    const earlier = await watched.memory.createThread({ id: "monday", project: "erika", budget });
    await earlier.append([user(ALLERGY), reply("Noted.")], { at: "2026-04-06" });
    await watched.thread.append(ASK);
    return { ...watched, earlier };
  }

  it("finds what was said in another chat, though nothing is folded, and never in another project", async () => {
    const { thread, memory } = await twoChats();
    await (await memory.createThread({ project: "otto" })).append(user("I am allergic to shellfish."));
    const { request, report } = await thread.context();
    expect(request.messages[0].content).toContain(`In the thread "monday", #1 user on 2026-04-06: ${ALLERGY}`);
    expect(textIn(request)).not.toContain("shellfish");
    expect(recalledIn(report)[0]).toMatchObject({ thread: "monday", handle: "#1" });
  });

  it("is not the default", async () => {
    const { memory } = await twoChats();
    const thread = await memory.createThread({ project: "erika", budget });
    expect((await thread.fit([ASK])).request).toEqual([ASK]);
  });

  it("does not change within a turn when another chat does", async () => {
    const { thread, earlier, elsewhere, memory } = await twoChats();
    const silent = await memory.createThread({ project: "erika", budget, policy: { recall: "project" } });
    await silent.append(user("Which dentist do I go to?"));
    const before = [await thread.context(), await silent.context()];
    await earlier.append([user("I am also allergic to sesame. My dentist is Dr Vogel."), reply("Noted.")]);
    expect([await (await elsewhere()).context(), await silent.context()]).toEqual(before);
  });

  it("brings a correction from a third chat", async () => {
    const { thread, memory } = await twoChats();
    const later = await memory.createThread({ id: "friday", project: "erika" });
    await later.append(user("Actually it is cashews, not peanuts."), { at: "2026-04-10" });
    expect(blocksIn((await thread.context()).request)[0]).toMatch(/peanuts.*"friday".*cashews/s);
  });

  it.each([
    ["erased by handle", ({ earlier }) => earlier.erase("#1")],
    ["erased by text", ({ earlier }) => earlier.erase({ text: "peanuts" })],
    ["edited away", ({ earlier }) => earlier.rewind(0, { append: user("Hello.") })],
    ["deleted", ({ memory }) => memory.delete({ thread: "monday" })],
    [
      "deleted, and its id given to another",
      async ({ memory }) => {
        await memory.delete({ thread: "monday" });
        await (await memory.createThread({ id: "monday", project: "otto" })).append(user(ALLERGY));
      },
    ],
  ])("loses a passage whose source is %s, in every process", async (_, remove) => {
    const chats = await twoChats();
    const other = await chats.elsewhere();
    for (const thread of [chats.thread, other]) expect(textIn((await thread.context()).request)).toContain("peanuts");
    await remove(chats);
    for (const thread of [chats.thread, other])
      expect(textIn((await thread.context()).request)).not.toContain("peanuts");
  });

  it("finds a fact that every message of a small project has", async () => {
    const { thread, earlier } = await twoChats();
    await earlier.rewind(1, {
      append: ["So you are allergic.", "Yes, allergic.", "Being allergic is hard."].map((text, at) =>
        (at % 2 ? user : reply)(text),
      ),
    });
    expect(textIn((await thread.context()).request)).toContain(ALLERGY);
  });

  it("loses a statement when its correction goes", async () => {
    const { thread, memory } = await twoChats();
    const later = await memory.createThread({ project: "erika" });
    await later.append(user("Actually it is cashews, not peanuts. My PIN is 9921."), { at: "2026-04-10" });
    expect(textIn((await thread.context()).request)).toMatch(/peanuts.*cashews/s);
    await later.erase({ text: "9921" });
    expect(textIn((await thread.context()).request)).not.toContain(ALLERGY);
  });

  it("exports nothing of the other chats", async () => {
    const { thread } = await twoChats();
    await thread.context();
    await createSnapshot(thread, { id: "now" });
    expect(await exportSnapshot(thread, "now")).not.toMatch(/peanuts|monday/);
  });

  it("passes over a damaged chat, and says so", async () => {
    const events = [];
    const { store, memory, elsewhere } = await twoChats();
    const write = { revision: "r", head: "{", records: new Map(), project: "erika", order: 1 };
    await store.write("broken", write);
    const thread = await elsewhere({ onEvent: (event) => events.push(event) });
    expect(textIn((await thread.context()).request)).toContain("peanuts");
    expect(events).toMatchObject([{ type: "failure", thread: "broken", error: { code: "store_damaged" } }]);
    expect(textIn(await memory.search("peanuts", { project: "erika" }))).toContain(ALLERGY);
  });

  it("reaches a stored phone call, which goes on without it in an outage", async () => {
    const { memory, store } = await twoChats();
    await memory.createThread({ id: "call", project: "erika", format: "openai-chat", policy: { recall: "project" } });
    const call = await startCall({ memory, id: "call" });
    call.addUserMessage(ASK.content);
    expect(textIn((await call.context()).request)).toContain(ALLERGY);
    await call.end();
    store.list = store.readHead = () => Promise.reject(new Error("The network is down."));
    call.addAssistantMessage("Peanuts.");
    call.addUserMessage("Anything else?");
    expect((await call.context()).request.messages.at(-1)).toEqual(user("Anything else?"));
  });

  it.each([undefined, "", "default", "proxy-0a1b2c3d", "discussions"])(
    "is refused in the project %s",
    async (project) => {
      const policy = { recall: "project" };
      const memory = await opened();
      const thread = await memory.createThread({ project });
      const byDefault = await opened("memory:", { policy });
      for (const attempt of [
        () => memory.createThread({ project, policy }),
        () => thread.update({ policy }),
        () => byDefault.openThread("a", { project }),
      ])
        expect(await failure(attempt())).toMatchObject({
          code: "invalid_config",
          message: expect.stringContaining("different people"),
        });
      expect((await memory.listThreads()).threads).toHaveLength(1);
    },
  );
});
