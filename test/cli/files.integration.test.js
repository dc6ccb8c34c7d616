import { cpSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { convertToModelMessages } from "ai";
import { beforeEach, describe, expect, it, onTestFinished, vi } from "vitest";
import { chatStore } from "../../src/adapters/ai-sdk/index.ts";
import { countTokens } from "../../src/index.ts";
import { zip } from "../support/archives.js";
import { folder, jsonLines, node, ROOT, threadfold } from "../support/command.js";
import { sortKeys } from "../support/sort-keys.js";
import { call, speak } from "../support/speak.js";
import { opened, reply, user } from "../support/threads.js";

const json = async (args, stdin) => JSON.parse((await threadfold([...args, "--json"], stdin)).stdout);
const shown = async (...args) => (await threadfold(["show", ...args, "--json"])).stdout;
const failed = (message) => ({ code: 1, stdout: "", stderr: expect.stringMatching(message) });
const openStored = () => opened(process.env.THREADFOLD_STORE);

beforeEach(() => {
  vi.stubEnv("THREADFOLD_STORE", `sqlite:${join(folder(), "threads.db")}`);
  onTestFinished(() => vi.unstubAllEnvs());
});

const said = (id, role, text) => ({ id, role, parts: [{ type: "text", text }] });
const CHAT = [
  said("s", "system", "Be brief."),
  said("1", "user", "Where is order 7731? ".repeat(5)),
  {
    id: "2",
    role: "assistant",
    metadata: { rating: 5 },
    parts: [
      { type: "step-start" },
      { type: "tool-track", toolCallId: "c", state: "output-available", input: { id: 7731 }, output: "In Köln." },
      { type: "step-start" },
      { type: "data-map", data: { zoom: 3 } },
      { type: "text", text: "It is in Köln." },
    ],
  },
  said("3", "user", "Thanks."),
];

describe("Windows-1252", () => {
  const latin1 = (text) => Buffer.from(text, "latin1");

  it("is refused by import and snapshot import, which store nothing", async () => {
    for (const command of [["import"], ["snapshot", "import"]])
      expect(await threadfold([...command, "-"], latin1(JSON.stringify([user("Grüße")])))).toMatchObject(
        failed(/^threadfold: stdin: .* is not UTF-8.*iconv/),
      );
    expect((await (await openStored()).listThreads()).threads).toEqual([]);
  });

  it("is refused by erase, which would otherwise miss the text", async () => {
    await threadfold(["import", "-", "--id", "t"], JSON.stringify([user("I am René.")]));
    const erase = (bytes) => threadfold(["erase", "t", "--text", "-"], bytes);
    expect(await erase(latin1("René"))).toMatchObject(failed(/stdin: It is not UTF-8/));
    expect((await erase(Buffer.from("\ufeffRené\r\n", "utf16le"))).code).toBe(0);
    expect(await shown("t")).not.toContain("René");
  });
});

it("imports a snapshot that was compressed with gzip", async () => {
  const bytes = gzipSync(readFileSync(join(ROOT, "test/fixtures/snapshot-1.json")));
  expect(await threadfold(["snapshot", "import", "-", "--id", "t"], bytes)).toMatchObject({ code: 0, stdout: "t\n" });
});

it.each([["snapshot", "import"], ["fit"]])("says to unpack a zip that %s cannot open", async (...command) => {
  const { code, stderr } = await threadfold([...command, "-"], zip({ "a.json": "[]" }));
  expect([code, stderr]).toEqual([1, expect.stringContaining("It is a zip. Unpack it")]);
});

describe("a file of UIMessages", () => {
  const text = JSON.stringify(CHAT);

  it("is read as its model would be sent it, as an array, JSON Lines or the body that useChat posts", async () => {
    const messages = JSON.parse(JSON.stringify(await convertToModelMessages(CHAT)));
    const posted = JSON.stringify({ id: "chat", messages: CHAT, trigger: "submit-message" });
    const fitted = async (stdin) => (await json(["fit", "-", "--budget", "4k"], stdin)).request;
    expect(await fitted(text)).toEqual(messages);
    expect(await fitted(jsonLines(CHAT))).toEqual(messages);
    expect(await fitted(posted)).toEqual({
      instructions: "Be brief.",
      system: "Be brief.",
      messages: messages.slice(1),
    });
    expect(await json(["count", "-"], text)).toEqual(await countTokens(messages));
    expect(await json(["check", "-"], text)).toEqual({ violations: [] });
  });

  it("is imported as a chat that chatStore loads, with its system prompt", async () => {
    await threadfold(["import", "-", "--id", "chat", "--budget", "4k"], text);
    const memory = await openStored();
    expect(await chatStore(memory).load("chat")).toEqual(CHAT);
    const { request } = await (await memory.getThread("chat")).context();
    expect(request.instructions).toBe("Be brief.");
    expect(request.messages.map(({ role }) => role)).toEqual(["user", "assistant", "tool", "assistant", "user"]);
  });

  it("names a message that is not one", async () => {
    expect(await threadfold(["count", "-"], JSON.stringify([CHAT[1], reply("Hi")]))).toMatchObject(
      failed(/messages\[1\]\.parts is missing/),
    );
  });

  it("warns of a part that the SDK passes over, and of nothing else", async () => {
    const count = (messages) => threadfold(["count", "-"], JSON.stringify(messages));
    expect(await count([...CHAT, { role: "assistant", parts: [] }])).toMatchObject({ code: 0, stderr: "" });
    const odd = { id: "4", role: "user", parts: [{ type: "image", url: "https://example.com/a.png" }] };
    expect((await count([...CHAT, odd])).stderr).toMatch(/warning: messages\[4\] has a part that is not valid/);
  });

  it("says what to install where the AI SDK is missing, and other files need none", async () => {
    const app = folder();
    for (const name of ["dist", "package.json"]) cpSync(join(ROOT, name), join(app, name), { recursive: true });
    mkdirSync(join(app, "node_modules"));
    for (const name of readdirSync(join(ROOT, "node_modules")).filter((name) => name !== "ai"))
      symlinkSync(join(ROOT, "node_modules", name), join(app, "node_modules", name));
    const count = (stdin) => node([join(app, "dist/cli/main.js"), "count", "-"], stdin);
    expect((await count(text)).stderr).toMatch(/A file of UIMessages needs the package ai.*npm install ai/);
    expect((await count(JSON.stringify([user("Hi")]))).code).toBe(0);
  });
});

describe("the output of show --json", () => {
  const steps = [{ user: "Look." }, call("look", { id: 1 }, "Found."), { say: "Here." }, { user: "Well?" }];

  it.each(["anthropic", "gemini", "openai-responses"])("gives the %s request that was imported", async (format) => {
    const body = speak(format, steps, "Be brief.");
    await threadfold(["import", "-", "--id", "t"], JSON.stringify(body));
    expect((await json(["fit", "-", "--budget", "4k"], await shown("t"))).request).toEqual(body);
  });

  it("is imported with its times, metadata, formats and images, in whichever order it was shown", async () => {
    const memory = await openStored();
    const thread = await memory.createThread({ id: "t", format: "anthropic", metadata: { title: "Trip" } });
    const image = (data) => user([{ type: "image", image: data }]);
    await thread.append(user("Hello."), { at: "2025-03-04", metadata: { from: "web" } });
    await thread.append([reply("Hello."), image(Uint8Array.of(1, 2, 3))]);
    await threadfold(["import", "-", "--id", "copy"], await shown("t", "--order", "desc"));
    const copy = await memory.getThread("copy");
    const [first, second, third] = await thread.messages();
    expect(await copy.messages()).toEqual([first, second, { ...third, format: "ai-sdk", message: image("AQID") }]);
    expect((await copy.info()).metadata).toEqual({ title: "Trip" });
  });

  it("is read with only its messages, and warns where it has only some", async () => {
    const messages = [user("One."), reply("Two."), user("Three.")];
    await threadfold(["import", "-", "--id", "t"], JSON.stringify(messages));
    const lines = jsonLines(JSON.parse(await shown("t")).messages);
    expect((await json(["fit", "-", "--budget", "4k"], lines)).request).toEqual(messages);
    expect((await threadfold(["count", "-"], await shown("t", "--last", "1"))).stderr).toContain(
      "it has 1 of its thread's 3 messages",
    );
  });

  it("keeps a chat, and never mixes up the texts of one that was sorted or shown in part", async () => {
    const memory = await openStored();
    await chatStore(memory).save("chat", CHAT);
    const imported = async (stdin) => (await json(["import", "-"], stdin)).id;
    expect(await chatStore(memory).load(await imported(await shown("chat")))).toEqual(CHAT);
    for (const stdin of [sortKeys(await shown("chat")), await shown("chat", "--last", "2")]) {
      const messages = await (await memory.getThread(await imported(stdin))).messages();
      expect(messages.at(-1).message.content).toEqual(CHAT[3].parts);
      expect(messages.filter(({ metadata }) => metadata?.threadfold)).toEqual([]);
    }
  });

  it("names a field that is wrong", async () => {
    const entry = { seq: 1, role: "user", at: "soon", format: "anthropic", message: user("Hi") };
    expect(await threadfold(["count", "-"], JSON.stringify([entry]))).toMatchObject(
      failed(/messages\[0\]\.at must be/),
    );
  });
});
