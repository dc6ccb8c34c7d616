import { describe, expect, it } from "vitest";
import { assessQuality, cleanUp, detectIssues, inspect, metricTrend, trackMetric } from "../../src/insight/index.ts";
import { call } from "../support/speak.js";
import { threadWith } from "../support/summaries.js";
import { lines } from "../support/texts.js";
import { chat, reply, user } from "../support/threads.js";

/** Text in which no three words repeat, for any `seed`. */
const varied = (seed, count = 30) => lines(count, (at) => `item${seed}x${at} weighs ${seed * 1000 + at} units`);
const talk = (count, from = 0) =>
  Array.from({ length: count }, (_, at) => [user(varied(from + at, 5)), reply(varied(from + at + 500, 5))]).flat();
const run = (command, output) => call("run", { command }, output);
const work = (...steps) => chat([{ user: "Fix the build." }, ...steps, { say: "Done." }]);
const times = (count, make) => Array.from({ length: count }, (_, at) => make(at));

async function examined(messages, options, appendOptions) {
  const { thread } = await threadWith([], {}, options);
  await thread.append(messages, appendOptions);
  const issues = await detectIssues(thread);
  return {
    thread,
    issues,
    ...(await assessQuality(thread)),
    of: (type) => issues.find((issue) => issue.type === type),
  };
}

describe("a healthy thread", () => {
  const small = [user("Hi"), reply("Hello! How can I help?"), user("Hi"), reply("Hello! How can I help?")];
  it.each([
    ["an empty one", []],
    ["a short chat, though it repeats itself and is old", small, {}, { at: 0 }],
    ["a long chat that has been folded", talk(60), { budget: 3000 }],
    ["an agent at work", work(...times(15, (at) => run(`job${at}`, varied(at))))],
  ])("is good, with no issue: %s", async (_, ...given) => {
    expect(await examined(...given)).toMatchObject({ health: "good", issues: [], recommendations: [] });
  });

  it("has the best value of each metric", async () => {
    const best = {
      informationDensity: 1,
      redundancyRatio: 0,
      staleness: 0,
      errorPreservationRate: 1,
      protectedRatio: 0,
    };
    expect(await examined(talk(10))).toMatchObject(best);
  });
});

describe("redundancy", () => {
  it("rises with duplicate outputs, and its fix mends it", async () => {
    const history = (copies) => work(...times(8, (at) => run(`job${at}`, varied(at < copies ? 0 : at))));
    const [none, some, most] = [await examined(history(1)), await examined(history(4)), await examined(history(8))];
    expect([none, some, most].map(({ health }) => health)).toEqual(["good", "degraded", "poor"]);
    expect(some.redundancyRatio).toBeCloseTo(3 / 8, 0.8);
    expect(some.issues).toEqual([
      {
        type: "high_redundancy",
        severity: "warning",
        description: expect.stringMatching(/^3\d% of the history/),
        affectedCount: 3,
        suggestedFix: expect.stringContaining("cleanUp"),
        details: { redundancyRatio: some.redundancyRatio, tokens: expect.any(Number), handles: ["#3", "#5", "#7"] },
      },
    ]);
    expect(some.recommendations).toEqual([some.issues[0].suggestedFix]);
    expect((await cleanUp(some.thread, { execute: true })).tokensFreed).toBe(some.issues[0].details.tokens);
    expect(await assessQuality(some.thread)).toMatchObject({ redundancyRatio: 0, health: "good" });
  });

  it("counts a text that is appended again and again, with another fix", async () => {
    const { of } = await examined(times(4, (at) => [user(varied(1)), reply(varied(at + 2))]).flat());
    expect(of("high_redundancy")).toMatchObject({ affectedCount: 3, suggestedFix: expect.stringContaining("tail") });
  });
});

describe("staleness", () => {
  it("rises with age, and its fix mends it", async () => {
    const hoursAgo = (hours) => examined(talk(15), {}, { at: Date.now() - hours * 3_600_000 });
    const [fresh, old] = [await hoursAgo(23), await hoursAgo(25)];
    expect([fresh.staleness, fresh.issues]).toEqual([0, []]);
    expect(old.staleness).toBeCloseTo(14 / 15, 1);
    expect(old.issues).toMatchObject([{ type: "staleness", severity: "warning", affectedCount: 28 }]);
    expect(old.issues[0].details.handles).toHaveLength(20);
    await cleanUp(old.thread, { execute: true });
    expect(await detectIssues(old.thread)).toEqual([]);
  });

  it("counts the reads of a file that has been read again", async () => {
    const { of } = await examined(work(...times(3, (at) => call("read", { path: "a.ts" }, varied(at)))));
    expect(of("staleness")).toMatchObject({ details: { handles: ["#3", "#5"] } });
  });
});

describe("information density", () => {
  it.each([
    ["English", "Waiting for the lock on the build folder"],
    ["Chinese", "正在等待构建目录的锁请稍后再试"],
  ])("falls with a log in %s that says one thing", async (_, line) => {
    const { informationDensity, issues } = await examined(
      work(
        run(
          "make",
          lines(200, () => line),
        ),
      ),
    );
    expect(informationDensity).toBeLessThan(0.1);
    expect(issues).toMatchObject([{ type: "low_density", severity: "warning", details: { handles: ["#3"] } }]);
  });
});

describe("error preservation", () => {
  const refusals = ["get_order", "read_mail", "list_flights"].map((name) =>
    call(name, { id: 1 }, `Error: ${name} is not allowed`),
  );
  const folded = (...steps) => examined([...work(...steps), ...talk(40)], { budget: 3000 });

  it("falls when open errors are folded without a trace", async () => {
    expect(await examined(work(...refusals))).toMatchObject({ errorPreservationRate: 1, issues: [] });
    expect(await folded(...refusals)).toMatchObject({
      errorPreservationRate: 0,
      issues: [
        { type: "lost_errors", severity: "warning", affectedCount: 3, details: { handles: ["#3", "#5", "#7"] } },
      ],
    });
  });

  it("counts a failure that the digest lists as preserved", async () => {
    const failed = run("npm test", "1 failed\nExit code: 1");
    expect(await folded(failed, refusals[0])).toMatchObject({ errorPreservationRate: 0.5, health: "good" });
  });

  it("does not miss an error that was mended, or a search that found nothing", async () => {
    const mended = [refusals[0], call("get_order", { id: 2 }, "Found."), run("grep x y", "Exit code: 1")];
    expect(await folded(...mended)).toMatchObject({ errorPreservationRate: 1, issues: [] });
  });
});

describe("protection", () => {
  it("is noted when most of the history is pinned, and an error when that fills the budget", async () => {
    const pinned = (budget) => examined(talk(10), { budget }, { pinned: true });
    const levels = [await pinned(20_000), await pinned(1500), await pinned(1200)];
    expect(levels.map(({ of }) => of("over_protection").severity)).toEqual(["info", "warning", "error"]);
    expect(levels[0]).toMatchObject({ protectedRatio: 1, health: "good" });
  });

  it("is told, and not thrown, when no request fits", async () => {
    const { thread, of } = await examined(talk(10), { budget: 500 }, { pinned: true });
    expect(of("over_protection")).toMatchObject({
      severity: "error",
      suggestedFix: expect.stringContaining("pin less"),
    });
    expect(await inspect(thread)).toMatchObject({ budget: 500, compactions: [] });
  });

  it("is quiet about two protected turns", async () => {
    const { protectedRatio, issues } = await examined(talk(10), { policy: { protectTurns: 2 } });
    expect([protectedRatio, issues]).toEqual([expect.closeTo(0.2, 1), []]);
  });

  it("warns of a prompt that takes most of the budget", async () => {
    const { issues } = await examined([{ role: "system", content: varied(1, 150) }, user("Hi")], { budget: 2200 });
    expect(issues).toMatchObject([{ severity: "warning", suggestedFix: expect.stringContaining("system prompt") }]);
  });
});

describe("a loop of calls", () => {
  const loopOf = async (...steps) => (await examined(work(...steps))).of("call_loop");
  const test = () => run("npm test", "1 failed\nExit code: 1");

  it("is a warning at three with one outcome, and an error at five, even with other calls between", async () => {
    expect(await loopOf(test(), test())).toBeUndefined();
    expect(await loopOf(...times(3, test))).toMatchObject({
      severity: "warning",
      affectedCount: 3,
      details: { tool: "run" },
    });
    expect(await loopOf(...times(5, (at) => [test(), run(`ls ${at}`, "a")]).flat())).toMatchObject({
      severity: "error",
    });
  });

  it("is not testing after each new edit, but is making one edit over and over", async () => {
    const edit = (text) => call("edit", { path: "a.ts", old_string: "x", new_string: text }, "Done.");
    expect(await loopOf(...times(5, (at) => [edit(`y${at}`), test()]).flat())).toBeUndefined();
    expect(await loopOf(...times(3, () => [edit("y"), test()]).flat())).toMatchObject({ severity: "warning" });
  });

  it("is not a user asking again, or a new failure after each new command, but is failing alike turn after turn", async () => {
    const asked = (step) => times(5, () => [{ user: "And now?" }, step(), { say: "So it is." }]).flat();
    expect(await loopOf(...asked(() => call("balance", {}, "40 EUR")))).toBeUndefined();
    expect(await loopOf(...times(3, (at) => [run(`npm install p${at}`, "ok"), test()]).flat())).toBeUndefined();
    expect(await loopOf(...["a", "b", "c"].map((name) => run("npm test", `Error: no ${name}`)))).toBeUndefined();
    expect(await loopOf(...asked(test))).toMatchObject({ severity: "error" });
    expect(await loopOf(...asked(test), { user: "Never mind." })).toBeUndefined();
  });

  it("is only noted while its results change, and is forgotten once the work has moved on", async () => {
    expect(await loopOf(...times(6, (at) => run("status", `${at}0% done`)))).toMatchObject({ severity: "info" });
    expect(await loopOf(...times(5, test), ...times(12, (at) => run(`job${at}`, "ok")))).toBeUndefined();
  });
});

it("is poor with three warnings", async () => {
  const history = work(
    ...times(3, (at) =>
      run(
        `job${at}`,
        lines(at < 2 ? 200 : 99, () => `Waiting for the lock ${at >> 1}`),
      ),
    ),
  );
  const { issues, health } = await examined([...history, ...talk(1)], {}, { at: 0 });
  expect([issues.map(({ severity }) => severity), health]).toEqual([Array(3).fill("warning"), "poor"]);
});

describe("metrics over time", () => {
  it("are recorded even if the memory is closed straight after the call", async () => {
    const { thread, memory, elsewhere } = await threadWith(talk(2));
    await Promise.all([assessQuality(thread, { record: true }), inspect(thread), memory.close()]);
    expect(await metricTrend(await elsewhere(), "staleness")).toHaveLength(1);
  });

  it("records the quality only when asked, and takes no seq", async () => {
    const { thread, elsewhere } = await threadWith(talk(2));
    await assessQuality(thread);
    expect(await metricTrend(thread, "staleness")).toEqual([]);
    const info = await thread.info();
    const { informationDensity } = await assessQuality(thread, { record: true });
    expect(await metricTrend(await elsewhere(), "informationDensity")).toEqual([
      { at: expect.any(Date), value: informationDensity },
    ]);
    expect(await thread.info()).toEqual(info);
  });

  it("gives the newest by their times, whenever they were recorded, and reads no more than it must", async () => {
    const { thread, seen } = await threadWith([]);
    for (let at = 1; at <= 50; at++) await trackMetric(thread, "latency/p50", at, { at: at * 1000 });
    seen.names.length = 0;
    expect((await metricTrend(thread, "latency/p50")).map(({ value }) => value)).toEqual(times(20, (at) => 50 - at));
    expect(seen.names.length).toBeLessThan(25);
    await trackMetric(thread, "latency/p50", -1, { at: new Date(49_500) });
    await trackMetric(thread, "latency/p50", -2, { at: "1970-01-01" });
    expect(await metricTrend(thread, "latency/p50", { window: 3 })).toEqual([
      { at: new Date(50_000), value: 50 },
      { at: new Date(49_500), value: -1 },
      { at: new Date(49_000), value: 49 },
    ]);
  });

  it("keeps every value when two processes record at once, under any name", async () => {
    const { thread, elsewhere } = await threadWith([]);
    const threads = [thread, await elsewhere()];
    await Promise.all(times(20, (at) => trackMetric(threads[at % 2], "__proto__", at)));
    expect(new Set((await metricTrend(thread, "__proto__")).map(({ value }) => value)).size).toBe(20);
    await expect(trackMetric(thread, "x", Number.NaN)).rejects.toThrow(/finite number/);
    await expect(metricTrend(thread, "x", { window: 0 })).rejects.toMatchObject({ code: "invalid_config" });
  });
});
