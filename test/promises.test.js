import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { countTokens, fit } from "../src/index.ts";
import { fitted } from "./support/fitting.js";
import { FORMATS, historyOf, speak } from "./support/speak.js";
import { lines, prose, textIn } from "./support/texts.js";

const check = (property, numRuns = 25) => fc.assert(property, { seed: 20_261_225, numRuns });

const words = (max) => fc.tuple(fc.integer({ min: 1, max }), fc.nat(1000)).map(([count, seed]) => prose(count, seed));
const output = fc.oneof(
  words(300),
  words(3000),
  fc.constant(prose(200)),
  fc.nat(200).map((count) => JSON.stringify(Array.from({ length: count }, (_, id) => ({ id, note: "😀 ok" })))),
  fc.nat(150).map((count) => lines(count, (at) => (at === 30 ? "ERROR disk_full" : `INFO step_${at} done`))),
);
const input = fc.oneof(
  fc.nat(3).map((file) => ({ path: `src/file${file}.ts` })),
  fc.constant({ command: "npm test" }),
  words(600).map((content) => ({ path: "src/file1.ts", content })),
);
const think = fc.option(words(20), { nil: undefined });
const calls = fc.array(fc.record({ name: fc.constantFrom("read", "run"), input, output }), {
  minLength: 1,
  maxLength: 3,
});
const turn = fc
  .tuple(
    fc.option(words(15), { nil: undefined, freq: 2 }),
    fc.oneof(words(40), words(900)),
    fc.array(fc.record({ think, calls }), { maxLength: 4 }),
    words(80),
  )
  .map(([developer, user, work, say]) => [{ user }, ...(developer ? [{ developer }] : []), ...work, { say }]);

/** A sound conversation that ends where a model would be called. */
const script = fc.array(turn, { minLength: 1, maxLength: 6, size: "max" }).map((turns) =>
  turns
    .flat()
    .slice(0, -1)
    .map((step, at) =>
      step.calls ? { ...step, calls: step.calls.map((call, index) => ({ ...call, id: `c${at}_${index}` })) } : step,
    ),
);

const DAMAGE = [
  (step) => [{ ...step, calls: step.calls?.map((call, at) => (at === 0 ? { ...call, output: undefined } : call)) }],
  (step) => [{ ...step, calls: step.calls?.map((call) => ({ ...call, id: "terminal:0" })) }],
  (step) => [step, { orphan: "gone" }],
  (step) => [step, { think: "cut off" }],
  (step) => [step, { user: "half \ud83d pair" }, { say: " " }],
  () => [],
];
const damaged = fc
  .tuple(script, fc.array(fc.nat(2 * DAMAGE.length), { minLength: 30, maxLength: 30 }))
  .map(([steps, kinds]) => [...steps.flatMap((step, at) => DAMAGE[kinds[at]]?.(step) ?? [step]), { user: "And now?" }]);

const budget = fc.integer({ min: 1200, max: 6000 });

/** The histories that were sent on the way to `steps`. */
const requestsOf = (format, steps) =>
  [...steps.keys(), steps.length]
    .filter((at) => at > 0 && steps[at]?.user === undefined && !steps[at]?.developer)
    .map((at) => speak(format, steps.slice(0, at), "Be brief."));

/** A counter that the memo has never seen makes `fit` start from nothing. */
const newCounter = () => (text) => Math.ceil(text.length / 4);

function deepFreeze(value) {
  if (typeof value === "object" && value !== null) Object.values(Object.freeze(value)).forEach(deepFreeze);
  return value;
}

describe.each(FORMATS)("%s", (format) => {
  it("fits, is valid, and keeps the prompt and the user's latest words", () =>
    check(
      fc.asyncProperty(script, budget, async (steps, budget) => {
        const { request, report } = await fitted(speak(format, steps, "Be brief."), { budget, format });
        expect((await countTokens(request, { format })).total).toBe(report.tokensAfter);
        expect(textIn(request)).toContain("Be brief.");
        expect(textIn(request)).toContain(steps.findLast((step) => step.user).user.slice(0, 200));
      }),
    ));

  it("fits and is valid however the history was damaged, and needs no second repair", () =>
    check(
      fc.asyncProperty(damaged, budget, async (steps, budget) => {
        const { request } = await fitted(speak(format, steps), { budget, format });
        expect((await fit(request, { budget, format })).report.changes).toEqual([]);
      }),
    ));

  it("fits and is valid in every other format", () =>
    check(
      fc.asyncProperty(fc.oneof(script, damaged), budget, fc.constantFrom(...FORMATS), async (steps, budget, to) => {
        const { report } = await fitted(speak(format, steps), { budget, format, to });
        expect(report.format).toBe(to);
      }),
    ));

  it("comes back unchanged when it fits, even exactly", () =>
    check(
      fc.asyncProperty(script, async (steps) => {
        const body = speak(format, steps, "Be brief.");
        const { request, report } = await fit(body, { budget: (await countTokens(body, { format })).total, format });
        expect(JSON.stringify(request)).toBe(JSON.stringify(body));
        expect(report.changes).toEqual([]);
      }),
    ));

  it("never touches its input", () =>
    check(
      fc.asyncProperty(damaged, budget, async (steps, budget) => {
        const body = deepFreeze(speak(format, steps));
        await fit(body, { budget, format, policy: { cacheMarkers: true } });
        expect(body).toEqual(speak(format, steps));
      }),
      10,
    ));

  it("only grows at its end between compactions", () =>
    check(
      fc.asyncProperty(script, budget, async (steps, budget) => {
        let before = { history: [], compactions: 0 };
        for (const body of requestsOf(format, steps)) {
          const { request, report } = await fit(body, { budget, format });
          const history = historyOf(request);
          if (report.compactions === before.compactions)
            expect(history.slice(0, before.history.length)).toEqual(before.history);
          before = { history, compactions: report.compactions };
        }
      }),
      15,
    ));

  it("gives the same request turn by turn as all at once", () =>
    check(
      fc.asyncProperty(fc.oneof(script, damaged), budget, async (steps, budget) => {
        const counter = newCounter();
        for (const body of requestsOf(format, steps).filter((body) => historyOf(body).length > 0)) {
          const stepped = await fit(body, { budget, format, counter });
          expect(stepped).toEqual(await fit(body, { budget, format, counter: newCounter() }));
        }
      }),
      12,
    ));
});

describe.each(["devstral-small", "qwen3-32b", "gemma-3-27b"])("a strict server: %s", (model) => {
  it("fits and is valid", () =>
    check(
      fc.asyncProperty(fc.oneof(script, damaged), budget, async (steps, budget) => {
        const { request } = await fitted({ model, ...speak("openai-chat", steps, "Be brief.") }, { budget });
        expect(request.messages[0].content).toContain("Be brief.");
      }),
    ));
});

describe("the memo", () => {
  const history = () =>
    speak("openai-chat", [
      { user: "first" },
      ...Array.from({ length: 20 }, (_, at) => [{ say: prose(150, at) }, { user: `Question ${at}` }]).flat(),
    ]);

  it("sees a message that the caller edited in place", async () => {
    const body = history();
    await fit(body, { budget: 1000 });
    body.messages[0].content = "My booking is QX7731.";
    expect(textIn((await fit(body, { budget: 1000 })).request)).toContain("QX7731");
  });

  it("is not changed by a caller who edits the result", async () => {
    const first = await fit(history(), { budget: 1000 });
    const expected = structuredClone(first);
    for (const message of first.request.messages) message.content = "scribble";
    first.report.changes[0].reason = "scribble";
    expect(await fit(history(), { budget: 1000 })).toEqual(expected);
  });

  it("is not misled by a caller who changes the array before the result is ready", async () => {
    const { messages } = history();
    const pending = fit(messages, { budget: 100_000 });
    messages.shift();
    expect((await pending).request).toEqual(history().messages);
  });

  it("keeps concurrent fits of one history apart", async () => {
    const budgets = [800, 1500, 2200];
    const together = await Promise.all(budgets.map((budget) => fit(history(), { budget })));
    for (const [at, budget] of budgets.entries()) expect(await fit(history(), { budget })).toEqual(together[at]);
  });
});
