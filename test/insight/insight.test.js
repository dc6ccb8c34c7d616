import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { countTokens } from "../../src/index.ts";
import { cleanUp, findDuplicates, forecast, inspect, overview, predictImpact } from "../../src/insight/index.ts";
import { accepted } from "../support/provider.js";
import { budget, check, damaged } from "../support/scripts.js";
import { call, FORMATS, historyOf, speak } from "../support/speak.js";
import { threadWith, turns } from "../support/summaries.js";
import { lines, png, prose, textIn } from "../support/texts.js";
import { bodyOf, chat, newThread, reply, user, watchedThread } from "../support/threads.js";

const total = (counts) => Object.values(counts).reduce((a, b) => a + b);
const log = (name, more = "") => lines(40, (at) => `${name}: case ${at} passed`) + more;
const run = (command, output) => call("run", { command }, output);
const read = (path, output) => call("read", { path }, output);
const daysAgo = (days) => Date.now() - days * 86_400_000;
const sizeOf = async (messages) => (await countTokens(messages)).total - (await countTokens([])).total;

describe("inspect", () => {
  it.each(FORMATS)("accounts for every token and message of a request in %s, and writes nothing", (format) =>
    check(
      fc.asyncProperty(damaged, budget, async (steps, budget) => {
        const request = speak(format, steps, "Be brief.");
        const { thread, seen } = await watchedThread({ budget, format, body: bodyOf(request) });
        await thread.append(historyOf(request));
        await thread.idle();
        const writes = seen.writes.length;
        const { tokens, messages, compactions, toolOutputs } = await inspect(thread);
        await Promise.all([overview, forecast, findDuplicates, cleanUp].map((look) => look(thread)));
        await predictImpact(thread, budget);
        expect(seen.writes).toHaveLength(writes);

        const { report } = await thread.context();
        expect([tokens.total, total(tokens.byRole), total(tokens.byKind)]).toEqual(Array(3).fill(report.tokensAfter));
        expect(Math.min(...Object.values(tokens.byKind))).toBeGreaterThanOrEqual(0);
        expect(toolOutputs.prunable + toolOutputs.protected).toBe(toolOutputs.total);
        expect(messages.map(({ seq }) => seq)).toEqual(historyOf(request).map((_, at) => at + 1));
        expect(messages.filter(({ state, reason }) => (state === "whole") === (reason !== undefined))).toEqual([]);
        expect(compactions).toHaveLength(report.compactions);
        expect((await inspect(thread)).compactions).toEqual(
          compactions.map((one) => ({ ...one, at: expect.any(Date) })),
        );
      }),
      8,
    ),
  );

  it("says what became of each message, and in which compaction", async () => {
    const { thread } = await threadWith([{ role: "system", content: "Be brief." }, ...turns(8)], {}, { budget: 3000 });
    await thread.compact({ strategy: "truncate", keepRecent: 1 });
    await thread.append(chat([run("make", log("make")), run("make", log("make")), run("make", "Done.")]));
    await thread.compact({ strategy: "prune" });
    await thread.update({ policy: { maxToolOutputTokens: 400 } });
    await thread.append([...chat([read("a.txt", prose(900))]), reply(null), user("Well?")]);
    const { messages, compactions, digest } = await inspect(thread);
    expect([1, 2, 16, 19, 25, 26].map((seq) => messages[seq - 1])).toMatchObject([
      { role: "system", state: "whole" },
      { role: "user", state: "folded", tokens: 0, reason: "compact was asked to truncate" },
      { role: "user", state: "whole" },
      { role: "tool", state: "pruned", reason: "duplicate of #21" },
      { role: "tool", state: "clipped", reason: "over maxToolOutputTokens (text)" },
      { role: "assistant", state: "pruned", tokens: 0, reason: expect.stringContaining("empty") },
    ]);
    expect(compactions).toMatchObject([
      { number: 1, cause: "truncate", seq: 17, cuts: [{ kind: "fold", handle: "#2-15" }] },
      { number: 2, cause: "prune", cuts: [{ kind: "prune", handle: "#19" }] },
    ]);
    expect(digest).toContain("Question 1.");
  });

  it("sorts tokens by kind and by tool, and tells the protected outputs from the rest", async () => {
    const tools = [{ type: "function", function: { name: "run", parameters: {} } }];
    const thread = await newThread({ budget: 9000, body: { tools }, policy: { protectedTools: ["read"] } });
    const image = { type: "image_url", image_url: { url: `data:image/png;base64,${png(512, 512)}` } };
    await thread.append([user([image]), ...chat([run("a", log("a")), read("b", prose(99)), run("c", log("c"))])]);
    const { tokens, toolOutputs, messages } = await inspect(thread);
    const counted = await countTokens((await thread.context()).request);
    expect(tokens.byKind).toMatchObject({
      toolDefinitions: counted.tools,
      media: messages[0].tokens,
      results: counted.toolResults,
    });
    const [a, b, c] = [3, 5, 7].map((seq) => messages[seq - 1].tokens);
    expect(toolOutputs).toEqual({
      total: a + b + c,
      byTool: [
        { tool: "run", outputs: 2, tokens: a + c },
        { tool: "read", outputs: 1, tokens: b },
      ],
      prunable: a,
      protected: b + c,
      prunablePercent: Math.round((1000 * a) / (a + b + c)) / 10,
    });
  });

  it("sees an empty thread, and one with no budget, and refuses what is no thread", async () => {
    const thread = await newThread();
    expect(await inspect(thread)).toMatchObject({ tokens: { total: 0 }, messages: [], compactions: [] });
    expect(await overview(thread)).toMatchObject({ messageCount: 0, tokens: 0, recent: [], keyMessages: [] });
    await thread.append(turns(2));
    expect(await inspect(thread)).toMatchObject({
      budget: undefined,
      tokens: { total: (await countTokens(turns(2))).total },
    });
    for (const needsBudget of [forecast(thread), predictImpact(thread, 1), cleanUp(thread, { execute: true })])
      await expect(needsBudget).rejects.toMatchObject({
        code: "invalid_config",
        message: expect.stringMatching(/Give a budget/),
      });
    await expect(inspect(thread.id)).rejects.toMatchObject({ code: "invalid_input" });
  });
});

describe("overview", () => {
  it("stays small, with the first request, what is pinned, the errors and the summaries", async () => {
    const summarizer = async () => ({ text: "- They talked." });
    const { thread } = await threadWith(
      chat([{ user: "Fix the build." }, run("make", "ok\nerror: no rule\nExit code: 2")]),
    );
    await thread.append(reply("Never push to main."), { pinned: true });
    await thread.append(turns(40));
    await thread.compact({ summarizer });
    const seen = await overview(thread, { recentLimit: 3 });
    expect(seen).toMatchObject({
      messageCount: 84,
      states: { whole: 11, folded: 73 },
      tokens: (await thread.context()).report.tokensAfter,
      compactions: 1,
      summaries: [{ handle: "#1-74", excerpt: "- They talked." }],
      recent: [{ seq: 82 }, { seq: 83, role: "user" }, { seq: 84, state: "whole" }],
      keyMessages: [{ seq: 1, state: "folded", excerpt: "Fix the build." }, { seq: 4 }, { seq: 83 }],
      errors: [{ seq: 3, excerpt: "error: no rule" }],
    });
    expect(seen.tokensUncut).toBeGreaterThan(3 * seen.tokens);
    expect(JSON.stringify(seen).length).toBeLessThan(2000);
    expect((await overview(thread)).recent).toHaveLength(5);
    expect(await overview(thread, { recentLimit: 0 })).toMatchObject({ recent: [], summaries: [], errors: [] });
  });
});

describe("predictImpact", () => {
  it("is right to the token about whether a compaction comes", async () => {
    const next = user(prose(200));
    const fits = (await countTokens([...turns(9), next])).total;
    for (const budget of [fits, fits - 1]) {
      const { thread } = await threadWith(turns(9), {}, { budget });
      const impact = await predictImpact(thread, await sizeOf([next]));
      await thread.append(next);
      expect(impact).toMatchObject({ willCompact: budget < fits, tokensBefore: fits });
      expect((await thread.context()).report.compactions).toBe(Number(impact.willCompact));
    }
  });

  it.each([600, 1500, 50_000])("names what then goes when %i words come", async (words) => {
    const { thread } = await threadWith(turns(25), {}, { budget: 3600 });
    const next = user(prose(words, 7));
    const { cuts, tokensAfter } = await predictImpact(thread, await sizeOf([next]));
    await thread.append(next);
    const { report } = await thread.context();
    expect(cuts).toMatchObject(report.changes.map(({ kind, handle }) => ({ kind, handle })));
    expect(Math.abs(tokensAfter / report.tokensAfter - 1)).toBeLessThan(0.1);
  });

  it("knows that the policy will clip an output as it arrives", async () => {
    const { thread } = await threadWith(
      chat([{ user: "Go." }, run("make")]),
      {},
      { budget: 5000, policy: { maxToolOutputTokens: 500 } },
    );
    expect(await predictImpact(thread, 6600)).toMatchObject({
      willCompact: false,
      tokensAfter: expect.closeTo(550, -2.5),
    });
  });

  it("goes by reported usage, tells of a compaction that is due already, and refuses a bad number", async () => {
    const { thread } = await threadWith(turns(10).slice(0, -1), {}, { budget: 3000 });
    expect((await predictImpact(thread, 800)).willCompact).toBe(false);
    await thread.append(reply("Yes."), { usage: { prompt_tokens: 2400, completion_tokens: 2 } });
    const { cuts, tokensBefore } = await predictImpact(thread, await sizeOf([user(prose(700))]));
    await thread.append(user(prose(700)));
    expect([(await forecast(thread)).tokens, (await predictImpact(thread, 0)).tokensBefore]).toEqual([
      tokensBefore,
      tokensBefore,
    ]);
    // How far a fold reaches depends on the words to come, so only the prediction with none to come is exact.
    const due = (await predictImpact(thread, 0)).cuts;
    expect(due).toMatchObject((await thread.context()).report.changes.map(({ handle }) => ({ handle })));
    expect(cuts).toMatchObject([{ kind: "fold", handle: expect.stringMatching(/^#1-1\d$/) }]);
    expect([tokensBefore > 3000, cuts.length]).toEqual([true, 1]);
    await thread.append(turns(25));
    expect(await predictImpact(thread, 0)).toMatchObject({
      willCompact: true,
      cuts: expect.arrayContaining([expect.objectContaining({ kind: "fold" })]),
    });
    for (const bad of [-1, 1.5, "9", Number.NaN])
      await expect(predictImpact(thread, bad)).rejects.toMatchObject({ code: "invalid_input" });
  });
});

describe("forecast", () => {
  const turn = (words) => [user("word ".repeat(words).trim()), reply("Yes.")];

  it("counts down to the turn at which the compaction comes, also after one", async () => {
    const { thread, elsewhere } = await threadWith(turn(100), {}, { budget: 2000 });
    const size = await sizeOf(turn(100));
    for (const compactions of [1, 2]) {
      const { turnsLeft, growthPerTurn, tokens, projectedTokens } = await forecast(await elsewhere());
      expect([growthPerTurn, projectedTokens]).toEqual([size, tokens + 3 * size]);
      for (let left = turnsLeft; left >= 0; left--) {
        expect(await forecast(thread)).toMatchObject({ turnsLeft: left, willOverflow: left < 3 });
        await thread.append(turn(100));
      }
      expect(await forecast(thread)).toMatchObject({ turnsLeft: 0, willOverflow: true, needsCompaction: true });
      expect((await forecast(thread)).tokens).toBeGreaterThan(2000);
      expect((await thread.context()).report.compactions).toBe(compactions);
    }
  });

  it("adds half of an upward trend over the last ten turns, and nothing for a downward one", async () => {
    const framing = (await sizeOf(turn(100))) - 100;
    const growthOf = async (sizes) =>
      (await forecast((await threadWith(sizes.flatMap(turn))).thread)).growthPerTurn - framing;
    const [small, large] = [Array(5).fill(100), Array(5).fill(300)];
    expect(await growthOf([5000, ...small, ...large])).toBe(200 + 100);
    expect(await growthOf([5000, ...large, ...small])).toBe(200);
  });

  it("counts each of an agent's steps as a turn", async () => {
    const step = () => chat([run("make", log("make"))]);
    const { thread } = await threadWith([user("Go."), ...Array.from({ length: 12 }, step).flat()]);
    expect((await forecast(thread)).growthPerTurn).toBe(await sizeOf(step()));
  });

  it("counts cache reads and writes as context", async () => {
    const thread = await newThread({ budget: 20_000, format: "anthropic" });
    for (let at = 1; at <= 6; at++) {
      const usage = {
        input_tokens: 10,
        cache_read_input_tokens: 2000 * at,
        cache_creation_input_tokens: 990,
        output_tokens: 2,
      };
      await thread.append(turn(5), { usage });
    }
    const { tokens, ...rest } = await forecast(thread);
    expect(tokens).toBeCloseTo(13_000, -2);
    expect(rest).toMatchObject({ growthPerTurn: 2000, turnsLeft: 3, willOverflow: false, needsCompaction: true });
  });

  it("follows its lookahead and margin, and is quiet about an empty thread", async () => {
    const { thread } = await threadWith(turns(10), {}, { budget: 4000 });
    expect(await forecast(thread)).toMatchObject({ willOverflow: false, needsCompaction: false });
    expect(await forecast(thread, { lookahead: 30 })).toMatchObject({ willOverflow: true, needsCompaction: true });
    expect(await forecast(thread, { safetyMargin: 0.7 })).toMatchObject({ willOverflow: false, needsCompaction: true });
    await expect(forecast(thread, { safetyMargin: 500 })).rejects.toThrow(/share of the room/);
    expect(await forecast(await newThread({ budget: 99 }))).toMatchObject({
      tokens: 0,
      turnsLeft: Infinity,
      needsCompaction: false,
    });
  });
});

describe("findDuplicates", () => {
  it("groups exact and near copies, with just the tokens that pruning then frees", async () => {
    const steps = [
      run("a", log("a")),
      run("b", log("b", " in 12 ms")),
      run("a", log("a")),
      run("b", log("b", " in 15 ms")),
    ];
    const { thread } = await threadWith(chat([{ user: "Go." }, ...steps, run("a", log("a")), run("c", log("c"))]));
    const { groups, tokensFreed } = await findDuplicates(thread);
    expect(groups).toMatchObject([
      { kind: "exact", tool: "run", kept: "#11", duplicates: ["#3", "#7"] },
      { kind: "near", kept: "#9", duplicates: ["#5"] },
    ]);
    expect((await thread.compact({ strategy: "prune" })).duplicates).toEqual({ outputs: 3, tokens: tokensFreed });
    expect(await findDuplicates(thread)).toEqual({ groups: [], tokensFreed: 0 });
  });

  it("frees nothing of a protected copy", async () => {
    const history = chat([{ user: "Go." }, run("a", log("a")), run("a", log("a"))]);
    const { thread } = await threadWith(history, {}, { policy: { pinned: [3] } });
    expect(await findDuplicates(thread)).toMatchObject({ groups: [{ duplicates: ["#3"] }], tokensFreed: 0 });
  });
});

describe("cleanUp", () => {
  async function cluttered(options) {
    const watched = await threadWith([], {}, options);
    const failing = run("make", `${log("make")}\nerror: no rule for target\nExit code: 2`);
    await watched.thread.append([...turns(6), ...chat([failing, run("ls", log("old"))])], { at: daysAgo(2) });
    const today = [read("a.ts", prose(200, 1)), run("t", log("t")), run("t", log("t")), read("a.ts", prose(200, 2))];
    await watched.thread.append(chat([{ user: "Carry on." }, ...today]));
    return watched;
  }

  it("lists what it would cut, and with execute cuts just that and loses nothing", async () => {
    const { thread, seen, events, elsewhere } = await cluttered();
    const before = await thread.context();
    const writes = seen.writes.length;
    const planned = await cleanUp(thread);
    expect(seen.writes).toHaveLength(writes);
    expect(planned).toMatchObject({
      staleMessages: [...Array.from({ length: 12 }, (_, at) => `#${at + 1}`), "#15"],
      staleOutputs: ["#16", "#19"],
      duplicates: ["#21"],
      operations: [
        { kind: "fold", handle: "#1-12" },
        { kind: "fold", handle: "#15-16" },
        { kind: "prune", handle: "#19", reason: "superseded by the same read at #25" },
        { kind: "prune", handle: "#21", reason: "duplicate of #23" },
      ],
      executed: false,
    });

    expect(await cleanUp(thread, { execute: true })).toEqual({ ...planned, executed: true });
    const { request, report } = await (await elsewhere()).context();
    expect(before.report.tokensAfter - report.tokensAfter).toBe(planned.tokensFreed);
    expect(await accepted("openai-chat", request)).toBe(true);
    expect(textIn(request)).toContain("error: no rule for target");
    expect([(await thread.recall("#16")).text, (await thread.recall("#21")).text]).toEqual([log("old"), log("t")]);
    expect(events).toMatchObject([{ type: "compaction", cause: "cleanup" }]);
    expect(report.compactions).toBe(1);

    const again = seen.writes.length;
    expect(await cleanUp(thread, { execute: true })).toMatchObject({ tokensFreed: 0, operations: [], executed: false });
    expect(seen.writes).toHaveLength(again);
  });

  it("follows maxAgeHours, keepErrors and what is pinned", async () => {
    const { thread } = await cluttered({ policy: { pinned: [3] } });
    expect(await cleanUp(thread, { maxAgeHours: 72 })).toMatchObject({ staleMessages: [], staleOutputs: ["#19"] });
    const { operations } = await cleanUp(thread, { keepErrors: false });
    expect(operations.filter(({ kind }) => kind === "fold").map(({ handle }) => handle)).toEqual(["#1-2", "#4-16"]);
    await cleanUp(thread, { maxAgeHours: 0, keepErrors: false, execute: true });
    const whole = (await inspect(thread)).messages.filter(({ state }) => state === "whole");
    expect(whole.map(({ seq }) => seq)).toEqual([3, 17, 24, 25]);
    await expect(cleanUp(thread, { maxAgeHours: -1 })).rejects.toThrow(/maxAgeHours must be a number of hours/);
  });

  it("never leaves a request larger than it would have been", async () => {
    const tiny = (await threadWith([])).thread;
    await tiny.append([user("Hi"), reply("Hello"), user("Bye")], { at: daysAgo(2) });
    expect(await cleanUp(tiny, { execute: true })).toMatchObject({ staleMessages: ["#1", "#2"], executed: false });

    const { thread } = await cluttered({ budget: 2400 });
    const { tokens } = await inspect(thread);
    const { tokensFreed } = await cleanUp(thread, { execute: true });
    expect((await thread.context()).report.tokensAfter).toBe(tokens.total - tokensFreed);
  });
});
