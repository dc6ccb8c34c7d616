import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, describe, expect, it, onTestFinished, vi } from "vitest";
import { fit } from "../../src/index.ts";
import { file, folder, jsonLines, node, threadfold } from "../support/command.js";
import { call, speak } from "../support/speak.js";
import { chatter } from "../support/texts.js";

const body = speak(
  "anthropic",
  [
    { user: "My booking is QX7731 \u001b[2J" },
    call("look", { id: 1 }, "\tError: no seat"),
    { say: "None." },
    ...chatter(20),
    { user: "Well?" },
  ],
  "Be brief.",
);
const text = JSON.stringify(body);
const json = async (args, stdin) => JSON.parse((await threadfold([...args, "--json"], stdin)).stdout);

beforeEach(() => {
  vi.stubEnv("THREADFOLD_STORE", `sqlite:${join(folder(), "new folder", "threads.db")}`);
  onTestFinished(() => vi.unstubAllEnvs());
});

describe("the commands on threads", () => {
  it("import, list, show, search, recall, export and delete one", async () => {
    const imported = await threadfold([
      "import",
      file("chat.json", `\ufeff${text}`),
      "--budget",
      "1.5k",
      "--project",
      "shop",
    ]);
    const id = imported.stdout.trim();
    const [listed, shown, errors, found, recalled, exported] = await Promise.all(
      [
        ["threads"],
        ["show", id],
        ["show", id, "--has-errors", "--last", "1"],
        ["search", id, "booking", "code"],
        ["recall", id, "1-3"],
        ["export", id],
      ].map((args) => threadfold(args)),
    );
    expect(listed.stdout).toMatch(new RegExp(`${id} +shop +45 .*chat.json`));
    expect(errors.stdout).toMatch(/^#3 .* tool +Error: no seat\n$/);
    expect(found.stdout).toMatch(/^#1 .*QX7731/);
    expect(recalled.stdout).toContain("\n\tError: no seat");
    expect(shown.stdout + found.stdout + recalled.stdout).not.toContain("\u001b");
    expect(JSON.stringify(JSON.parse(exported.stdout))).toBe(text);

    expect(await threadfold(["delete", id])).toMatchObject({ code: 0, stderr: "Deleted 1 thread.\n" });
    expect((await threadfold(["delete", "--project", "typo"])).stderr).toContain('The project "typo" had no threads');
    expect(await threadfold(["show", id])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("There is no thread"),
    });
  });

  it("print the context that fit would, and record nothing under other settings", async () => {
    await threadfold(["import", "-", "--id", "t", "--budget", "2000"], text);
    const small = await json(["context", "t", "--budget", "900", "--to", "gemini"]);
    expect(small.request).toEqual((await fit(body, { budget: 900, to: "gemini" })).request);
    expect((await json(["context", "t"])).request).toEqual((await fit(body, { budget: 2000 })).request);
  });

  const at = (second) => `2025-03-04T05:06:0${second}.000Z`;
  const said = (role, text, type = "text") => ({ role, content: [{ type, text }] });
  it.each([
    [
      "Claude Code",
      (role, n) => ({ type: role, uuid: `u${n}`, parentUuid: n ? `u${n - 1}` : null, message: said(role, "Hi") }),
    ],
    ["Codex", (role) => ({ type: "response_item", payload: { type: "message", ...said(role, "Hi", "input_text") } })],
    ["pi", (role) => ({ type: "message", message: said(role, "Hi") })],
  ])("keep the times of a %s log", async (_, record) => {
    const times = [at(1), undefined, at(3)];
    const log = ["user", "assistant", "user"].map((role, n) => ({ ...record(role, n), timestamp: times[n] }));
    await threadfold(["import", "-", "--id", "t"], jsonLines(log));
    expect((await json(["show", "t"])).messages.map(({ at }) => at)).toEqual([at(1), at(1), at(3)]);
  });

  it("keep the digits of a long number", async () => {
    await threadfold(["import", "-", "--id", "t"], text.replace('"id":1}', '"id":1234567890123456789}'));
    expect((await threadfold(["export", "t"])).stdout).toContain('"id": 1234567890123456789');
  });

  it("leave no thread behind when an import fails, and never overwrite one", async () => {
    expect(await threadfold(["import", "-"], text.replace('"assistant"', '"robot"'))).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("messages[1].role"),
    });
    await threadfold(["import", "-", "--id", "t"], text);
    expect(await threadfold(["import", "-", "--id", "t"], text.replace("QX7731", "AB1234"))).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("already a thread"),
    });
    expect((await json(["threads"])).threads).toMatchObject([{ id: "t", messageCount: 45 }]);
  });

  it("set, get, list and delete values", async () => {
    await Promise.all(
      [
        ["a", '{"n":1}'],
        ["b", "plain words"],
        ["c", "null"],
      ].map((pair) => threadfold(["values", "set", ...pair, "--project", "p"])),
    );
    expect((await threadfold(["values", "delete", "b", "--project", "p"])).code).toBe(0);
    expect(await json(["values", "--project", "p"])).toEqual([
      { key: "a", value: { n: 1 } },
      { key: "c", value: null },
    ]);
    expect(await json(["values", "get", "a", "--project", "p"])).toEqual({ n: 1 });
    expect((await threadfold(["values", "get", "a"])).code).toBe(1);
  });

  it("use SQLite in the user's data folder by default", async () => {
    const home = folder();
    for (const [name, value] of Object.entries({ THREADFOLD_STORE: undefined, XDG_DATA_HOME: home, HOME: home }))
      vi.stubEnv(name, value);
    await threadfold(["import", "-"], text);
    expect(
      ["", "Library/Application Support"].some((path) => existsSync(join(home, path, "threadfold/threads.db"))),
    ).toBe(true);
  });

  it("leave alone a file that is not a store", async () => {
    const path = file("notes.db", text);
    expect(await threadfold(["threads", "--store", `sqlite:${path}`])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("not a threadfold store"),
    });
    expect(readFileSync(path, "utf8")).toBe(text);
  });

  it.each([[["delete"]], [["threads", "--store", "chat.db"]], [["values", "set", "a", "{oops"]]])(
    "take %j for wrong usage",
    async (args) => {
      expect(await threadfold(args)).toMatchObject({
        code: 2,
        stdout: "",
        stderr: expect.stringMatching(/^threadfold: /),
      });
    },
  );
});

it("the example agent recovers from an overflow, resumes after a crash, and recalls what was folded", async () => {
  for (const name of ["MODEL", "MODEL_URL", "MODEL_KEY"]) vi.stubEnv(name, undefined);
  const args = ["examples/agent-loop.js", process.env.THREADFOLD_STORE];
  expect(await node([...args, "--crash"])).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/"page":9}\n$/),
  });
  expect(await node(args)).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^read_log {"page":9}[\s\S]*refused[\s\S]*recall_history[\s\S]*checkout-7f3a/),
  });
});

it("prints the request before a reply, and says that an imported one is a reconstruction", async () => {
  await threadfold(["import", file("chat.json", text), "--id", "trip", "--budget", "1500"]);
  const [past, user, both] = await Promise.all(
    [["#4"], ["1"], ["4", "--budget", "2k"]].map((args) => threadfold(["context", "trip", "--at", ...args])),
  );
  expect(JSON.parse(past.stdout).messages).toEqual(body.messages.slice(0, 3));
  expect(past.stderr).toContain("This is a reconstruction");
  expect([user.code, user.stderr]).toEqual([1, expect.stringContaining("#1 is a user message")]);
  expect(both.code).toBe(2);
});
