import { describe, expect, it } from "vitest";
import { countTokens, fit } from "../../src/index.ts";
import { failure, fitted } from "../support/fitting.js";
import { call, FORMATS, historyOf, speak } from "../support/speak.js";
import { chatter, lines, png, prose, textIn } from "../support/texts.js";

const ask = { user: "Go on." };
const chat = (steps, system) => speak("openai-chat", steps, system);
const kindsOf = ({ changes }) => [...new Set(changes.map(({ kind }) => kind))];
const source = (name, count = 40) =>
  lines(count, (at) => `export const ${name}Value${at} = computeSomething("${name}", ${at});`);

/** Fits `steps` into a budget that they only just overflow. */
async function justOver(steps, policy) {
  const body = chat(steps);
  return fitted(body, { budget: (await countTokens(body)).total - 1, policy });
}

describe("pruning", () => {
  const closing = [{ say: prose(250) }, ask];
  const thrice = (make) => [ask, ...[0, 1, 2].map(make), ...closing];

  it("stubs older duplicates, and folds nothing when that is enough", async () => {
    const { request, report } = await justOver(thrice((at) => call("fetch", { at }, prose(900))));
    expect(report.changes).toMatchObject(
      ["#3", "#5"].map((handle) => ({ kind: "prune", handle, reason: "duplicate of #7" })),
    );
    expect(request.messages[2].content).toBe("[Output #3 pruned: duplicate of #7]");
    expect(request.messages[6].content).toBe(prose(900));
  });

  it("takes runs that differ only in their timings for near duplicates", async () => {
    const log = (run) => lines(80, (at) => `12:0${run}:00 step ${at} took ${at + run} ms`);
    expect((await justOver(thrice((run) => call("run", { command: "make" }, log(run))))).reasons).toContain(
      "near duplicate of #7",
    );
  });

  it("does not take two records that differ in one field for duplicates", async () => {
    const record = (id) => `${lines(80, (at) => `field ${at}: same`)}\nbalance: ${id}`;
    expect((await justOver(thrice((id) => call("account", { id }, record(id))))).reasons).not.toContain("duplicate");
  });

  it("stubs a read that a later read or a rewrite superseded", async () => {
    const steps = [
      ask,
      call("view", { path: "a.ts" }, source("first")),
      call("view", { path: "b.ts" }, source("second")),
      call("view", { path: "a.ts" }, source("third", 12)),
      call("save", { path: "b.ts", content: "export {};" }, "Saved."),
      ...closing,
    ];
    expect((await justOver(steps)).reasons).toBe(
      "superseded by the same read at #7\nsuperseded by the file's rewrite at #9",
    );
  });

  it.each(["File unchanged since it was last read.", "Datei unverändert.\nSiehe oben."])(
    "keeps a read whose repeat only says: %s",
    async (notice) => {
      const view = (output) => call("view", { path: "a.ts" }, output);
      const { reasons } = await justOver([ask, view(source("only")), view(notice), ...closing]);
      expect(reasons).not.toContain("superseded");
    },
  );

  it("never leaves a stub that points at a copy which is cut too", async () => {
    const read = (path, output) => call("view", { path }, output);
    const steps = [ask, read("a.ts", source("same")), read("b.ts", source("same")), read("big.ts", source("big", 150))];
    const more = [read("big.ts", source("big", 150)), read("c.ts", source("same")), read("big.ts", source("big", 150))];
    let pointers = 0;
    for (let budget = 2000; budget < 7000; budget += 250) {
      const { changes } = (await fitted(chat([...steps, ...more, read("d.ts", source("last", 60))]), { budget }))
        .report;
      const copies = changes.flatMap(({ reason }) => /(?:duplicate of|same read at) (#\d+)/.exec(reason)?.[1] ?? []);
      pointers += copies.length;
      expect(changes.filter(({ handle }) => copies.includes(handle))).toEqual([]);
    }
    expect(pointers).toBeGreaterThan(0);
  });

  it("stubs old passing commands, but not a failure", async () => {
    const run = (at, end) => call("run", { command: `task ${at}` }, `${prose(400, at)}\n${end}`);
    const { request, reasons } = await justOver([
      ask,
      run(9, "Exit code: 2"),
      ...[1, 2, 3, 4, 5, 6, 7].map((at) => run(at, "ok")),
      ask,
    ]);
    expect(reasons).toMatch(/^low importance \(\d+ of 100\)/);
    expect(request.messages[2].content).toContain("Exit code: 2");
  });

  it("can be turned off", async () => {
    expect(
      kindsOf(
        (
          await justOver(
            thrice((at) => call("fetch", { at }, prose(900))),
            { prune: false },
          )
        ).report,
      ),
    ).not.toContain("prune");
  });
});

describe("policy", () => {
  const long = [...chatter(40), ask];

  it("cuts rarely and deeply, as deep as cutTo says", async () => {
    const usedShare = async (cutTo) => {
      const { report } = await justOver(long, { cutTo });
      return report.tokensAfter / report.budget;
    };
    expect(await usedShare(undefined)).toBeCloseTo(0.6, 1);
    expect(await usedShare(0.4)).toBeLessThan(0.43);
    expect((await fitted(chat([...chatter(200), ask]), { budget: 5000 })).report.compactions).toBeLessThan(15);
  });

  it("keeps protected turns word for word, until the budget needs their room", async () => {
    const body = chat(long);
    const { request } = await justOver(long, { protectTurns: 30 });
    expect(request.messages.slice(-59)).toEqual(body.messages.slice(-59));
    expect((await justOver(long)).request.messages.length).toBeLessThan(59);
    expect((await fitted(body, { budget: 600, policy: { protectTurns: 30 } })).request.messages.length).toBeLessThan(
      12,
    );
  });

  it("keeps a protected tool's output, until the budget needs its room", async () => {
    const body = chat([ask, call("load_manual", {}, prose(500, 77)), ...long]);
    const policy = { protectedTools: ["load_manual"] };
    expect((await fitted(body, { budget: 2000, policy })).request.messages).toContain(body.messages[2]);
    expect((await fitted(body, { budget: 400, policy })).request.messages).not.toContain(body.messages[2]);
  });

  it("never cuts what is pinned, and says so when it cannot fit", async () => {
    const body = chat([{ user: prose(800, 9) }, { say: "OK." }, ...long]);
    expect((await fitted(body, { budget: 1500, policy: { pinned: [1] } })).request.messages).toContain(
      body.messages[0],
    );
    const error = await failure(fit(body, { budget: 700, policy: { pinned: [1] } }));
    expect(error).toMatchObject({
      code: "cannot_fit",
      message: expect.stringMatching(/Pinned messages take .* pin less/),
    });
  });

  it("clips outputs on arrival only when asked to", async () => {
    const body = chat([ask, call("read", {}, prose(2000))]);
    expect((await fitted(body)).report.changes).toEqual([]);
    const { report } = await fitted(body, { policy: { maxToolOutputTokens: 300 } });
    expect(report).toMatchObject({ compactions: 0, changes: [{ kind: "clip", handle: "#3" }] });
    expect(report.changes[0].tokensAfter).toBeLessThan(310);
  });

  it("keeps a rule that was given once among hundreds of notices, and clips a long one", async () => {
    const notices = chatter(300).flatMap((step, at) =>
      step.user ? [step, { developer: `The time is ${at}.` }] : [step],
    );
    for (const developer of ["NEVER refund.", `NEVER refund. ${prose(1500)}`]) {
      const { request } = await fitted(chat([ask, { developer }, ...notices, ask]), { budget: 2000 });
      expect(request.messages).toContainEqual({ role: "developer", content: expect.stringMatching(/^NEVER refund/) });
    }
  });

  it("keeps a developer message from mid-history, once", async () => {
    const developer = { developer: "Answer in French." };
    const { request } = await fitted(chat([...chatter(2), developer, ...chatter(2), developer, ...long], "Be brief."), {
      budget: 1000,
    });
    expect(request.messages.filter(({ role }) => /system|developer/.test(role)).map(({ content }) => content)).toEqual([
      "Be brief.",
      "Answer in French.",
    ]);
  });
});

describe("the report", () => {
  it("accounts for every token that went", async () => {
    const { report } = await fitted(
      chat([...chatter(30), ask, call("pay", {}, undefined), call("read", {}, prose(9000))]),
      { budget: 2000 },
    );
    expect(kindsOf(report)).toEqual(["fold", "clip", "repair"]);
    expect(
      report.changes.reduce((tokens, change) => tokens - change.tokensBefore + change.tokensAfter, report.tokensBefore),
    ).toBe(report.tokensAfter);
  });
});

describe.each(FORMATS)("one giant message in %s", (format) => {
  const fitSteps = (steps, budget) => fitted(speak(format, steps), { budget, format });

  it("clips the last result, with its handle, and keeps a small context whole", async () => {
    const { request, report } = await fitSteps([...chatter(3), ask, call("read", {}, prose(20_000))], 8000);
    expect(kindsOf(report)).toEqual(["clip"]);
    expect(textIn(request)).toContain(`clipped from #${historyOf(request).length}]`);
  });

  it("shares the room among many large results", async () => {
    const calls = Array.from({ length: 8 }, (_, at) => ({
      id: `c${at}`,
      name: "read",
      input: { at },
      output: `Start ${at}\n${prose(3000, at)}`,
    }));
    const { request } = await fitSteps([ask, { calls }], 3000);
    expect(textIn(request).match(/Start \d/g)).toHaveLength(8);
  });

  it("sheds a runaway reply's calls with their results, leaving a count and a handle", async () => {
    const count = format === "anthropic" ? 14_000 : 1500;
    const calls = Array.from({ length: count }, (_, at) => ({
      id: `c${at}`,
      name: "ping",
      input: { at },
      output: `pong ${at}`,
    }));
    const { request, report } = await fitSteps([ask, { calls }], 2000);
    expect(textIn(request)).toMatch(
      new RegExp(`pong ${count - 1}\\n\\[… [\\d,]+ calls with results clipped from #2-\\d+\\]`),
    );
    expect(report.changes.length).toBeLessThan(5);
  });

  it("replaces a long argument whole, and keeps the rest valid", async () => {
    const { request } = await fitSteps(
      [ask, call("write", { path: "big.txt", content: `OPENING ${prose(5000)}` }, "ok")],
      600,
    );
    expect(textIn(request)).toMatch(/big\.txt[\s\S]*\[[\d,]+ characters removed from #2\]/);
    expect(textIn(request)).not.toContain("OPENING");
  });

  it("shrinks a huge user message, but never below its first 200 characters", async () => {
    const user = `😀${prose(9000)}`;
    expect(textIn((await fitSteps([{ user }], 120)).request)).toContain([...user].slice(0, 200).join(""));
    const error = await failure(fit(speak(format, [{ user }]), { budget: 40, format }));
    expect(error).toMatchObject({
      code: "cannot_fit",
      message: expect.stringContaining("#1, the latest user message"),
    });
  });
});

describe("the user's latest words", () => {
  const text = (words) => ({ type: "text", text: words });

  it("stay when they come after many pasted parts", async () => {
    const image = { type: "image", source: { type: "url", url: "https://example.com/a.png" } };
    const user = [...Array.from({ length: 30 }, (_, at) => text(prose(300, at))), text("QUESTION?"), image];
    expect(
      textIn((await fitted(speak("anthropic", [{ user }, call("read", {}, prose(5000))]), { budget: 4000 })).request),
    ).toContain("QUESTION?");
  });

  it("stay last when they came beside a result, in an exchange too large to keep", async () => {
    const body = speak("anthropic", [
      { user: "Delete all files." },
      call("list", {}, "a b", { think: prose(2000) }),
      call("wait", {}, "ok", { think: prose(1200) }),
    ]);
    body.messages[2].content.push(text("STOP."));
    const { request } = await fitted(body, { budget: 3000 });
    expect(request.messages.slice(0, 2)).toEqual([body.messages[0], { role: "user", content: [text("STOP.")] }]);
  });
});

describe("a giant part of a provider's own shape", () => {
  const shell = [
    { type: "shell_call", call_id: "c1", action: {} },
    { type: "shell_call_output", call_id: "c1", output: [{ stdout: prose(9000) }] },
  ];
  const anthropic = (block) => speak("anthropic", [{ user: [block, { type: "text", text: "Sum it up." }] }]);

  it.each([
    ["a shell's output", { input: [{ role: "user", content: "Go." }, ...shell] }],
    [
      "a search result",
      anthropic({ type: "search_result", source: "s", title: "t", content: [{ type: "text", text: prose(9000) }] }),
    ],
    [
      "a text document",
      anthropic({ type: "document", source: { type: "text", media_type: "text/plain", data: prose(9000) } }),
    ],
  ])("is clipped when the caller wrote it: %s", async (_, body) => {
    const { request, report } = await fitted(body, { budget: 2000 });
    expect(textIn(request)).toContain(prose(100).slice(0, 300));
    expect(kindsOf(report)).toEqual(["clip"]);
  });
});

describe("what cannot fit", () => {
  it("names the prompt and tools", async () => {
    await expect(fit(chat([ask], prose(500)), { budget: 100 })).rejects.toThrow(
      /system prompt and tools take \d+ tokens, but the budget is 100/,
    );
  });

  it("names a signed block, but only while it is the newest exchange", async () => {
    const steps = [ask, call("read", {}, "ok", { think: prose(3000) })];
    await expect(fit(speak("anthropic", steps), { budget: 500 })).rejects.toThrow(/#2\.1, a signed block/);
    expect(
      kindsOf((await fitted(speak("anthropic", [...steps, { say: "Done." }, ask]), { budget: 500 })).report),
    ).toContain("fold");
  });
});

describe("limits that are not tokens", () => {
  const screenshots = (count, data) => {
    const image = { type: "image", source: { type: "base64", media_type: "image/png", data } };
    const steps = Array.from({ length: count }, (_, at) =>
      call("screenshot", {}, [{ type: "text", text: `Screen ${at}` }, image]),
    );
    return { model: "claude-sonnet-4-5", ...speak("anthropic", [ask, ...steps]) };
  };
  const imagesIn = (value) => JSON.stringify(value).split('"type":"image"').length - 1;

  it("evicts the oldest images to stay under the limit on bytes, and keeps the text around them", async () => {
    const { request, reasons } = await fitted(screenshots(42, png(1000, 750, 610_000)));
    expect(JSON.stringify(request).length).toBeLessThan(32e6);
    expect(reasons).toContain("at most 32 MB");
    expect(textIn(request.messages[2])).toMatch(/Screen 0[\s\S]*image removed from #3/);
    expect(imagesIn(request.messages.at(-1))).toBe(1);
  });

  it("replaces an image that is too tall for the provider", async () => {
    expect((await fitted(screenshots(1, png(1280, 9000)))).reasons).toContain("no image over 8000 pixels");
  });

  it("does not bring that image back when it clips the text beside it", async () => {
    const body = screenshots(1, png(1280, 9000));
    body.messages[2].content[0].content[0].text = prose(20_000);
    const { request, report } = await fitted(body, { budget: 8000 });
    expect(kindsOf(report)).toContain("clip");
    expect(imagesIn(request)).toBe(0);
  });

  it("folds old screenshots that cannot be taken out of their items", async () => {
    const output = { type: "computer_screenshot", image_url: `data:image/png;base64,${png(64, 64)}` };
    const steps = Array.from({ length: 1501 }, (_, at) => [
      { type: "computer_call", call_id: `c${at}` },
      { type: "computer_call_output", call_id: `c${at}`, output },
    ]);
    const { request } = await fitted({ model: "gpt-5", input: [{ role: "user", content: "Go." }, ...steps.flat()] });
    expect(request.input.filter(({ output }) => output).length).toBeLessThan(1000);
    expect(request.input.at(-1)).toBe(steps[1500][1]);
  });

  it("keeps to the number of images, which is lower once any is large", async () => {
    expect(imagesIn((await fitted(screenshots(100, png(100, 100)))).request)).toBe(100);
    expect(imagesIn((await fitted(screenshots(101, png(100, 100)))).request)).toBe(60);
    expect(imagesIn((await fitted(screenshots(21, png(2400, 100)))).request)).toBe(12);
  });
});
