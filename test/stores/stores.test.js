// The conformance suite: every store must pass all of it.
import { join } from "node:path";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { openMemory } from "../../src/index.ts";
import { openMemoryStore } from "../../src/stores/memory-store.ts";
import { openStore } from "../../src/stores/open-store.ts";
import { openDatabase, retryWhileBusy, transaction } from "../../src/stores/sqlite-file.ts";
import { folder } from "../support/command.js";
import { describeStores } from "../support/each-store.js";
import { failure } from "../support/fitting.js";
import { historyOf, speak } from "../support/speak.js";
import { STORES } from "../support/stores.js";
import { chatter } from "../support/texts.js";
import { contentsOf, opened, reply, user } from "../support/threads.js";

/** Stops this process's clock, and gives a way to move it on. */
function stoppedClock() {
  vi.useFakeTimers({ toFake: ["Date"] });
  onTestFinished(() => vi.useRealTimers());
  return (seconds) => vi.setSystemTime(Date.now() + seconds * 1000);
}

const idsIn = ({ threads }) => threads.map(({ id }) => id);

describeStores(STORES, (store) => {
  /** Replaces one record, as a failing disk or a careless hand would. */
  async function overwrite(id, name, text) {
    const raw = await openStore(store.source);
    const head = await raw.readHead(id);
    const { life, revision, order } = JSON.parse(head);
    const change =
      name === "head" ? { head: text, records: new Map() } : { head, records: new Map([[`${life}/${name}`, text]]) };
    await raw.write(id, { expected: revision, revision, project: "default", order, ...change });
    await raw.close();
    return JSON.parse(head);
  }

  it("gives back NUL, lone surrogates, bytes, URLs and the order of keys", async () => {
    const content = [
      { text: "nul \0, halves \ud83d \ude00, \\u0000, 😀", type: "text" },
      { type: "image", image: Uint8Array.of(0, 255, 128) },
      { type: "file", mediaType: "application/pdf", data: Buffer.from("%PDF\0") },
      { type: "file", mediaType: "audio/wav", data: Uint8Array.of(1, 2).buffer },
      { type: "image", image: new URL("https://example.com/a.png") },
    ];
    const message = {
      content,
      role: "user",
      ...JSON.parse('{"z":1,"__proto__":{"a":2},"$types":[["URL"]],"k\\u0000":[]}'),
    };
    const metadata = { z: "\0", a: new Date(5) };
    const { id } = await (await opened(store.source)).createThread({ format: "ai-sdk", metadata });
    await (await (await opened(store.source)).getThread(id)).append(message, { metadata });

    const thread = await (await opened(store.source)).getThread(id);
    const [logged] = await thread.messages();
    expect(logged.message).toStrictEqual(message);
    expect(JSON.stringify(logged.message)).toBe(JSON.stringify(message));
    expect([logged.metadata, (await thread.info()).metadata]).toStrictEqual([metadata, metadata]);
    expect((await thread.recall("#1.1")).text).toBe(content[0].text);
  });

  it("keeps apart any two strings as ids, projects and keys", async () => {
    const long = "x".repeat(5000);
    const names = [
      "",
      " ",
      "a",
      "A",
      "a:b",
      "a%003ab",
      "{a}",
      "a}",
      "*",
      "a\0",
      "\ud800",
      "\ud801",
      "é",
      "e\u0301",
      "'; --",
      "../a",
      "__proto__",
      long,
      `${long}y`,
    ];
    const memory = await opened(store.source);
    for (const [at, name] of names.entries()) {
      await (await memory.createThread({ id: name, project: name })).append(user(`for ${at}`), { key: name });
      await memory.values("shared").set(name, at);
    }
    expect(await memory.delete({ project: "*" })).toEqual({ threads: 1 });
    for (const [at, name] of [...names.entries()].filter(([, name]) => name !== "*")) {
      expect(await contentsOf(await memory.getThread(name))).toEqual([`for ${at}`]);
      expect(idsIn(await memory.listThreads({ project: name }))).toEqual([name]);
      expect(await memory.values("shared").get(name)).toBe(at);
    }
  });

  it("keeps every batch whole when several writers append at once", async () => {
    const writers = await Promise.all([0, 1, 2, 3].map(async () => (await opened(store.source)).openThread("shared")));
    const batches = [0, 1, 2, 3, 4].flatMap((round) => writers.map((thread, at) => [thread, `${at}.${round}`]));
    const results = await Promise.all(batches.map(([thread, name]) => thread.append([user(name), reply(name)])));
    const contents = await contentsOf(writers[0]);
    expect(contents).toHaveLength(40);
    for (const [at, { seq }] of results.entries())
      expect(contents.slice(seq - 2, seq)).toEqual([batches[at][1], batches[at][1]]);
  });

  it("lets one of several racing writers win a key, a version, the last place and an id", async () => {
    const memories = await Promise.all([0, 1, 2, 3].map(() => opened(store.source)));
    const race = async (racers, act) =>
      (await Promise.allSettled(racers.map(act))).map(({ reason }) => reason?.code ?? "won").sort();
    const options = { id: "race", maxMessages: 3 };
    expect(await race(memories, (memory) => memory.createThread(options))).toEqual([
      "conflict",
      "conflict",
      "conflict",
      "won",
    ]);
    const threads = await Promise.all(memories.map((memory) => memory.getThread("race")));
    const keyed = await Promise.all(threads.map((thread) => thread.append(user("once"), { key: "k" })));
    expect(keyed).toEqual(threads.map(() => ({ seq: 1, version: 1 })));
    expect(await race(threads, (thread) => thread.append(reply("next"), { ifVersion: 1 }))).toEqual([
      "conflict",
      "conflict",
      "conflict",
      "won",
    ]);
    expect(await race(threads, (thread) => thread.append(user("last")))).toEqual([
      "thread_full",
      "thread_full",
      "thread_full",
      "won",
    ]);
    expect(await contentsOf(threads[0])).toEqual(["once", "next", "last"]);
  });

  it("loses neither a message nor a change of metadata that race", async () => {
    const [one, other] = await Promise.all([0, 1].map(async () => (await opened(store.source)).openThread("t")));
    await Promise.all([one.append(user("hello")), other.update({ metadata: { starred: true } })]);
    expect(await one.info()).toMatchObject({ messageCount: 1, metadata: { starred: true } });
  });

  it("stores nothing of a batch with one invalid message", async () => {
    const thread = await (await opened(store.source)).createThread();
    const error = await failure(thread.append([user("fine"), { role: "robot", content: "x" }], { key: "k" }));
    expect(error).toMatchObject({ code: "invalid_input", message: expect.stringContaining("messages[1].role") });
    expect(await thread.append(user("again"), { key: "k" })).toEqual({ seq: 1, version: 1 });
  });

  it("gives the same context to another reader, and records each compaction once", async () => {
    const [one, other] = await Promise.all(
      [0, 1].map(async () => (await opened(store.source)).openThread("t", { budget: 1500 })),
    );
    await one.append(historyOf(speak("openai-chat", [...chatter(40), { user: "And now?" }])));
    const [first, second] = await Promise.all([one.context(), other.context()]);
    expect(first.report.compactions).toBeGreaterThan(3);
    expect(JSON.stringify(second)).toBe(JSON.stringify(first));
    expect((await overwrite("t", "unused", "")).counts.checkpoint).toBe(first.report.compactions);
  });

  it("lists the last updated first, by project and in pages", async () => {
    const memory = await opened(store.source);
    stoppedClock();
    for (const id of "abcde") await memory.createThread({ id, project: id === "c" ? "other" : "main" });
    await (await memory.getThread("b")).append(user("hello"));
    const first = await memory.listThreads({ project: "main", limit: 2 });
    const second = await memory.listThreads({ project: "main", limit: 2, cursor: first.cursor });
    expect([idsIn(first), idsIn(second), second.cursor]).toEqual([["b", "e"], ["d", "a"], undefined]);
    expect(idsIn(await memory.listThreads())).toEqual([..."bedca"]);
  });

  it("pages through threads that different processes gave the same place", async () => {
    const raw = await openStore(store.source);
    onTestFinished(() => raw.close());
    for (const thread of ["a", "a-", "a0", "b", "B", "c"])
      await raw.write(thread, { revision: "r", head: thread, records: new Map(), project: "p", order: 7 });
    const listed = [];
    for (let page = [undefined]; page.length > 0; listed.push(...page))
      page = await raw.list({ after: page.at(-1), limit: 1 });
    expect(listed.map(({ head }) => head)).toEqual(["c", "b", "a0", "a-", "a", "B"]);
  });

  it("renews expiry by a message alone, and really removes what has expired", async () => {
    const memory = await opened(store.source);
    const wait = stoppedClock();
    const thread = await memory.createThread({ id: "short-lived", budget: 1000, ttlSeconds: 100 });
    const kept = await memory.createThread({ id: "kept", ttlSeconds: 100 });
    await kept.update({ ttlSeconds: null });
    wait(60);
    await thread.append(user("ephemeral words"));
    wait(60);
    await thread.context({ body: { temperature: 0 } });
    await thread.update({ metadata: { seen: true } });
    expect(await store.dump()).toContain("ephemeral words");
    wait(41);
    expect(await memory.getThread("short-lived")).toBeUndefined();
    expect(await store.dump()).not.toMatch(/ephemeral words|short-lived/);
    expect(await failure(thread.append(user("late")))).toMatchObject({ code: "not_found" });
    expect(idsIn(await memory.listThreads())).toEqual(["kept"]);
  });

  it("removes an expired thread that nobody asks for, and frees its id", async () => {
    const wait = stoppedClock();
    await (await (await opened(store.source)).createThread({ id: "t", ttlSeconds: 100 })).append(
      user("forgotten words"),
    );
    wait(101);
    const memory = await opened(store.source);
    expect(await store.dump()).not.toContain("forgotten words");
    expect(await (await memory.createThread({ id: "t" })).messages()).toEqual([]);
  });

  it("deletes everything of a thread's, and an old handle does not reach its successor", async () => {
    const memory = await opened(store.source);
    const thread = await memory.createThread({ id: "doomed", budget: 1000, body: { user: "private-body" } });
    await thread.append([user("private words"), ...historyOf(speak("openai-chat", chatter(20)))], {
      key: "private-key",
      usage: { prompt_tokens: 9 },
    });
    await thread.context();
    await thread.rewind(5);
    expect(await memory.delete({ thread: "doomed" })).toEqual({ threads: 1 });
    expect(await store.dump()).not.toMatch(/private|doomed|folded_history/);
    expect(await memory.delete({ thread: "doomed" })).toEqual({ threads: 0 });

    const successor = await memory.createThread({ id: "doomed" });
    expect(await successor.append(user("new"), { key: "private-key" })).toEqual({ seq: 1, version: 1 });
    for (const call of [thread.context(), thread.messages(), thread.append(user("x"))].map(failure))
      expect(await call).toMatchObject({ code: "not_found" });
  });

  it("shares values within a project, and deletes them with it", async () => {
    const memory = await opened(store.source);
    const values = memory.values("shop");
    await values.set("b", { z: [1, null], a: "\0\ud800" });
    await values.set("a", null);
    await values.set("gone", 1);
    await memory.values("bank").set("a", "theirs");
    expect([await values.delete("gone"), await values.delete("gone")]).toEqual([true, false]);
    const elsewhere = (await opened(store.source)).values("shop");
    expect([await elsewhere.get("a", 5), await elsewhere.get("gone", 5), await elsewhere.get("gone")]).toEqual([
      null,
      5,
      undefined,
    ]);
    expect(JSON.stringify(await elsewhere.list())).toBe(
      '[{"key":"a","value":null},{"key":"b","value":{"z":[1,null],"a":"\\u0000\\ud800"}}]',
    );

    for (const project of ["shop", "shop", "bank"]) await memory.createThread({ project });
    expect(await memory.delete({ project: "shop" })).toEqual({ threads: 2 });
    expect([await values.list(), await memory.values("bank").get("a")]).toEqual([[], "theirs"]);
    expect((await memory.listThreads()).threads).toMatchObject([{ project: "bank" }]);
  });

  it.each([
    ["cut off", '{"seq":2,"at":1,"cha'],
    ["another's", '{"seq":1,"at":1,"chain":"","message":{"role":"user","content":"one"}}'],
    ["no message", '{"seq":2,"at":1,"chain":"","message":{"role":7}}'],
  ])("names a record that is %s by its seq, and still gives the others", async (_, text) => {
    await (await (await opened(store.source)).createThread({ id: "t", budget: 1000 })).append(
      ["one", "two", "three"].map(user),
    );
    await overwrite("t", "message/2", text);
    const thread = await (await opened(store.source)).getThread("t");
    for (const call of [thread.context(), thread.messages(), thread.search("one"), thread.recall("#2")].map(failure))
      expect(await call).toMatchObject({ code: "store_damaged", message: expect.stringContaining("message #2") });
    expect((await thread.recall("#3")).text).toBe("three");
    await thread.rewind(1);
    expect((await thread.context()).request.messages).toEqual([user("one")]);
    expect(await thread.search("one")).toMatchObject([{ seq: 1 }]);
  });

  it("never takes a damaged or newer head for a missing thread, and can delete it", async () => {
    const memory = await opened(store.source);
    for (const id of ["damaged", "newer"]) await memory.createThread({ id });
    const head = await overwrite("damaged", "head", "{");
    await overwrite("newer", "head", JSON.stringify({ ...head, formatVersion: 3 }));
    expect(await failure(memory.getThread("damaged"))).toMatchObject({ code: "store_damaged" });
    expect(await failure(memory.openThread("newer"))).toMatchObject({ code: "store_too_new" });
    expect(await memory.delete({ project: "default" })).toEqual({ threads: 2 });
  });

  it("finishes the calls that were made before it was closed, and refuses later ones", async () => {
    const memory = await openMemory(store.source);
    const thread = await memory.createThread({ id: "t" });
    for (const word of ["a", "b", "c"]) thread.append(user(word));
    const reading = thread.search("b");
    await memory.close();
    expect(await reading).toHaveLength(3);
    await memory.close();
    expect(await failure(thread.info())).toMatchObject({
      code: "store_unavailable",
      message: expect.stringContaining("closed"),
    });
    expect(await contentsOf(await (await opened(store.source)).getThread("t"))).toEqual(["a", "b", "c"]);
  });

  if (store.isShared)
    it("refuses a store of a newer format, and leaves it alone", async () => {
      const memory = await openMemory(store.source);
      await memory.createThread({ id: "t" });
      await memory.close();
      await store.setFormat(2);
      const before = await store.dump();
      expect(await failure(openMemory(store.source))).toMatchObject({
        code: "store_too_new",
        message: expect.stringContaining("Upgrade"),
      });
      expect(await store.dump()).toBe(before);
    });
});

describe("SQLite on a full disk", () => {
  const saysSo = (path) => ({
    code: "store_unavailable",
    message: expect.stringContaining(`${path} is full. Free some space`),
  });

  it("says so, and writes again once there is room", async () => {
    const path = join(folder(), "threads.db");
    const database = await openDatabase(path);
    onTestFinished(() => database.close());
    const insert = () => database.prepare("INSERT INTO project_values VALUES ('p', 'k', ?)").run("x".repeat(100_000));
    const write = () => retryWhileBusy(path, () => transaction(database, insert));
    // SQLite fails at this limit as it does on a full disk.
    database.exec("PRAGMA max_page_count = 1");
    expect(await failure(write())).toMatchObject(saysSo(path));
    database.exec("PRAGMA max_page_count = 1000");
    expect(await write()).toMatchObject({ changes: 1 });
  });

  it.each([
    ["node:sqlite", { errcode: 4874 }],
    ["the optional package", { errcode: 10, sqliteExtendedCode: 4874 }],
  ])("says so when %s finds no room to open the file", async (_, codes) => {
    const open = () => {
      throw Object.assign(new Error("disk I/O error"), codes);
    };
    expect(await failure(retryWhileBusy("threads.db", open))).toMatchObject(saysSo("threads.db"));
  });
});

describe("a store that has lost writes", () => {
  const OPENING = [user("Begin"), reply("Begun"), user("Go on"), reply("Gone on")];

  /** A thread that this process has cached, in a store that can go back to a backup. */
  async function backedUp() {
    const writes = [];
    let inner = openMemoryStore();
    const store = {
      ...Object.fromEntries(Object.keys(inner).map((method) => [method, (...args) => inner[method](...args)])),
      async write(...args) {
        const isWritten = await inner.write(...args);
        if (isWritten) writes.push(args);
        return isWritten;
      },
      close: async () => {},
    };
    const thread = await (await opened(store)).createThread({ id: "t", budget: 1500 });
    await thread.append(OPENING);
    const backup = [...writes];
    return {
      store,
      thread,
      elsewhere: async () => (await opened(store)).getThread("t"),
      async restore() {
        inner = openMemoryStore();
        for (const args of backup) await inner.write(...args);
      },
    };
  }

  const talk = (word, length) =>
    Array.from({ length }, (_, at) => (at % 2 ? reply : user)(`${word} ${at}. ${"And so on. ".repeat(20)}`));

  const STEPS = {
    messages: (thread, word) => thread.append(talk(word, 3)).then(() => thread.context()),
    compactions: (thread, word) => thread.append(talk(word, 61)).then(() => thread.context()),
    "a body": (thread, word) => thread.context({ body: { user: word } }),
    "a rewind": (thread, word) => thread.rewind(word === "lost" ? 3 : 1),
  };

  describe.each(["this process", "another"])("when %s writes again under the same numbers", (writer) => {
    it.each(Object.keys(STEPS))("does not serve %s from the cache", async (name) => {
      const { thread, elsewhere, restore } = await backedUp();
      await STEPS[name](thread, "lost");
      await thread.context();
      await restore();
      await STEPS[name](writer === "another" ? await elsewhere() : thread, "kept");
      const context = await thread.context();
      expect(JSON.stringify(context.request)).not.toContain("lost");
      expect(context).toEqual(await (await elsewhere()).context());
    });
  });

  it("searches what is there now", async () => {
    const { thread, elsewhere, restore } = await backedUp();
    await thread.append(user("walrus"));
    await thread.search("walrus");
    await restore();
    await (await elsewhere()).append(user("penguin"));
    expect(await thread.search("walrus")).toEqual([]);
    expect((await thread.search("penguin"))[0]).toMatchObject({ seq: 5 });
  });

  it("records no compaction of messages that went while it was planned", async () => {
    const { store, thread, elsewhere, restore } = await backedUp();
    await thread.append(talk("lost", 61));
    const { readRecords } = store;
    store.readRecords = async (...args) => {
      const texts = await readRecords(...args);
      if (texts.join().includes("lost 60")) await restore();
      return texts;
    };
    await thread.context();
    expect((await (await elsewhere()).context()).request.messages).toEqual(OPENING);
  });

  it("is not what another writer looks like, so the cache is kept then", async () => {
    const { store, thread, elsewhere } = await backedUp();
    await STEPS.messages(thread, "mine");
    await (await elsewhere()).append(reply("Theirs"));
    const reads = vi.spyOn(store, "readRecords");
    await thread.context();
    expect(reads.mock.calls.flatMap(([, names]) => names.map((name) => name.split("/").at(-1)))).toEqual(["7", "8"]);
  });
});
