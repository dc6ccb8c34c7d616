import { Readable } from "node:stream";
import { describe, expect, it } from "vitest";
import { readTranscript } from "../../src/transcripts/read-transcript.ts";
import { jsonLines } from "../support/command.js";
import { failure, fitted } from "../support/fitting.js";

/** In small chunks, so that lines and characters are split between them. */
function read(content) {
  const bytes = Buffer.from(content);
  return readTranscript(
    Readable.from(Array.from({ length: Math.ceil(bytes.length / 7) }, (_, at) => bytes.subarray(at * 7, at * 7 + 7))),
  );
}

async function expectSameAsArray(records) {
  const fromLines = await read(jsonLines(records));
  expect(fromLines.log).toBeDefined();
  for (const indent of [0, 2])
    expect(JSON.stringify(await read(JSON.stringify(records, null, indent)))).toBe(JSON.stringify(fromLines));
}

const messages = [
  { role: "user", content: "Où est le café? 😀" },
  { role: "assistant", content: "Là." },
];

describe("a file as people save it", () => {
  const shapes = [
    ["a body", JSON.stringify({ messages }, null, 2), { messages }],
    ["a body on one line", JSON.stringify({ messages }), { messages }],
    ["an array", JSON.stringify(messages, null, 2), messages],
    ["JSON Lines", jsonLines(messages), messages],
  ];
  const variants = {
    clean: (text) => text,
    "a byte-order mark": (text) => `\ufeff${text}`,
    "UTF-16": (text) => Buffer.from(`\ufeff${text}`, "utf16le"),
    "big-endian UTF-16": (text) => Buffer.from(`\ufeff${text}`, "utf16le").swap16(),
    CRLF: (text) => text.replaceAll("\n", "\r\n"),
    "blank lines": (text) => `\n \n${text.replaceAll("\n", "\n\n")}\n\n`,
    "capitalised roles": (text) => text.replace('"user"', '"User"').replace('"assistant"', '"ASSISTANT"'),
  };

  it.each(shapes)("%s reads the same every way", async (_, text, input) => {
    for (const save of Object.values(variants)) expect(await read(save(text))).toEqual({ input, warnings: [] });
  });

  it.each([
    ["a body", JSON.stringify({ messages }, null, 2), 5],
    ["an array on one line", JSON.stringify(messages), 1],
    ["JSON Lines", jsonLines([{ role: "user", content: "Hi" }, messages[1]]), 2],
    [
      "a log",
      jsonLines([{ role: "user", content: "Hi" }, messages[1]].map((message) => ({ type: "message", message }))),
      2,
    ],
  ])("refuses %s in Windows-1252, and names the line", async (_, text, line) => {
    expect(await failure(read(Buffer.from(text.replace("😀", ""), "latin1")))).toMatchObject({
      code: "invalid_input",
      message: expect.stringMatching(new RegExp(`^Line ${line} is not UTF-8.*Windows-1252.*Save it as UTF-8`)),
    });
  });

  it("takes a replacement character that the text really has for text", async () => {
    const input = [{ role: "user", content: "The log says caf\ufffd." }];
    expect(await read(JSON.stringify(input))).toEqual({ input, warnings: [] });
  });

  it("reads files that were joined, each with its byte-order mark", async () => {
    expect(await read(messages.map((message) => `\ufeff${jsonLines([message])}`).join(""))).toEqual({
      input: messages,
      warnings: [],
    });
  });

  it("reads two records on one line", async () => {
    expect((await read(messages.map((message) => JSON.stringify(message)).join(""))).input).toEqual(messages);
  });

  it("reads past a last line that was cut off, and names it", async () => {
    const { input, warnings } = await read(
      Buffer.from(`${jsonLines(messages)}{"role":"user","content":"😀`).subarray(0, -1),
    );
    expect({ input, warnings }).toEqual({ input: messages, warnings: ["line 3 is cut off, and was left out"] });
  });

  it.each([
    ["", /It is empty/],
    ["name,age\nAna,31\n", /Line 1 is not JSON.*Give a request body/],
    ['{"name": "package"}', /JSON, but not a conversation/],
    ['{\n "messages": [\n  {"role": "user" "content": "Hi"}\n ]\n}', /Line 3 is not JSON/],
    [`${jsonLines(messages)}oops\n${jsonLines(messages)}`, /Line 3 is not JSON/],
    [`${jsonLines(messages)}{"role":"user","content":"Hi",}`, /Line 3 is not JSON/],
    [jsonLines([{ messages }, { messages }]), /holds 2 conversations/],
    ['{\n "messages": [\n  {"role": "user", "content": None}\n ]\n}', /Line 3 is not JSON/],
    [Buffer.from(JSON.stringify(messages), "utf16le"), /Save it as JSON in UTF-8/],
    [Buffer.from('\ufeff["\ud83d"]', "utf16le"), /Line 1 is damaged UTF-16/],
  ])("refuses %j, with the cause", async (content, message) => {
    expect(await failure(read(content))).toMatchObject({
      code: "invalid_input",
      message: expect.stringMatching(message),
    });
  });
});

describe("a Claude Code log", () => {
  const user = (uuid, parentUuid, content, more) => ({
    uuid,
    parentUuid,
    type: "user",
    message: { role: "user", content },
    ...more,
  });
  const reply = (uuid, parentUuid, id, block) => ({
    uuid,
    parentUuid,
    type: "assistant",
    message: { id, model: "claude-sonnet-4-5", role: "assistant", content: [block] },
  });
  const text = (words) => ({ type: "text", text: words });
  const use = (id) => ({ type: "tool_use", id, name: "Read", input: {} });
  const result = (id) => ({ type: "tool_result", tool_use_id: id, content: "ok" });
  const log = [
    { type: "file-history-snapshot" },
    user("1", null, "Start."),
    reply("2", "1", "m1", use("a")),
    reply("3", "2", "m1", use("b")),
    user("4", "2", [result("a")]),
    user("5", "3", [result("b")]),
    user("6", "5", "A prompt that was taken back."),
    user("s", null, "A subagent's task.", { isSidechain: true }),
    { uuid: "7", parentUuid: null, logicalParentUuid: "5", type: "system", subtype: "compact_boundary" },
    user("8", "7", "Summary of the above.", { isCompactSummary: true }),
    { uuid: "9", parentUuid: "8", type: "attachment", attachment: { type: "queued_command", prompt: "Also this." } },
    reply("10", "9", "m2", text("Done.")),
  ];

  it("gives its live branch from the start, with parallel calls whole and compactions undone", async () => {
    const { input, agentLog } = await read(jsonLines(log));
    expect(input.messages).toEqual([
      { role: "user", content: "Start." },
      { role: "assistant", content: [use("a"), use("b")] },
      { role: "user", content: [result("a"), result("b")] },
      { role: "user", content: "Also this." },
      { role: "assistant", content: [text("Done.")] },
    ]);
    expect(Object.fromEntries(agentLog.leftOut)).toEqual({
      "message on an abandoned branch": 1,
      "message of a subagent": 1,
      "earlier compaction": 1,
    });
    expect((await fitted(input)).report).toMatchObject({ model: "claude-sonnet-4-5", changes: [] });
  });

  it("reads the end of one that was cut at any byte", async () => {
    const { input, warnings } = await read(jsonLines(log.slice(-3)).slice(30));
    expect(input.messages).toHaveLength(2);
    expect(warnings).toEqual(["line 1 is damaged, and was left out"]);
  });

  it("reads past a line that a crash tore inside a character", async () => {
    const torn = Buffer.from('{"type":"user","message":"😀').subarray(0, -1);
    const [first, last] = [user("1", null, "Où?"), user("2", "1", "Là.")].map((one) => Buffer.from(jsonLines([one])));
    const { input, warnings } = await read(Buffer.concat([first, torn, Buffer.from("\n"), last]));
    expect(input.messages.map(({ content }) => content)).toEqual(["Où?", "Là."]);
    expect(warnings).toEqual(["line 2 is damaged, and was left out"]);
  });

  it("reads the same as one array", () => expectSameAsArray(log));

  it("is not an array of plain messages that have its ids", async () => {
    const input = [{ uuid: "1", parentUuid: null, role: "user", content: "Hi" }];
    expect(await read(JSON.stringify(input))).toEqual({ input, warnings: [] });
  });

  it("keeps a summary that is all the file has of the past", async () => {
    expect((await read(jsonLines(log.slice(8)))).input.messages[0].content).toBe("Summary of the above.");
  });
});

describe("a Codex log", () => {
  const item = (payload) => ({ type: "response_item", payload });
  const said = (role, text) => ({
    type: "message",
    role,
    content: [{ type: role === "user" ? "input_text" : "output_text", text }],
  });

  it("reads the same as one array", () =>
    expectSameAsArray([{ type: "session_meta", payload: {} }, item(said("user", "Start."))]));

  it("gives its items, without rolled-back turns or compactions", async () => {
    const kept = [said("user", "Start."), said("assistant", "Started."), said("user", "Right.")];
    const { input, agentLog } = await read(
      jsonLines([
        { type: "session_meta", payload: { base_instructions: { text: "You are an agent." } } },
        { type: "turn_context", payload: { model: "gpt-5.4" } },
        ...kept.slice(0, 2).map(item),
        { type: "compacted", payload: { replacement_history: [said("user", "Summary.")] } },
        item(said("user", "Wrong.")),
        item(said("assistant", "Oops.")),
        { type: "event_msg", payload: { type: "thread_rolled_back", num_turns: 1 } },
        item(kept[2]),
      ]),
    );
    expect(input).toEqual({ model: "gpt-5.4", instructions: "You are an agent.", input: kept });
    expect(Object.fromEntries(agentLog.leftOut)).toEqual({
      "earlier compaction": 1,
      "message on an abandoned branch": 2,
    });
  });
});

describe("a pi log", () => {
  const log = (model, api) => {
    const entries = [
      { role: "user", content: "Start." },
      {
        role: "assistant",
        model,
        api,
        content: [
          { type: "thinking", thinking: "hm", thinkingSignature: "sealed:hm" },
          { type: "toolCall", id: "c1", name: "read", arguments: { path: "a" } },
        ],
      },
      { role: "toolResult", toolCallId: "c1", content: [{ type: "text", text: "ok" }] },
    ].map((message, at) => ({ type: "message", id: `e${at}`, parentId: at ? `e${at - 1}` : null, message }));
    return [
      { type: "session", version: 3, cwd: "/app" },
      ...entries,
      { type: "message", id: "x", parentId: "e2", message: { role: "user", content: "Abandoned." } },
      { type: "compaction", id: "k", parentId: "e2", summary: "Summary." },
      { type: "message", id: "y", parentId: "k", message: { role: "bashExecution", command: "ls", output: "a" } },
    ];
  };

  it.each([
    ["claude-opus-4-5", "anthropic-messages", "anthropic", true],
    ["gpt-5", "openai-responses", "openai-chat", false],
  ])("with %s is written in that model's format", async (model, api, format, keepsThinking) => {
    const { input } = await read(jsonLines(log(model, api)));
    expect((await fitted(input)).report).toMatchObject({ format, model, changes: [] });
    expect(input.messages).toHaveLength(4);
    expect(input.messages[3].content).toContain("$ ls\na");
    expect(JSON.stringify(input).includes("sealed:hm")).toBe(keepsThinking);
  });

  it("reads the same as one array", () => expectSameAsArray(log("gpt-5")));

  it("keeps a message whose entry has an unknown type", async () => {
    const retyped = log("gpt-5").map((entry) => (entry.id === "e0" ? { ...entry, type: "Message" } : entry));
    expect((await read(jsonLines(retyped))).input.messages[0].content).toBe("Start.");
  });

  it("is read in file order where it has no tree", async () => {
    const flat = log("gpt-5").map(({ id, parentId, ...entry }) => entry);
    expect((await read(jsonLines(flat))).input.messages).toHaveLength(5);
  });
});
