import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { countTokens, fit } from "../src/index.ts";
import { fitted } from "./support/fitting.js";
import { budget, check, damaged, requestsOf, script } from "./support/scripts.js";
import { FORMATS, historyOf, speak } from "./support/speak.js";
import { prose, textIn } from "./support/texts.js";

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
