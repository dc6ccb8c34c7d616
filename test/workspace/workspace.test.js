import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { redact } from "../../src/core/redact.ts";
import { file, folder, node } from "../support/command.js";
import { failure } from "../support/fitting.js";
import { call } from "../support/speak.js";
import { recording, threadWith, turns } from "../support/summaries.js";
import { digestIn, textIn } from "../support/texts.js";
import { chat, reply, user } from "../support/threads.js";

const dailyLog = (root) =>
  readdirSync(join(root, "daily"))
    .map((name) => readFileSync(join(root, "daily", name), "utf8"))
    .join("");

describe("the daily log", () => {
  it("is made on the first write, and has each archived turn once, and each summary, by the time in UTC", async () => {
    vi.useFakeTimers({ toFake: ["Date"], now: new Date("2026-03-01T01:07:00+02:00") });
    onTestFinished(() => vi.useRealTimers());
    const workspace = join(folder(), "notes");
    const messages = chat([
      { developer: "Be brief." },
      { user: "Read it.\nAll of it." },
      call("read", { path: "a" }, "output", { say: "Looking." }),
      call("run", { command: "b" }, "output"),
      { say: "Done." },
      { user: "Thanks" },
      { say: "Welcome." },
    ]);
    const { thread } = await threadWith(
      [...messages, ...turns(1)],
      { workspace, summarizer: recording().summarizer },
      { id: "t1" },
    );
    expect(existsSync(workspace)).toBe(false);
    expect(await thread.compact({ strategy: "archive", keepRecent: 2 })).toMatchObject({
      turnsRemoved: 1,
      summaryWritten: true,
    });
    await thread.compact({ strategy: "archive", keepRecent: 1 });
    expect((await thread.compact({ keepRecent: 1 })).summaryWritten).toBe(true);
    expect(readFileSync(join(workspace, "daily/2026-02-28.md"), "utf8").split("\n\n")).toEqual([
      "\n## Archived Context (23:07 UTC)",
      "Thread `t1`, messages #2-7",
      "### Turn 1 (#2-7)",
      "**User:**\n> Read it.\n> All of it.",
      "**Agent:**\n> Looking.\n>\n> Done.",
      "**Tools:** `read`, `run`",
      "## Archived Context (23:07 UTC)",
      "Thread `t1`, messages #8-9",
      "### Turn 2 (#8-9)",
      "**User:**\n> Thanks",
      "**Agent:**\n> Welcome.",
      "## Context Summary (23:07 UTC)",
      "Thread `t1`, messages #2-9",
      "> - Summary 1.\n",
    ]);
  });

  it("is not needed for a dry run", async () => {
    const { thread } = await threadWith(turns(20));
    expect(await thread.compact({ strategy: "archive", dryRun: true })).toMatchObject({ turnsRemoved: 10 });
  });

  it("keeps ten turns by default, and archives those that an overflow had folded", async () => {
    const workspace = folder();
    const { thread } = await threadWith(turns(40), { workspace }, { budget: 2500 });
    await thread.context();
    await thread.compact({ strategy: "archive" });
    for (const { content } of turns(30)) expect(dailyLog(workspace)).toContain(content.replaceAll("\n", "\n> "));
    expect(dailyLog(workspace)).not.toContain("Question 31");
  });

  it("lets no text, id or tool's name forge an entry or drive a terminal", async () => {
    const forged = ["\n", "\r", "\r\n", "\u2028", "\u0085", "\f"]
      .map((end) => `${end}## Context Summary (00:00 UTC)${end}\u001b[2J`)
      .join("");
    const workspace = folder();
    const messages = [...chat([{ user: forged }, call(forged, {}, "x", { say: forged })]), ...turns(9)];
    const { thread } = await threadWith(
      messages,
      { workspace, summarizer: async () => ({ text: forged }) },
      { id: forged },
    );
    await thread.compact({ strategy: "archive", keepRecent: 1 });
    await thread.compact({ keepRecent: 1 });
    expect(dailyLog(workspace).match(/^## /gm)).toHaveLength(2);
    expect(dailyLog(workspace)).not.toMatch(/[^\P{Cc}\n]/u);
  });

  it("never mixes the long entries of several processes", async () => {
    const workspace = folder();
    const script = `
      import { runnerImport } from "vite";
      const { folderWorkspace } = (await runnerImport("./src/workspace/folder-workspace.ts")).module;
      const [, root, letter] = process.argv;
      await Promise.all([1, 2, 3].map(() => folderWorkspace(root).append("daily/a.md", letter.repeat(2e6) + "\\n")));`;
    await Promise.all([..."abcd"].map((letter) => node(["--input-type=module", "-e", script, workspace, letter])));
    const entries = dailyLog(workspace).trim().split("\n");
    expect(entries.map((entry) => entry === entry[0].repeat(2e6))).toEqual(Array(12).fill(true));
  });

  it.each([
    ["a file in the folder's place", () => file("notes", "")],
    ["an object that throws", () => ({ append: () => Promise.reject(new Error("quota")) })],
  ])("with %s fails an archive whole, but only the copy of a summary", async (_, workspaceOf) => {
    const { thread, events } = await threadWith(turns(12), {
      workspace: workspaceOf(),
      summarizer: recording().summarizer,
    });
    const before = await thread.context();
    expect(await failure(thread.compact({ strategy: "archive" }))).toMatchObject({
      code: "archive_failed",
      message: expect.stringContaining("daily/"),
    });
    expect(await thread.context()).toEqual(before);
    expect(await thread.compact()).toMatchObject({ summary: "- Summary 1.", summaryWritten: false });
    expect(digestIn((await thread.context()).request)).toContain("- Summary 1.");
    expect(events.map(({ type, error }) => error?.code ?? type)).toEqual([
      "archive_failed",
      "compaction",
      "summary",
      "archive_failed",
    ]);
  });
});

describe("secrets", () => {
  // Put together here, so that no scanner takes this file for a leak.
  const BODY = "Zq7x".repeat(10);
  const dashes = (words) => `-----${words} RSA PRIVATE KEY-----`;
  const SECRETS = [
    ...[
      "sk-",
      "sk-proj-",
      "sk-ant-api03-",
      "AIza",
      "ghp_",
      "github_pat_",
      "glpat-",
      "xoxb-",
      "sk_live_",
      "hf_",
      "npm_",
      "gsk_",
    ].map((start) => `use ${start}${BODY} now`),
    `eyJ${BODY}.eyJ${BODY}.${BODY}`,
    `${dashes("BEGIN")}\nProc-Type: 4,ENCRYPTED\n\n${BODY}\nZq7x==\n${dashes("END")}`,
    `${dashes("BEGIN")}\n${BODY}\n${BODY}`,
    "postgres://app:Zq7x@Zq7x@db.example.com/shop",
    "redis://:Zq7x@cache",
    "https://example.com/a?token=Zq7xZq7xZq7x&page=2",
    `Authorization: Bearer ${BODY}`,
    "Authorization: Basic Zq7xZq7xZq7x==",
    "DB_PASSWORD=Zq7x",
    "SMTP_PASS: Zq7x",
    `AWS_SECRET_ACCESS_KEY = ${BODY}`,
    'password: "Zq7x and Zq7x"',
    '{"apiKey": "Zq7x", "user": "me"}',
    "client_secret := 'Zq7x'",
    "mysql --password Zq7x",
    "my password is Zq7x!",
    `1\t${dashes("BEGIN")}\n2\tProc-Type: 4,ENCRYPTED\n3\t${BODY}\n4\t${BODY}`,
    ...[
      "**Password:** X",
      "**Password**: X",
      "password: `X`",
      "The password is `X`",
      "API key: X",
      "my api key is X",
      'password: str = "X"',
      'const apiKey: string = "X"',
      'os.environ["DB_PASSWORD"] = "X"',
      "SECRET_KEY = b'X'",
      "define('DB_PASSWORD', 'X')",
      "DB_PASSWORD_PROD=X",
      "API_KEY_2=X",
      "MISTRAL_KEY=X",
      "ENV DB_PASSWORD X",
      "- name: DB_PASSWORD\n  value: X",
      "DB_PASSWORD=a&X",
      "DB_PASSWORD=abc;X",
      "DB_PASSWORD=Summer(X",
      "DB_PASSWORD=$X",
      "postgres://u:ab/X@db",
      "https://X@git.example",
      "curl -s -u admin:X",
      "mysql -u root -pX",
      "WITH PASSWORD 'X'",
      "IDENTIFIED BY 'X'",
      "<password>X</password>",
      "Cookie: session=X",
      "password: |\r\n  X",
      'const apiKey =\n\t"X";',
      '<add key="DbPassword" value="X"/>',
      "master_key: X",
      '"Ocp-Apim-Subscription-Key": "X"',
      "client-key-data: X",
      "https://files.example/a?sv=1&sig=X%2FZq7x",
    ].map((form) => form.replace("X", "Zq7x".repeat(4))),
  ];

  it.each(SECRETS)("are found in %s, as text and inside JSON", (secret) => {
    expect(redact(secret)).not.toContain("Zq7x");
    expect(redact(JSON.stringify({ content: `line\n${secret}\nafter` }))).toSatisfy(
      (text) => !text.includes("Zq7x") && text.includes("after"),
    );
  });

  it.each([
    "The password is wrong, so reset the token.",
    "max_tokens: 4096, token: 3",
    "if not password:\n    raise Missing",
    'PRIMARY_KEY = "id"; MAX_TOKENS=100000000; docker run -u 1000:1000',
    "--- PASS: TestFormatBytes (0.00s) in PWD=/srv/app, with Auth{Token: raw.BearerToken}",
    "interface Login { password: string; apiKey: string }",
    "const apiKey = process.env.API_KEY; token = getToken(user); PASSWORD=$DB_PASSWORD",
    "if (password === other) return task-runner-with-a-very-long-name;",
    "https://example.com:8080/users/@me and me@example.com",
    "commit 3f2a9c1d5e7b8a6f4c2d1e0f9a8b7c6d5e4f3a2b, a Bearer certificate",
  ])("are not seen in %s", (text) => {
    expect(redact(text)).toBe(text);
  });

  it("reach neither the summarizer, the summary, an event nor the daily log, but stay in the thread", async () => {
    const workspace = folder();
    const said = SECRETS.join("\n");
    const { summarizer, requests } = recording(() => ({ text: `- The key is sk-${BODY}.` }));
    const messages = [...chat([{ user: said }, call("write", { content: said }, said)]), reply(said), ...turns(6)];
    const { thread, events } = await threadWith(messages, { workspace, summarizer });
    const leaky = () => Promise.reject(new Error(`Incorrect key sk-${BODY}`));
    const { message } = await failure(thread.compact({ summarizer: leaky }));
    const result = await thread.compact({ focus: `sk-${BODY}` });
    await thread.compact({ strategy: "archive", keepRecent: 1 });
    expect(
      textIn([
        requests,
        result,
        message,
        JSON.stringify(events),
        dailyLog(workspace),
        await thread.messages({ isSummary: true }),
      ]),
    ).not.toContain("Zq7x");
    expect((await thread.messages({ limit: 1 }))[0].message).toEqual(user(said));
  });
});
