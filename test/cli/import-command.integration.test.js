import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { gzipSync } from "node:zlib";
import { beforeEach, describe, expect, it } from "vitest";
import { loadSqlite } from "../../src/stores/sqlite-file.ts";
import { answers, asks, chatGptConversation, compacts, envelope, SAMPLES, said } from "../support/agent-logs.js";
import { zip } from "../support/archives.js";
import { folder, jsonLines, node, ROOT } from "../support/command.js";

let home;
beforeEach(() => {
  home = folder();
});

/** With a home of its own, and none of the variables that move an agent's logs. */
const threadfold = (args, env) =>
  node([join(ROOT, "dist/cli/main.js"), ...args], "", {
    cwd: home,
    env: { HOME: home, USERPROFILE: home, THREADFOLD_STORE: `sqlite:${join(home, "threads.db")}`, ...env },
  });
const json = async (...args) => JSON.parse((await threadfold([...args, "--json"])).stdout);
const lastLine = ({ stderr }) => stderr.trim().split("\n").at(-1);
const showMessages = async (id) => JSON.stringify((await json("show", id)).messages.map(({ message }) => message));

function write(files) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(home, name)), { recursive: true });
    writeFileSync(join(home, name), Array.isArray(content) ? jsonLines(content) : content);
  }
}

const LOG = [asks(1, null, "One."), answers(2, 1, "Two.")];
const chats = (...ids) =>
  JSON.stringify(ids.map((id) => chatGptConversation(id, [["n", null, "user", `About ${id}.`]])));

describe("one file", () => {
  it("prints only its id, and its subagents in the same file become children", async () => {
    const sidechain = [asks(3, null, "Task.", { isSidechain: true }), answers(4, 3, "Done.", { isSidechain: true })];
    write({ "a.jsonl": [...LOG, ...sidechain] });
    expect(await threadfold(["import", "a.jsonl"])).toMatchObject({ code: 0, stdout: "s1\n" });
    expect(await json("import", "a.jsonl")).toMatchObject({
      id: "s1",
      project: "/no/such/shop",
      messageCount: 2,
      outcome: "unchanged",
    });
    expect((await json("threads")).threads).toMatchObject([
      { id: "s1/u3", parent: "s1", messageCount: 2 },
      { id: "s1" },
    ]);
  });

  it("comes back after a deletion only if it is named alone, and says so", async () => {
    write({ "logs/a.jsonl": LOG });
    await threadfold(["import", "logs"]);
    await threadfold(["delete", "s1"]);
    expect(await threadfold(["import", "logs"])).toMatchObject({
      code: 0,
      stdout: "",
      stderr: expect.stringContaining("--include-deleted"),
    });
    expect(await threadfold(["import", "logs/a.jsonl"])).toMatchObject({
      stdout: "s1\n",
      stderr: expect.stringContaining("had been deleted"),
    });
  });

  it("shows the agent's own compactions", async () => {
    write({ "a.jsonl": [...LOG, ...compacts(3, 2, "We counted."), asks(5, 4, "Five.")] });
    await threadfold(["import", "a.jsonl"]);
    const drawn = "1. auto after #2, 2026-05-06 09:03:00, 160,000 → 9,000 tokens\n     We counted.";
    expect((await threadfold(["show", "s1"])).stderr).toContain(drawn);
    for (const name of ["s1", "a.jsonl"]) expect((await threadfold(["inspect", name])).stdout).toContain(drawn);
    expect((await json("show", "s1")).agentCompactions).toMatchObject([{ seq: 2, summary: "We counted." }]);
  });
});

describe("a folder", () => {
  it("reports a bad file, stores the rest, and adds nothing the second time", async () => {
    write({
      "logs/a/bad.jsonl": "not JSON",
      "logs/b/one.jsonl": LOG,
      "logs/b/plain.json": JSON.stringify([{ role: "user", content: "Hi." }]),
      "logs/settings.json": '{"theme": "dark"}',
      "logs/notes.txt": "Not a log.",
    });
    const [first, second] = [
      await threadfold(["import", "logs"]),
      await threadfold(["import", "logs", "logs/b/one.jsonl"]),
    ];
    const bad = join("logs", "a", "bad.jsonl");
    expect(first).toMatchObject({
      code: 1,
      stdout: second.stdout,
      stderr: expect.stringContaining(`${bad}: Line 1 is not JSON`),
    });
    expect(first.stderr).toContain("Skipped 1 file with no conversation");
    expect(lastLine(first)).toBe(`Imported 2 threads (2 new), and added 3 messages. 1 failed: ${bad}.`);
    expect(lastLine(second)).toBe(`Imported 2 threads (2 unchanged), and added 0 messages. 1 failed: ${bad}.`);
  });

  it("is refused with --id before anything is stored", async () => {
    write({ "conversations.json": chats("a", "b") });
    expect((await threadfold(["import", "conversations.json", "--id", "x"])).code).toBe(2);
    expect((await json("threads")).threads).toEqual([]);
  });
});

describe("an agent's name", () => {
  it.each([
    ["claude", ".claude/projects/-shop/a.jsonl", "CLAUDE_CONFIG_DIR", "moved/projects/-shop/a.jsonl", LOG, "s1"],
    [
      "codex",
      ".codex/sessions/rollout-1.json",
      "CODEX_HOME",
      "moved/archived_sessions/rollout-1.json",
      SAMPLES["Codex, as one document"],
      "old1",
    ],
    [
      "pi",
      ".pi/agent/sessions/--shop--/a.jsonl",
      "PI_CODING_AGENT_DIR",
      "moved/sessions/--shop--/a.jsonl",
      [
        { type: "session", id: "p1", cwd: "/shop" },
        { type: "message", message: { role: "user", content: "Hi." } },
      ],
      "p1",
    ],
    [
      "gemini",
      ".gemini/tmp/shop/chats/session-1.jsonl",
      "GEMINI_CLI_HOME",
      "moved/.gemini/tmp/shop/chats/session-1.jsonl",
      SAMPLES["Gemini CLI, as lines"],
      "gem1",
    ],
  ])("finds the logs of %s", async (agent, usual, variable, moved, records, id) => {
    const env = { [variable]: join(home, "moved") };
    write({ [usual]: records });
    expect(await threadfold(["import", agent], env)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(`set ${variable}`),
    });
    expect(await threadfold(["import", agent])).toMatchObject({ code: 0, stdout: `${id}\n` });
    write({ [moved]: records });
    expect(await threadfold(["import", agent], env)).toMatchObject({ code: 0, stdout: `${id}\n` });
  });

  it("takes Gemini CLI's folder from beside its logs, and links its subagents", async () => {
    const [session] = SAMPLES["Gemini CLI, as one document"];
    write({
      ".gemini/tmp/shop/.project_root": "/no/such/root",
      ".gemini/tmp/shop/logs.json": '[{"type": "user", "message": "Hi"}]',
      ".gemini/tmp/shop/checkpoint-monday.json": SAMPLES["a checkpoint of Gemini CLI"],
      ".gemini/tmp/shop/chats/session-1.json": [{ ...session, projectHash: "other" }],
      ".gemini/tmp/shop/chats/gem1/helper.jsonl": [{ ...session, sessionId: "helper", kind: "subagent" }],
    });
    const project = "/no/such/root";
    expect(await json("import", "gemini")).toMatchObject({
      threads: [{ project }, { id: "gem1", project }, { id: "helper", parent: "gem1", project }],
      failed: [],
    });
  });

  it("joins a reverted rollout of Codex's to the part of the one that it goes on from", async () => {
    const items = (at, ...texts) => texts.map((text) => envelope(at, "response_item", said("user", text)));
    const kept = jsonLines([envelope(0, "session_meta", { id: "t1" }), ...items(1, "Kept.")]);
    const history_base = { thread_id: "t1", end_byte_offset: kept.length };
    write({
      ".codex/archived_sessions/rollout-a-t1.jsonl.zst": gzipSync(kept + jsonLines(items(2, "Reverted."))),
      ".codex/sessions/2026/05/06/rollout-b-t1_r2.jsonl": [
        envelope(3, "session_meta", { id: "t1", history_base }),
        ...items(4, "New."),
      ],
    });
    expect(lastLine(await threadfold(["import", "codex"]))).toBe("Imported 1 thread (1 new), and added 3 messages.");
    expect((await showMessages("t1")).match(/Kept|Reverted|New/g)).toEqual(["Kept", "New"]);
  });

  it("reads opencode's files and its database as its export", async () => {
    const [{ info, messages }] = SAMPLES.opencode;
    const data = ".local/share/opencode";
    write({ "export.json": SAMPLES.opencode, [`${data}/storage/session/shop/ses_1.json`]: [info] });
    const database = new (await loadSqlite()).DatabaseSync(join(home, data, "opencode.db"));
    database.exec(`
      CREATE TABLE session (id, parent_id, directory, title, revert, time_created, time_updated);
      CREATE TABLE message (id, session_id, time_created, data);
      CREATE TABLE part (id, message_id, session_id, data);
      INSERT INTO session VALUES ('ses_2', 'ses_1', '/elsewhere', 'Stock', '{"messageID": "msg_5"}', 1, 2);`);
    for (const {
      info: { id, ...rest },
      parts,
    } of messages) {
      write({ [`${data}/storage/message/ses_1/${id}.json`]: [{ id, ...rest }] });
      database
        .prepare("INSERT INTO message VALUES (?, 'ses_2', ?, ?)")
        .run(id, rest.time.created, JSON.stringify(rest));
      for (const [at, part] of parts.entries()) {
        write({ [`${data}/storage/part/${id}/prt_${at}.json`]: [part] });
        database.prepare("INSERT INTO part VALUES (?, ?, 'ses_2', ?)").run(`prt_${at}`, id, JSON.stringify(part));
      }
    }
    database.close();
    const before = readFileSync(join(home, data, "opencode.db"));
    expect((await json("import", "opencode")).threads).toMatchObject([
      { id: "ses_1" },
      { id: "ses_2", parent: "ses_1" },
    ]);
    expect(await json("import", "export.json")).toMatchObject({ id: "ses_1", outcome: "unchanged", messageCount: 4 });
    expect(await showMessages("ses_2")).toBe(await showMessages("ses_1"));
    expect(readFileSync(join(home, data, "opencode.db")).equals(before)).toBe(true);
  });
});

describe("ChatGPT's export", () => {
  const parts = {
    "conversations-000.json": chats("a", "b"),
    "conversations-001.json": chats("c"),
    "shared_conversations.json": '[{"id": "x"}]',
    "chat.html": "<p>",
  };

  it.each([
    ["a zip", { export: zip(parts) }],
    [
      "a zip in a zip",
      { export: zip({ "report.html": "<p>", "User Online Activity/Conversations__1-chatgpt-0001.zip": zip(parts) }) },
    ],
    ["a folder", Object.fromEntries(Object.entries(parts).map(([name, text]) => [`export/${name}`, text]))],
  ])("is imported from %s", async (_, files) => {
    write(files);
    expect(await threadfold(["import", "export"])).toMatchObject({ code: 0, stdout: "a\nb\nc\n" });
    expect(await json("show", "c")).toMatchObject({
      project: "default",
      metadata: { agent: "ChatGPT", title: "Stock" },
    });
  });

  it("goes on past a part that is cut off, and names a zip that is", async () => {
    write({
      "a.zip": zip({ ...parts, "conversations-000.json": chats("a", "b").slice(0, -9) }),
      "b.zip": zip(parts).subarray(0, -9),
    });
    const { code, stdout, stderr } = await threadfold(["import", "a.zip", "b.zip"]);
    expect([code, stdout]).toEqual([1, "a\nc\n"]);
    expect(stderr).toMatch(
      /a.zip: conversations-000.json: It is cut off after 1 conversation.*\n.*b.zip: This zip cannot be read/,
    );
  });

  it("is read by the commands on files, if it has one conversation", async () => {
    write({ "one.zip": zip({ "conversations.json": chats("a") }) });
    expect((await json("fit", "one.zip", "--budget", "1k")).request).toEqual({
      messages: [{ role: "user", content: "About a." }],
    });
  });
});
