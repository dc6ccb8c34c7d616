// The cases of bench/limits/index.js that are calls.
import { createHash } from "node:crypto";
import { deflateSync } from "node:zlib";
import { addTurn, startDiscussion } from "../../dist/continuation/index.js";
import { clip, countTokens, fit, openMemory } from "../../dist/index.js";
import { createSnapshot, exportSnapshot, importSnapshot } from "../../dist/snapshots/index.js";
import { COSTLY, limit } from "./limit.js";

export const MB = 2 ** 20;
export const hello = { role: "user", content: "Hi" };
export const nested = (depth) => Array.from({ length: depth }).reduce((inner) => [inner], 0);

const budget = 1000;
const x = (chars) => "x".repeat(chars);

const newThread = async (options) => (await openMemory()).createThread({ budget, ...options });
const onThread = (use) => async (size) => void (await use(await newThread(), size));
const onMemory = (use) => async (size) => void (await use(await openMemory(), size));

/** A size counts 16 for each value beside its text: here the message, its role and its content. */
const MESSAGE_CHARS = 3 * 16 + "user".length;
function historyOf(chars) {
  const full = Array(Math.floor(chars / MB)).fill({ role: "user", content: x(MB - MESSAGE_CHARS) });
  return chars % MB === 0 ? full : [...full.slice(1), { role: "user", content: x(MB - MESSAGE_CHARS + (chars % MB)) }];
}
const fieldOf = (chars) => ({ note: x(chars - 2 * 16) });
const deepMessage = (depth) => ({ ...hello, extra: nested(depth - 1) });

async function exported() {
  const thread = await newThread();
  await thread.append(Array(300).fill({ role: "user", content: "Hello there" }));
  await thread.context();
  return exportSnapshot(thread, (await createSnapshot(thread)).id);
}

async function withLedgerOf(bytes) {
  const { kind, version, checksum: _, ...fields } = JSON.parse(await exported());
  fields.ledger.packed = deflateSync(Buffer.alloc(bytes, " "), { level: 1 }).toString("base64");
  return { kind, version, checksum: createHash("sha256").update(JSON.stringify(fields)).digest("hex"), ...fields };
}

async function threadOf(megabytes) {
  const thread = await newThread();
  for (let at = 0; at < megabytes; at++) await thread.append({ role: "user", content: x(MB) });
  return thread;
}

const [TOO_MANY, TOO_LONG, TOO_DEEP] = [/^too_large.*500,000/, /^too_large.*256 MB/, /^too_large.*200 levels/];
const [LONG_FIELD, LONG_NAME] = [/^too_large.*1,048,576/, /^invalid_config.*a million/];
const discuss = (memory, options) => startDiscussion(memory, { tool: "chat", ...options });

export const LIBRARY_LIMITS = {
  "messages in fit": limit(500_000, TOO_MANY, (count) => fit(Array(count).fill(hello), { budget }), COSTLY),
  "messages in countTokens": limit(500_000, TOO_MANY, (count) => countTokens(Array(count).fill(hello))),
  "messages in a batch": limit(
    500_000,
    TOO_MANY,
    onThread((thread, count) => thread.append(Array(count).fill(hello))),
    COSTLY,
  ),
  "messages in a whole reply": limit(
    500_000,
    TOO_MANY,
    onThread((thread, count) => thread.append({ output: Array(count).fill(hello) })),
    COSTLY,
  ),
  "characters in fit": limit(256 * MB, TOO_LONG, (chars) => fit(historyOf(chars), { budget }), COSTLY),
  "characters in countTokens": limit(256 * MB, TOO_LONG, (chars) =>
    countTokens(historyOf(chars), { counter: () => 1 }),
  ),
  "characters in a batch": limit(
    256 * MB,
    TOO_LONG,
    onThread((thread, chars) => thread.append(historyOf(chars))),
    COSTLY,
  ),
  "characters in clip": limit(256 * MB, TOO_LONG, (chars) => clip(x(chars), { maxTokens: 100 })),
  "characters in a value": limit(
    256 * MB - 16,
    TOO_LONG,
    onMemory((memory, chars) => memory.values("a").set("a", x(chars))),
    COSTLY,
  ),
  "depth of a message in fit": limit(200, TOO_DEEP, (depth) => fit([deepMessage(depth)], { budget })),
  "depth of a body's field": limit(200, TOO_DEEP, (depth) =>
    fit({ messages: [hello], extra: nested(depth) }, { budget }),
  ),
  "depth of a message in a thread": limit(
    200,
    TOO_DEEP,
    onThread(async (thread, depth) => {
      await thread.append(deepMessage(depth));
      await thread.context();
    }),
  ),
  "depth of a message in a snapshot": limit(
    200,
    TOO_DEEP,
    onMemory(async (memory, depth) => {
      const document = { ...JSON.parse(await exported()), checksum: null };
      document.messages[0].message = deepMessage(depth);
      await importSnapshot(memory, document);
    }),
  ),
  "depth of metadata": limit(200, TOO_DEEP, (depth) => newThread({ metadata: { a: nested(depth - 1) } })),
  "depth of a value": limit(
    200,
    TOO_DEEP,
    onMemory((memory, depth) => memory.values("a").set("a", nested(depth))),
  ),
  "a new thread's id": limit(MB, LONG_NAME, (chars) => newThread({ id: x(chars) })),
  "an id to look up": limit(
    MB,
    LONG_FIELD,
    onMemory((memory, chars) => memory.getThread(x(chars))),
  ),
  "a project's name": limit(MB, LONG_NAME, (chars) => newThread({ project: x(chars) })),
  "a batch's key": limit(
    MB,
    LONG_NAME,
    onThread((thread, chars) => thread.append(hello, { key: x(chars) })),
  ),
  "a value's key": limit(
    MB,
    LONG_FIELD,
    onMemory((memory, chars) => memory.values("a").set(x(chars), 1)),
  ),
  "a thread's metadata": limit(MB, LONG_FIELD, (chars) => newThread({ metadata: fieldOf(chars) })),
  "a message's metadata": limit(
    MB,
    LONG_FIELD,
    onThread((thread, chars) => thread.append(hello, { metadata: fieldOf(chars) })),
  ),
  "a snapshot's id": limit(
    MB,
    LONG_NAME,
    onThread((thread, chars) => createSnapshot(thread, { id: x(chars) })),
  ),
  "a query": limit(
    100_000,
    /^too_large.*100,000/,
    onThread((thread, chars) => thread.search(x(chars))),
  ),
  "a model's name": limit(500, /^invalid_config.*500/, (chars) => fit([hello], { budget, model: x(chars) })),
  "a summary's focus": limit(
    2000,
    /^invalid_config.*2,000/,
    onThread((thread, chars) =>
      thread.compact({ focus: x(chars), dryRun: true, summarizer: async () => ({ text: "A." }) }),
    ),
  ),
  "a summary's timeout": limit(600, /^invalid_config.*600/, (timeoutSeconds) =>
    openMemory("memory:", { summary: { timeoutSeconds } }),
  ),
  ttlSeconds: limit(3_155_760_000, /^invalid_config.*century/, (ttlSeconds) => newThread({ ttlSeconds })),
  "a page of threads": limit(
    1000,
    /^invalid_config.*1000/,
    onMemory((memory, size) => memory.listThreads({ limit: size })),
  ),
  maxMessages: limit(10, /^thread_full/, async (count) =>
    (await newThread({ maxMessages: 10 })).append(Array(count).fill(hello)),
  ),
  "a range to recall whole": limit(
    256,
    /^too_large.*maxTokens/,
    async (count) => (await threadOf(count)).recall(`#1-${count}`),
    { ...COSTLY, heapMb: 1024 },
  ),
  "a snapshot to export": limit(
    256,
    TOO_LONG,
    async (megabytes) => {
      const thread = await threadOf(megabytes);
      await exportSnapshot(thread, (await createSnapshot(thread)).id);
    },
    { ...COSTLY, heapMb: 1024 },
  ),
  "a snapshot to import": limit(
    256 * MB,
    TOO_LONG,
    onMemory(async (memory, chars) => importSnapshot(memory, (await exported()).padEnd(chars))),
    // A digest has signs outside Latin-1, so the text itself takes two bytes a character.
    { heapMb: 1024 },
  ),
  "a snapshot's ledger, unpacked": limit(
    256 * MB,
    /^invalid_input.*ledger/,
    onMemory(async (memory, bytes) => importSnapshot(memory, await withLedgerOf(bytes))),
    COSTLY,
  ),
  "a discussion's tool name": limit(
    200,
    /^invalid_.*200/,
    onMemory((memory, chars) => discuss(memory, { tool: x(chars) })),
  ),
  // It shares the thread's metadata with the discussion's own fields, so it is tried in steps of a thousand.
  "a discussion's request": limit(
    1048,
    LONG_FIELD,
    onMemory((memory, thousands) => discuss(memory, { request: fieldOf(1000 * thousands) })),
  ),
  "a discussion's turns": limit(
    5,
    /^thread_full/,
    onMemory(async (memory, count) => addTurn(memory, await discuss(memory), Array(count).fill(hello))),
  ),
};
