import { gzipSync } from "node:zlib";
import { describe, expect, it } from "vitest";
import { readTranscript, readTranscripts } from "../../src/transcripts/read-transcript.ts";
import {
  answers,
  asks,
  chatGptConversation,
  compacts,
  geminiMessage,
  line,
  minute,
  SAMPLES,
} from "../support/agent-logs.js";
import { jsonLines } from "../support/command.js";
import { failure, fitted } from "../support/fitting.js";

const read = (records, path) => readTranscript([Buffer.from(jsonLines(records))], path);

/** The sentences of a history that start with a capital, in order. */
const sentencesIn = (value) => JSON.stringify(value).match(/(?<=")[A-Z][\w ]*[.?](?=")/g);
const sentences = async (records) => sentencesIn((await read(records)).input);

describe.each(Object.entries(SAMPLES))("%s", (_, records) => {
  it("gives each live message once and in order, as a request that needs no repair", async () => {
    const { input, log } = await read(records);
    expect(
      JSON.stringify(input).match(/Count the crates|14 crates|Fourteen|Taken back|We counted|masked|Updated|Got it/g),
    ).toEqual(["Count the crates", "14 crates", "Fourteen"]);
    const { report } = await fitted(input, { format: log.format, budget: 8000 });
    expect(report.changes).toEqual([]);
  });

  it("reads the same with gzip", async () => {
    expect((await readTranscript([gzipSync(jsonLines(records))])).input).toEqual((await read(records)).input);
  });
});

it.each([
  ["Codex, as one document", { id: "old1", folder: "/no/such/shop" }],
  ["Codex, without envelopes", { id: "old2", folder: "/no/such/shop" }],
  ["Codex, as a subagent", { id: "sub1", parent: "top1", folder: "/no/such/shop" }],
  ["Gemini CLI, as one document", { id: "gem1", folder: "/no/such/shop" }],
  ["opencode", { id: "ses_1", folder: "/no/such/shop", title: "Stock" }],
  ["ChatGPT", { id: "chat1", title: "Stock" }],
])("finds the session of %s", async (kind, session) => {
  expect((await read(SAMPLES[kind])).agentLog.session).toMatchObject(session);
});

it.each([
  ["Codex, as a subagent", { after: 6, at: Date.parse(minute(7)), tokensAfter: 4000 }],
  ["Gemini CLI, as lines", { after: 4, at: Date.parse(minute(6)) }],
  ["opencode", { after: 4, at: Date.parse(minute(4)), trigger: "auto" }],
])("finds the compaction of %s", async (kind, fields) => {
  expect((await read(SAMPLES[kind])).agentLog.live.compactions).toEqual([
    { ...fields, tokensBefore: 52_000, summary: expect.stringContaining("We counted.") },
  ]);
});

it.each(["Gemini CLI, as lines", "opencode", "ChatGPT"])("keeps the abandoned branch of %s", async (kind) => {
  const branches = [...(await read(SAMPLES[kind])).agentLog.listAbandoned()];
  expect(branches.map((branch) => sentencesIn(branch.messages.at(-1)))).toEqual([["Taken back."]]);
});

describe("a broken chain loses nothing", () => {
  const start = [asks(1, null, "One."), answers(2, 1, "Two.")];
  const hook = (number, parent) => line(number, parent, { type: "system", subtype: "api_error" });

  it.each([
    ["a second root", [asks(3, null, "Three.")]],
    ["a second root that is bookkeeping", [hook(3, null), asks(4, 3, "Three.")]],
    ["a second root after a stray record", [hook(3, 1), asks(4, null, "Three.")]],
    ["a lost parent", [asks(4, 3, "Three.")]],
    ["a loop", [hook(3, 4), asks(4, 3, "Three.")]],
    ["a record with a stale parent", [hook(3, 1), asks(4, 3, "Three.")]],
    ["a compaction that names a lost message", [...compacts(3, 99, "Summary."), asks(5, 4, "Three.")]],
    ["a compaction that names a later message", [...compacts(3, 5, "Summary."), asks(5, 4, "Three.")]],
    ["a second root after a subagent", [asks(3, null, "Task.", { isSidechain: true }), asks(4, null, "Three.")]],
  ])("in Claude Code, at %s", async (_, rest) => {
    expect(await sentences([...start, ...rest])).toEqual(["One.", "Two.", "Three."]);
  });

  it("in Claude Code, beside parallel results", async () => {
    const use = (id) => ({ type: "tool_use", id, name: "Skill", input: {} });
    const result = (id, content) => [{ type: "tool_result", tool_use_id: id, content }];
    const log = [
      asks(1, null, "One."),
      answers(2, 1, use("a"), { id: "m" }),
      answers(3, 2, use("b"), { id: "m" }),
      asks(4, 3, result("b", "Two.")),
      asks(5, 2, result("a", "Three.")),
      asks(6, 4, "Four.", { isMeta: true }),
      answers(7, 5, "Five."),
    ];
    expect(await sentences(log)).toEqual(["One.", "Two.", "Three.", "Four.", "Five."]);
  });

  it.each([null, "lost"])("in pi, at the parent %s", async (parentId) => {
    const entry = (id, parentId, content) => ({ type: "message", id, parentId, message: { role: "user", content } });
    expect(await sentences([entry("a", null, "One."), entry("b", parentId, "Two.")])).toEqual(["One.", "Two."]);
  });

  it("in ChatGPT, at a lost parent or a lost current node", async () => {
    const nodes = [
      ["a", null, "user", "One."],
      ["b", "a", "assistant", "Two."],
      ["d", "c", "user", "Three."],
    ];
    expect(await sentences([chatGptConversation("c", nodes, { current_node: null })])).toEqual([
      "One.",
      "Two.",
      "Three.",
    ]);
  });

  it("in ChatGPT, at a second root that has no time", async () => {
    const nodes = [
      ["r", null, null],
      ["a", "r", "user", "One."],
      ["s", null, null],
      ["b", "s", "user", "Two."],
    ];
    expect(await sentences([chatGptConversation("c", nodes)])).toEqual(["One.", "Two."]);
  });

  it("and brings back no abandoned message that was written before its parent", async () => {
    expect(await sentences([answers(3, 1, "Taken back."), ...start])).toEqual(["One.", "Two."]);
  });

  it("in Gemini CLI, when the history is masked, trimmed or logged again", async () => {
    const texts = ["One.", "Yes.", "Two.", "Yes."];
    const write = (from) => texts.map((text, at) => geminiMessage(from + at, at % 2 ? "gemini" : "user", text));
    const log = [
      { sessionId: "g", projectHash: "h" },
      ...write(1),
      { $set: { messages: write(1).map((one) => ({ ...one, content: "Masked." })) } },
      { $set: { messages: write(1).slice(2) } },
      ...write(11),
      { $set: { messages: write(11) } },
      geminiMessage(20, "user", "One."),
    ];
    expect(await sentences(log)).toEqual([...texts, "One."]);
  });
});

describe("the id of a Claude Code log", () => {
  const own = "0a1b2c3d-0000-4000-8000-00000000000f";
  const resumed = [asks(1, null, "One."), asks(2, 1, "Two.", { sessionId: "s2", cwd: "/no/such/shop/src" })];
  const subagent = [asks(1, null, "Task.", { isSidechain: true, agentId: "a7" })];

  it.each([
    [resumed, "copy.jsonl", { id: "s2", folder: "/no/such/shop" }],
    [resumed.slice(0, 1), `/p/${own}.jsonl`, { id: own }],
    [subagent, "/p/agent-a7.jsonl", { id: "s1/a7", parent: "s1" }],
    [subagent, `/p/${own}/subagents/agent-a7.jsonl`, { id: `${own}/a7`, parent: own }],
  ])("is its own, and not one that it copied (%#)", async (records, path, session) => {
    expect((await read(records, path)).agentLog.session).toMatchObject(session);
  });
});

describe("ChatGPT's export", () => {
  const text = JSON.stringify(["a", "b", "c"].map((id) => chatGptConversation(id, [["n", null, "user", "Où? 😀"]])));

  it("gives the conversations before the place where it was cut off", async () => {
    const found = [];
    const readAll = async () => {
      const bytes = Array.from(Buffer.from(text.slice(0, -20)), (byte) => Uint8Array.of(byte));
      for await (const { agentLog, input } of readTranscripts(bytes))
        found.push(`${agentLog.session.id} ${input.messages[0].content}`);
    };
    expect((await failure(readAll())).message).toMatch(/cut off after 2 conversations/);
    expect(found).toEqual(["a Où? 😀", "b Où? 😀"]);
  });

  it("is refused where one conversation is wanted", async () => {
    expect((await failure(readTranscript([Buffer.from(text)]))).message).toMatch(/holds 3 conversations. Import it/);
  });
});

it("reads opencode's export after the line that it prints first", async () => {
  const text = JSON.stringify(SAMPLES.opencode[0], null, 2);
  for (const gap of ["", "\n"])
    expect((await readTranscript([Buffer.from(`Exporting session: ses_1${gap}${text}`)])).agentLog.session.id).toBe(
      "ses_1",
    );
});

it("knows each summary of Gemini CLI's that has no tags by the reply that follows it", async () => {
  const round = (at) => [
    geminiMessage(at, "user", `Question ${at}.`),
    {
      $set: {
        messages: [
          geminiMessage(at + 1, "user", `Notes ${at}.`),
          geminiMessage(at + 2, "gemini", "Got it. Thanks for the additional context!"),
        ],
      },
    },
  ];
  const { input, agentLog } = await read([{ sessionId: "g", projectHash: "h" }, ...round(1), ...round(5)]);
  expect(input.contents.map(({ parts }) => parts[0].text)).toEqual(["Question 1.", "Question 5."]);
  expect(agentLog.live.compactions).toMatchObject([
    { after: 1, summary: "Notes 1." },
    { after: 2, summary: "Notes 5." },
  ]);
});

it.each([
  ["ChatGPT", "create_time", 1000],
  ["opencode", "created", 1 / 1000],
])("reads the times of %s in either seconds or milliseconds", async (kind, field, factor) => {
  const times = async (records) => (await read(records)).agentLog.live.messages.map(({ at }) => at);
  const rescaled = JSON.parse(JSON.stringify(SAMPLES[kind]), (key, value) => (key === field ? value * factor : value));
  expect(await times(rescaled)).toEqual(await times(SAMPLES[kind]));
  expect(await times(rescaled)).toContain(Date.parse(minute(2)));
});

it("reads zstd, and says when it is cut off", async () => {
  const bytes = Buffer.from(
    "KLUv/QRY7QIAMoYTF6BFHYAzkmSDLeLc5bEFFMog9HihUvwIgPQtGYMFH34KBlr9+YdGiSan0qoRTIl/CuchSiehaTpo9ThlqochshgqUbuT4vBkOls1Wl4mAwARKkxlVPIXaqoMMTv+zg==",
    "base64",
  );
  expect(sentencesIn((await readTranscript([bytes])).input)).toEqual(["Count the crates.", "Count the crates."]);
  expect((await failure(readTranscript([bytes.subarray(0, -9)]))).message).toMatch(/damaged zstd/);
});
