import { describe, expect, it } from "vitest";
import { countTokens, fit } from "../../src/index.ts";
import { file, jsonLines, node, threadfold } from "../support/command.js";
import { call, speak } from "../support/speak.js";
import { chatter, png } from "../support/texts.js";

const body = speak("openai-chat", [...chatter(30), { user: "Go on." }], "Be brief.");
const text = JSON.stringify(body);

describe("threadfold fit", () => {
  it("prints the library's request on stdout and the report on stderr", async () => {
    const { code, stdout, stderr } = await threadfold(["fit", file("chat.json", text), "--budget", "1.5k"]);
    expect(code).toBe(0);
    expect(JSON.parse(stdout)).toEqual((await fit(body, { budget: 1500 })).request);
    expect(stderr).toMatch(/tokens, in \d+ compactions \(budget 1,500.*\n {2}fold {2}#2-\d+/);
  });

  it.each([
    ["fit", ["--model", "gpt-4o"], "budget 96,000, from the model's window of 128,000;"],
    ["inspect", ["--model", "gpt-6.2-sol"], "of 922,000 (0%), assuming gpt-6.1-sol's window of 1,050,000;"],
    ["replay", ["--window", "8k"], "6,000 tokens, from the given window of 8,000"],
  ])("says where the budget of %s came from", async (command, flags, words) => {
    const { stdout, stderr } = await threadfold([command, file("chat.json", text), ...flags]);
    expect(stdout + stderr).toContain(words);
  });

  it("reads stdin, converts, takes a policy, and gives scripts one JSON value", async () => {
    const { stdout, stderr } = await threadfold(
      ["fit", "-", "--budget", "2000", "--to", "gemini", "--policy", '{"pinned":[3]}', "--json"],
      text,
    );
    expect(JSON.parse(stdout)).toEqual(await fit(body, { budget: 2000, to: "gemini", policy: { pinned: [3] } }));
    expect(stderr).toBe("");
  });

  it("keeps a 19-digit number as it was written", async () => {
    const given = JSON.stringify({
      seed: "BIG",
      ...speak("anthropic", [{ user: "Go." }, call("find", { id: "BIG" }, "ok")]),
    });
    const exact = given.replaceAll('"BIG"', "1234567890123456789");
    expect(
      (await threadfold(["fit", "-", "--budget", "1k"], exact)).stdout.match(/: 1234567890123456789\b/g),
    ).toHaveLength(2);
    const converted = await threadfold(["fit", "-", "--budget", "1k", "--to", "openai-chat"], exact);
    expect(converted.stdout).toContain('{\\"id\\":1234567890123456789}');
  });

  it("lets no control character from the file reach the terminal", async () => {
    const given = { model: "evil\u001b[2J", messages: [{ role: "user", content: "a\u009bb" }] };
    const { stdout, stderr } = await threadfold(["fit", "-", "--budget", "1k"], JSON.stringify(given));
    expect(stdout + stderr).not.toMatch(/[^\P{Cc}\n]/u);
    expect(JSON.parse(stdout)).toEqual(given);
  });

  it("loses only the damaged line of a Claude Code log, and warns of it", async () => {
    const user = (uuid, parentUuid, content) => ({
      uuid,
      parentUuid,
      type: "user",
      message: { role: "user", content },
    });
    const damaged = `${jsonLines([user("1", null, "Start.")])}{"uuid":"2","par\n${jsonLines([user("3", "2", "Again.")])}`;
    const path = file("session.jsonl", damaged);
    const { code, stdout, stderr } = await threadfold(["fit", path, "--budget", "1k"]);
    expect(JSON.parse(stdout).messages.map(({ content }) => content)).toEqual(["Start.", "Again."]);
    expect(stderr).toContain(`${path}: warning: line 2 is damaged`);
    expect(code).toBe(0);
  });
});

describe("threadfold count", () => {
  it("prints the breakdown", async () => {
    expect(JSON.parse((await threadfold(["count", "-", "--model", "gpt-5", "--json"], text)).stdout)).toEqual(
      await countTokens(body, { model: "gpt-5" }),
    );
    expect((await threadfold(["count", "-"], text)).stdout).toMatch(/^User +[\d,]+ +4\d%$/m);
  });
});

describe("threadfold check", () => {
  it("lists each broken rule with its place, and exits 1", async () => {
    const broken = speak("openai-chat", [
      { user: "Go." },
      call("pay", {}, undefined),
      { user: "Well?" },
      { orphan: "gone" },
    ]);
    const { code, stdout } = await threadfold(["check", "-"], JSON.stringify(broken));
    expect(stdout).toBe("messages[1]  #2  a call has no result\nmessages[3]  #4  a result has no call\n");
    expect(code).toBe(1);
  });

  it("lists the limits on images too", async () => {
    const image = (height) => ({
      type: "image",
      source: { type: "base64", media_type: "image/png", data: png(9, height) },
    });
    const given = speak("anthropic", [{ user: [image(9000), ...Array(101).fill(image(9))] }]);
    const { code, stdout } = await threadfold(["check", "-"], JSON.stringify(given));
    expect(stdout).toMatch(
      /^messages +the provider takes at most 100 images\nmessages\[0\] +#1\.1 +.*over 8000 pixels\n$/,
    );
    expect(code).toBe(1);
  });

  it("exits 0 for a sound request", async () => {
    expect(await threadfold(["check", "-", "--json"], text)).toMatchObject({
      code: 0,
      stdout: '{\n  "violations": []\n}\n',
    });
  });
});

describe("threadfold replay", () => {
  it("charges each call what fit would have sent", async () => {
    const { calls, totals } = JSON.parse(
      (await threadfold(["replay", "-", "--budget", "2k", "--prices", "2,0.2", "--json"], text)).stdout,
    );
    expect(calls).toHaveLength(30);
    for (const { seq, threadfold: ours, nothingCut } of calls) {
      const { report } = await fit({ messages: body.messages.slice(0, seq - 1) }, { budget: 2000 });
      expect([ours.tokens, nothingCut.tokens]).toEqual([report.tokensAfter, report.tokensBefore]);
      expect(ours.price * 1e6).toBeCloseTo((ours.tokens - ours.cachedTokens) * 2 + ours.cachedTokens * 0.2);
    }
    expect(totals.slidingWindow.largestRequest).toBeLessThanOrEqual(2000);
    expect(totals.threadfold.cacheBreaks).toBeLessThan(totals.slidingWindow.cacheBreaks / 3);
    expect(totals.nothingCut.cacheBreaks).toBe(0);
  });

  it("shows the three side by side, at the model's prices", async () => {
    const { stdout } = await threadfold(["replay", "-", "--budget", "2k", "--model", "claude-haiku-4-5"], text);
    expect(stdout).toMatch(
      /threadfold +Sliding window +Nothing cut\n[\s\S]*Cache hits( +\d+%){3}[\s\S]*( +\$[\d.]+){3}[\s\S]*claude-haiku-4-5/,
    );
  });
});

describe("failures", () => {
  it.each([
    ["an unknown role", '[{"role":"robot"}]', /messages\[0\]\.role is "robot"/],
    [
      "a prompt over the budget",
      JSON.stringify([{ role: "system", content: "word ".repeat(200) }]),
      /Raise the budget/,
    ],
    ["a binary file", Buffer.from("89504e470d0a1a0a0000ff", "hex"), /It is binary/],
  ])("%s is one line that names the file, and exit 1", async (_, content, message) => {
    const path = file("bad.json", content);
    const { code, stdout, stderr } = await threadfold(["fit", path, "--budget", "100"]);
    expect({ code, stdout, lines: stderr.trimEnd().split("\n").length }).toEqual({ code: 1, stdout: "", lines: 1 });
    expect(stderr).toContain(`threadfold: ${path}: `);
    expect(stderr).toMatch(message);
  });

  it("a missing file or a folder is named with the cause", async () => {
    expect(await threadfold(["count", "nowhere.json"])).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/nowhere\.json: .*no such file/),
    });
    expect(await threadfold(["count", "src"])).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/src: It is a folder/),
    });
  });

  it.each([[["fit"]], [["fit", "-", "--budget", "-5"]], [["fit", "-", "--buget", "5"]], [["fit", "-"]], [["shrink"]]])(
    "%j is wrong usage: exit 2",
    async (args) => {
      expect(await threadfold(args, text)).toMatchObject({
        code: 2,
        stdout: "",
        stderr: expect.stringMatching(/^threadfold: /),
      });
    },
  );
});

describe("the package", () => {
  it("npm start shows a before and after", async () => {
    expect((await node(["examples/before-and-after.js"])).stdout).toMatch(
      /^Before: [\s\S]*After: [\s\S]*<folded_history>[\s\S]*SHOP-482/,
    );
  });

  it("hands each SDK's request type back to that SDK with no cast", async () => {
    expect(await node(["node_modules/typescript/bin/tsc", "-p", "test/types"])).toMatchObject({ code: 0, stdout: "" });
  });
});
