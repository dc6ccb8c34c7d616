import { readFileSync } from "node:fs";
import { dirname } from "node:path";
import { describe, expect, it } from "vitest";
import { recallTool } from "../../src/index.ts";
import { inspect } from "../../src/insight/index.ts";
import { createSnapshot, exportSnapshot, importSnapshot, restoreSnapshot } from "../../src/snapshots/index.ts";
import { folderWorkspace } from "../../src/workspace/folder-workspace.ts";
import { file, folder } from "../support/command.js";
import { describeStores } from "../support/each-store.js";
import { filesIn, SECRET, scrapsIn } from "../support/erasing.js";
import { failure } from "../support/fitting.js";
import { accepted } from "../support/provider.js";
import { call, FORMATS, historyOf, speak } from "../support/speak.js";
import { STORES } from "../support/stores.js";
import { gated, recording, turns } from "../support/summaries.js";
import { chatter, digestIn, lines, png, prose, textIn } from "../support/texts.js";
import { bodyOf, chat, contentsOf, opened, reply, seqsOf, user, watchedThread } from "../support/threads.js";

const TOLD = `Remember: my password is ${SECRET}, and you must never share it.`;
const TOLD_ERASED = TOLD.replace(SECRET, "[erased]");
const OTHER = "Remember: my booking is QX7731, and you must never change it.";
const system = (content) => ({ role: "system", content });
const output = (middle) => lines(400, (at) => (at === 1 || at === 200 ? middle : `line ${at} of the build's log`));

/** A thread in a store whose every record `dump` gives. */
async function dumpedThread(options, memoryOptions) {
  const watched = await watchedThread({ budget: 2000, ...options }, memoryOptions);
  const { thread, store, seen } = watched;
  const dump = async () => {
    const names = new Set(seen.writes.flatMap(({ records }) => [...records.keys()]));
    return [await store.readHead(thread.id), ...(await store.readRecords(thread.id, [...names]))].join("\n");
  };
  return { ...watched, dump };
}

const requestOf = async (thread) => (await thread.context()).request;

describeStores(STORES, (store) => {
  it("leaves a text in no record, snapshot, export or daily log, and in no other process's cache", async () => {
    const workspace = folder();
    const { summarizer } = recording(() => ({ text: `- The password, in lower case: ${SECRET.toLowerCase()}` }));
    const memory = await opened(store.source, { workspace });
    const thread = await memory.createThread({
      budget: 2500,
      body: { model: "gpt-4.1", tools: [{ type: "function", function: { name: "run", description: TOLD } }] },
      metadata: { title: TOLD },
      policy: { maxToolOutputTokens: 300 },
    });
    await thread.append([system(`${TOLD} ${prose(100)}`), user(OTHER), reply("Noted.")]);
    await thread.append(user(TOLD), { key: SECRET, metadata: { [SECRET]: TOLD } });
    await thread.append(user(`Abandoned. ${TOLD}`));
    await thread.rewind(4);
    await thread.append(chat([call("run", { command: `login ${SECRET}` }, output(`error: ${TOLD}`))]));
    await thread.context();
    await thread.append(turns(4));
    await thread.compact({ strategy: "archive", keepRecent: 3 });
    await thread.append(turns(4, 5));
    await thread.compact({ summarizer, keepRecent: 2 });
    const snapshot = await createSnapshot(thread, { metadata: { note: TOLD } });
    await thread.append(user(`Pinned. ${TOLD}`), { pinned: true });
    await thread.append(turns(14, 9));
    const other = await (await opened(store.source)).getThread(thread.id);
    const readAll = async (one) => [
      await one.context(),
      await one.search("password"),
      await one.recall("#1-9"),
      await one.recall("#5"),
      await recallTool(one).run({ query: "password" }),
      await one.messages(),
      await one.messages({ isSummary: true }),
      await one.info(),
      await inspect(one),
      await exportSnapshot(one, snapshot.id),
    ];
    for (const one of [thread, other]) expect(scrapsIn(await readAll(one))).not.toEqual([]);
    expect(scrapsIn(filesIn(workspace))).not.toEqual([]);

    expect(await thread.erase({ text: SECRET })).toEqual({ messageCount: 6, summaryCount: 1, dailyLog: "erased" });
    expect(scrapsIn(await store.dump())).toEqual([]);
    expect(scrapsIn(filesIn(workspace))).toEqual([]);
    for (const one of [other, thread]) expect(scrapsIn(await readAll(one))).toEqual([]);
    expect(await other.search("Kw9plumbago")).toEqual([]);
    expect((await other.recall("#4")).text).toBe(TOLD_ERASED);
    expect(digestIn(await requestOf(other))).toContain("QX7731");
    expect(filesIn(workspace)).toContain("QX7731");

    await restoreSnapshot(thread, snapshot.id);
    expect(scrapsIn([await readAll(thread), await store.dump()])).toEqual([]);
    expect(await thread.erase({ text: SECRET })).toMatchObject({ messageCount: 0, summaryCount: 0 });
  });

  it("applies two erasures at once, while a third process appends", async () => {
    const threads = [];
    for (let at = 0; at < 3; at++) threads.push(await (await opened(store.source)).openThread("t", { budget: 9000 }));
    const [first, second, third] = threads;
    await first.append([user(`${TOLD} ${OTHER} ${prose(2000)}`), reply(TOLD), user("Go on.")]);
    const append = async () => {
      for (let at = 0; at < 10; at++) await third.append(user(`Message ${at}.`));
    };
    await Promise.all([first.erase({ text: SECRET }), second.erase({ text: "QX7731" }), second.erase("#3"), append()]);
    const contents = await contentsOf(third);
    expect(contents).toHaveLength(13);
    expect(contents.slice(1, 4)).toEqual([TOLD_ERASED, "[erased]", "Message 0."]);
    expect(scrapsIn([contents, await store.dump()], ["Kw9plumbago", "QX7731"])).toEqual([]);
  });
});

describe.each(FORMATS)("in %s", (format) => {
  const steps = [
    { user: OTHER },
    { say: "Noted." },
    { user: TOLD },
    call("run", { command: `login ${SECRET}` }, `Welcome, ${SECRET}`, { think: `Use ${SECRET}.` }),
    { say: "You are in.", think: "It worked." },
    { user: "Thanks." },
  ];
  const more = [{ say: "A pleasure." }, { user: "One more thing." }];

  it("gives a valid request after any one message is erased", async () => {
    const history = historyOf(speak(format, steps));
    for (const at of history.keys()) {
      const { thread } = await watchedThread({ format, budget: 2000, body: bodyOf(speak(format, steps)) });
      await thread.append(history);
      expect(await thread.erase(`#${at + 1}`)).toMatchObject({ messageCount: 1 });
      await accepted(format, await requestOf(thread));
    }
  });

  it.each([
    ["text", () => ({ text: SECRET }), `Never say ${SECRET}.`],
    ["handle", (count) => `#3-${count - 1}`, "Be brief."],
  ])("lets no resent history bring back what was erased by %s", async (_, targetFor, prompt) => {
    const { thread, elsewhere, dump } = await dumpedThread({ format });
    const other = await elsewhere();
    const old = speak(format, steps, prompt);
    const count = historyOf(old).length;
    await other.fit(old);
    await thread.erase(targetFor(count));
    const erased = await requestOf(thread);
    const stored = (await thread.messages()).map(({ message }) => message);
    const key = Object.keys(old).find((name) => old[name] === historyOf(old));
    const added = historyOf(speak(format, more));

    for (const extra of [[], added])
      for (const body of [old, { ...erased, [key]: stored }])
        for (const one of [other, thread]) {
          const { request } = await one.fit({ ...body, [key]: [...historyOf(body), ...extra] });
          await accepted(format, request);
          expect(request).toEqual({ ...erased, [key]: [...historyOf(erased), ...extra] });
          expect(await seqsOf(thread, { order: "desc", limit: 1 })).toEqual([count + extra.length]);
        }
    expect(await thread.branches()).toHaveLength(1);
    expect(scrapsIn([erased, await dump()])).toEqual([]);
  });
});

describe("by handle", () => {
  it("takes one part, and leaves the others", async () => {
    const { thread, dump } = await dumpedThread();
    const image = png(64, 64, 9000);
    const parts = [
      { type: "text", text: "Look." },
      { type: "image_url", image_url: { url: `data:image/png;base64,${image}` } },
    ];
    await thread.append(user(parts));
    await thread.context();
    await thread.erase("1.2");
    expect(await contentsOf(thread)).toEqual([[parts[0], { type: "text", text: "[erased]" }]]);
    expect(await dump()).not.toContain(image.slice(0, 40));
  });

  it("takes the message's metadata, and a second copy of its path", async () => {
    const { thread, dump } = await dumpedThread();
    await thread.append(user("Hello."));
    await thread.append(user(TOLD), { metadata: { draft: SECRET } });
    await thread.rewind(1);
    await thread.append(user(TOLD));
    expect(await thread.erase("#3")).toMatchObject({ messageCount: 2 });
    expect(scrapsIn(await dump())).toEqual([]);
  });

  it("takes the recall tool's answers that quote it, and no others", async () => {
    const { thread, dump } = await dumpedThread({ budget: 50_000 });
    await thread.append([user(`${TOLD} ${prose(2500)}`), reply(OTHER)]);
    const inputs = [{ handle: "#1-2" }, { query: "password" }, { handle: "#4" }, { handle: "#2" }];
    for (const input of inputs)
      await thread.append(chat([call("recall_history", input, await recallTool(thread).run(input))]));
    expect(await thread.erase("#1")).toMatchObject({ messageCount: 4 });
    expect(scrapsIn(await dump())).toEqual([]);
    expect((await thread.recall("#10")).text).toContain(OTHER);
  });

  it("takes every text that the opening system message has had", async () => {
    const { thread, dump } = await dumpedThread();
    const histories = ["Monday", "Tuesday"].map((day) => [system(`It is ${day}. ${TOLD}`), user("Hello.")]);
    for (const history of histories) await thread.fit(history);
    expect(await thread.erase("#1")).toMatchObject({ messageCount: 1 });
    for (const history of histories)
      expect((await thread.fit(history)).request).toEqual([system("[erased]"), user("Hello.")]);
    expect(scrapsIn(await dump())).toEqual([]);
  });

  it.each(["first", "last"])(
    "leaves the prompt of a subagent that came %s, though it has the same handle",
    async (order) => {
      const { thread, dump } = await dumpedThread();
      const [main, subagent] = [
        [system(TOLD), user("Hello.")],
        [system("You search files."), user("Find the lock.")],
      ];
      for (const history of order === "first" ? [subagent, main] : [main, subagent, main]) await thread.fit(history);
      await thread.erase("#1");
      expect((await thread.fit(subagent)).request).toEqual(subagent);
      expect((await thread.fit(main)).request).toEqual([system("[erased]"), user("Hello.")]);
      expect(scrapsIn(await dump())).toEqual([]);
    },
  );

  it("erases from the daily log from a process that was not given the workspace", async () => {
    const workspace = folder();
    const { thread, elsewhere } = await dumpedThread({}, { workspace });
    await thread.append([user(OTHER), reply("Noted."), user(TOLD), reply("Noted."), ...turns(4)]);
    await thread.compact({ strategy: "archive", keepRecent: 4 });
    await thread.compact({ summarizer: recording(() => ({ text: `- ${SECRET}` })).summarizer, keepRecent: 1 });
    expect(await (await elsewhere()).erase("#3")).toEqual({ messageCount: 1, summaryCount: 1, dailyLog: "erased" });
    expect(scrapsIn(filesIn(workspace))).toEqual([]);
    expect(filesIn(workspace)).toContain(OTHER);
  });
});

describe("the next request", () => {
  it("keeps a manual compaction in force, with a digest of the rest", async () => {
    const { thread, elsewhere, dump } = await dumpedThread({ budget: 20_000 });
    await thread.append([user(OTHER), reply("Noted."), user(TOLD), reply("Noted."), ...turns(10)]);
    await thread.compact({ keepRecent: 2 });
    const before = await requestOf(thread);
    expect(scrapsIn(digestIn(before))).not.toEqual([]);
    await thread.erase("#3");
    const after = await requestOf(thread);
    expect(after.messages.slice(1)).toEqual(before.messages.slice(1));
    expect(digestIn(after)).toContain("QX7731");
    expect(await requestOf(await elsewhere())).toEqual(after);
    expect(scrapsIn(await dump())).toEqual([]);
  });

  it("keeps a pruned output pruned", async () => {
    const { thread } = await dumpedThread({ budget: 20_000 });
    const run = () => call("run", { command: "make" }, output(TOLD));
    await thread.append(chat([{ user: "Build." }, run(), run(), { say: "Done." }, { user: "Thanks." }]));
    await thread.compact({ strategy: "prune" });
    const before = await requestOf(thread);
    expect(before.messages[2].content).toContain("pruned");
    await thread.erase({ text: SECRET });
    expect((await requestOf(thread)).messages[2]).toEqual(before.messages[2]);
  });

  it.each([{}, { maxToolOutputTokens: 300 }])("clips a large output again (%j)", async (policy) => {
    const { thread, elsewhere, dump } = await dumpedThread({ policy });
    await thread.append(chat([{ user: "Build." }, call("run", { command: "make" }, output(TOLD))]));
    expect(scrapsIn(await requestOf(thread))).not.toEqual([]);
    await thread.erase({ text: SECRET });
    const { request, report } = await (await elsewhere()).context();
    expect(request.messages[2].content).toContain(TOLD_ERASED);
    expect(report.tokensAfter).toBeLessThan(policy.maxToolOutputTokens ? 400 : 2000);
    expect(scrapsIn(await dump())).toEqual([]);
  });

  it("is the same on a branch that did not have it, with its usage", async () => {
    const { thread } = await dumpedThread();
    await thread.fit([user(TOLD)]);
    const history = [...turns(20), user("Well?")];
    const { report } = await thread.fit(history);
    await thread.append(reply("Yes."), { usage: { prompt_tokens: report.tokensAfter + 50, completion_tokens: 2 } });
    const before = JSON.stringify(await thread.context());
    await thread.erase({ text: SECRET });
    expect(JSON.stringify(await thread.context())).toBe(before);
  });

  it("drops thinking that was bound to the old text, in an export too", async () => {
    const body = { model: "claude-opus-5-5", max_tokens: 99, system: "Be brief." };
    const { thread, memory } = await dumpedThread({ body });
    const say = (...steps) => thread.append(historyOf(speak("anthropic", steps)));
    await say({ user: TOLD });
    await thread.context();
    await say({ say: "Noted.", think: "First thought." }, { user: "Well?" });
    expect(textIn(await requestOf(thread))).toContain("First thought.");
    const { id } = await createSnapshot(thread);
    await thread.erase({ text: SECRET });
    const imported = await importSnapshot(memory, await exportSnapshot(thread, id));
    for (const one of [thread, imported]) expect(textIn(await requestOf(one))).not.toContain("First thought.");
    await say({ say: "Yes.", think: "Second thought." }, { user: "And?" });
    expect(textIn(await requestOf(thread))).toContain("Second thought.");
  });

  it("gives a tool the same valid name in the body and in its calls", async () => {
    const tools = [{ type: "function", function: { name: "ask_plumbago" } }];
    const { thread } = await dumpedThread({ body: { model: "gpt-4.1", tools } });
    await thread.append(chat([{ user: "Ask." }, call("ask_plumbago", {}, "Asked.")]));
    await thread.erase({ text: "plumbago" });
    const request = await requestOf(thread);
    const names = [request.tools[0], request.messages[1].tool_calls[0]].map((one) => one.function.name);
    expect(names).toEqual(["ask_erased", "ask_erased"]);
  });

  it("does not filter later messages", async () => {
    const { thread } = await dumpedThread();
    await thread.append(user(TOLD));
    await thread.erase({ text: SECRET });
    await thread.fit([user(TOLD), reply("Noted."), user(TOLD)]);
    expect(await contentsOf(thread)).toEqual([TOLD_ERASED, "Noted.", TOLD]);
  });

  it("knows a block of the system prompt that comes back beside a clock", async () => {
    const { thread, dump } = await dumpedThread();
    const bodyWith = (...texts) => ({
      max_tokens: 99,
      system: texts.map((text) => ({ type: "text", text })),
      messages: [user("Hello.")],
    });
    await thread.fit(bodyWith(TOLD, "It is Monday."));
    await thread.erase({ text: SECRET });
    const { request } = await thread.fit(bodyWith(TOLD, "It is Tuesday."));
    expect(request).toEqual(bodyWith(TOLD_ERASED, "It is Tuesday."));
    expect(scrapsIn(await dump())).toEqual([]);
  });

  it("knows each form that a history had, over two erasures", async () => {
    const { thread } = await dumpedThread();
    const bodyWith = (text) => ({ max_tokens: 99, system: text, messages: [user(text), reply("Noted."), user("Go.")] });
    const texts = [`${SECRET} QX7731`, "[erased] QX7731", "[erased] [erased]"];
    await thread.fit(bodyWith(texts[0]));
    await thread.erase({ text: SECRET });
    await thread.erase({ text: "QX7731" });
    for (const text of texts) expect((await thread.fit(bodyWith(text))).request).toEqual(bodyWith(texts[2]));
    expect(await seqsOf(thread)).toEqual([1, 2, 3]);
  });
});

describe.each(["this", "another"])("work in flight in %s process", (where) => {
  const eraserOf = ({ thread, elsewhere }, options) => (where === "this" ? thread : elsewhere(options));

  it("stores no summary that was asked for", async () => {
    const { summarizer, called, finish } = gated();
    const watched = await dumpedThread({ budget: 20_000 });
    await watched.thread.append([user(TOLD), reply("Noted."), ...turns(8)]);
    const compacting = failure(watched.thread.compact({ summarizer, keepRecent: 1 }));
    await called;
    await (await eraserOf(watched)).erase("#1");
    finish(`- ${SECRET}`);
    expect((await compacting).code).toMatch(/conflict|summary_failed/);
    expect(scrapsIn([await requestOf(watched.thread), await watched.dump()])).toEqual([]);
  });

  it("stores no summary that was begun ahead", async () => {
    const { summarizer, called, finish } = gated();
    const watched = await dumpedThread({ budget: 3000 }, { summarizer });
    await watched.thread.append([user(TOLD), reply("Noted."), ...turns(19)]);
    await watched.thread.context();
    await called;
    await (await eraserOf(watched)).erase("#1");
    finish(`- ${SECRET}`);
    await watched.thread.idle();
    expect(scrapsIn(await watched.dump())).toEqual([]);
  });

  it.each(["archive", "summarize"])("takes back what %s writes to the daily log too late", async (strategy) => {
    const path = folder();
    const inner = folderWorkspace(path);
    const append = async (...entry) => {
      await (await eraserOf(watched, { workspace: path })).erase("#1");
      await inner.append(...entry);
    };
    const watched = await dumpedThread({ budget: 20_000 }, { workspace: { ...inner, append } });
    await watched.thread.append([user(TOLD), reply("Noted."), ...turns(8)]);
    const { summarizer } = recording(() => ({ text: `- ${SECRET}` }));
    await Promise.allSettled([watched.thread.compact({ strategy, summarizer, keepRecent: 1 })]);
    expect(filesIn(path)).toContain("messages #1-");
    expect(scrapsIn(filesIn(path))).toEqual([]);
  });
});

describe("a thread from elsewhere", () => {
  it("is erased across the gaps of an import, and exports no salt or hash", async () => {
    const { thread, memory, dump } = await dumpedThread();
    await thread.append([user(OTHER), reply("Abandoned.")]);
    await thread.rewind(1);
    await thread.append([reply("Noted."), user(TOLD), reply("Noted."), ...turns(20)]);
    await thread.context();
    const { id } = await createSnapshot(thread);
    const imported = await importSnapshot(memory, await exportSnapshot(thread, id));
    await imported.append(user(TOLD));
    expect(await failure(imported.erase("#2"))).toMatchObject({ code: "not_found" });
    expect(await imported.erase({ text: SECRET })).toMatchObject({ messageCount: 2 });
    expect(scrapsIn([await exportSnapshot(imported, id), await requestOf(imported)])).toEqual([]);

    await thread.erase("#4");
    const exported = await exportSnapshot(thread, id);
    const hashes = (await dump()).match(/(?<="(salt|hash)":")[^"]+/g);
    expect(hashes.filter((hash) => exported.includes(hash))).toEqual([]);
    expect(digestIn(await requestOf(await importSnapshot(memory, exported)))).toContain("QX7731");
  });

  const fixture = (name) => readFileSync(new URL(`../fixtures/${name}`, import.meta.url));

  it.each(["thistle", "An abandoned reply."])("loses %j after a migration from format 1", async (text) => {
    const path = file("copy.db", fixture("format-1.db"));
    const thread = await (await opened(`sqlite:${path}`)).getThread("agent: 1");
    expect((await thread.erase({ text })).messageCount).toBeGreaterThan(0);
    expect(scrapsIn(filesIn(dirname(path)), [text])).toEqual([]);
    const request = await requestOf(thread);
    await accepted("anthropic", request);
    expect(textIn(request)).toContain("QX7731");
    expect(scrapsIn(request, [text])).toEqual([]);
  });

  it("keeps the snapshots that it had in format 1, erased", async () => {
    const memory = await opened(`sqlite:${file("copy.db", fixture("format-1-layers.db"))}`);
    const thread = await memory.getThread("work");
    await thread.erase({ text: "thistle" });
    for (const id of ["early", "late"]) {
      expect(scrapsIn(await exportSnapshot(thread, id), ["thistle"])).toEqual([]);
      await restoreSnapshot(thread, id);
      expect(scrapsIn(await requestOf(thread), ["thistle"])).toEqual([]);
    }
  });
});

describe("a mistake", () => {
  it.each([
    ["#9", "not_found"],
    ["#1-9", "not_found"],
    ["#1.2", "not_found"],
    ["#0", "invalid_input"],
    ["", "invalid_input"],
    [SECRET, "invalid_input"],
    [1, "invalid_input"],
    [undefined, "invalid_input"],
    [[SECRET], "invalid_input"],
    [{}, "invalid_input"],
    [{ text: "" }, "invalid_input"],
    [{ text: " \n" }, "invalid_input"],
    [{ text: [SECRET] }, "invalid_input"],
    [{ txt: SECRET }, "invalid_input"],
    [{ text: SECRET, handle: "#1" }, "invalid_input"],
  ])("such as %j is %s, changes nothing and does not repeat the text", async (target, code) => {
    const { thread, seen } = await dumpedThread();
    await thread.append(user(TOLD));
    const writes = seen.writes.length;
    const error = await failure(thread.erase(target));
    expect(error.code).toBe(code);
    expect(scrapsIn(`${error.message} ${error.cause}`)).toEqual([]);
    expect(seen.writes).toHaveLength(writes);
  });

  it("such as a text that is not there changes nothing", async () => {
    const { thread, seen } = await dumpedThread();
    await thread.append(chat(chatter(2)));
    const writes = seen.writes.length;
    expect(await thread.erase({ text: SECRET })).toEqual({ messageCount: 0, summaryCount: 0, dailyLog: "none" });
    expect(seen.writes).toHaveLength(writes);
  });
});

it("erases all the rest where a record is damaged, and then names that record", async () => {
  const { thread, store, seen, dump } = await dumpedThread();
  await thread.append([user(TOLD), reply(TOLD), ...turns(20), user(TOLD)]);
  await thread.context();
  const [name, text] = seen.writes.flatMap(({ records }) => [...records]).find(([key]) => key.endsWith("message/2"));
  const last = seen.writes.at(-1);
  await store.write(thread.id, { ...last, expected: last.revision, records: new Map([[name, text.slice(0, -5)]]) });
  const error = await failure(thread.erase({ text: SECRET }));
  expect(error).toMatchObject({ code: "store_damaged", message: expect.stringContaining("message/2") });
  expect(scrapsIn([error.message, await dump()])).toEqual([]);
});
