import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { fit } from "../../src/index.ts";
import { accepted } from "../support/provider.js";
import { budget, check, damaged, requestsOf, script } from "../support/scripts.js";
import { FORMATS, historyOf, speak } from "../support/speak.js";
import { textIn } from "../support/texts.js";
import { bodyOf, opened, watchedThread } from "../support/threads.js";

const HANDLE = /#\d+(\.\d+|-\d+)?/g;

/** What a thread recalls has dates, which `fit` lacks, so the two are compared without it. */
const policy = { recall: false };

/** Appends each request's new messages, and gives each context to `look`. */
async function converse(bodies, options, look) {
  const watched = await watchedThread({ body: bodyOf(bodies[0]), ...options });
  let length = 0;
  for (const body of bodies.filter((body) => historyOf(body).length > 0)) {
    await watched.thread.append(historyOf(body).slice(length));
    length = historyOf(body).length;
    await look(await watched.thread.context(), body, watched);
  }
}

const sameAsFit = (options) => async (context, body) => {
  const fitted = await fit(body, options);
  expect(JSON.stringify(context.request)).toBe(JSON.stringify(fitted.request));
  expect(context.report).toMatchObject({
    tokensAfter: fitted.report.tokensAfter,
    compactions: fitted.report.compactions,
  });
};

describe.each(FORMATS)("a thread of %s", (format) => {
  it("gives the same requests and reports as fit", () =>
    check(
      fc.asyncProperty(script, budget, (steps, budget) =>
        converse(requestsOf(format, steps), { budget, format, policy }, async (context, body) => {
          await sameAsFit({ budget, format, policy })(context, body);
          if (format === "openai-chat")
            expect(context.report).toEqual((await fit(body, { budget, format, policy })).report);
        }),
      ),
      15,
    ));

  it("gives the same request as fit for a whole history at once, however damaged", () =>
    check(
      fc.asyncProperty(fc.oneof(script, damaged), budget, (steps, budget) =>
        converse(
          [speak(format, steps, "Be brief.")],
          { budget, format, policy },
          sameAsFit({ budget, format, policy }),
        ),
      ),
    ));

  it("fits, is valid, and is the same in a new process, even if it is asked after every message", () =>
    check(
      fc.asyncProperty(damaged, budget, fc.constantFrom(...FORMATS), async (steps, budget, from) => {
        const { thread, elsewhere } = await watchedThread({ budget, format });
        for (const message of historyOf(speak(from, steps))) {
          await thread.append(message, { format: from });
          const context = await thread.context();
          expect(context.report.tokensAfter).toBeLessThanOrEqual(budget);
          await accepted(format, context.request);
          expect(JSON.stringify(await (await elsewhere()).context())).toBe(JSON.stringify(context));
        }
      }),
      8,
    ));

  it("gives back the original for every handle in every context", () =>
    check(
      fc.asyncProperty(script, budget, (steps, budget) =>
        converse(requestsOf(format, steps), { budget, format }, async ({ request, report }, body, { thread }) => {
          const handles = new Set([
            ...(textIn(request).match(HANDLE) ?? []),
            ...report.changes.map(({ handle }) => handle),
          ]);
          const recalled = await Promise.all([...handles].map(async (handle) => (await thread.recall(handle)).text));
          const within = `${textIn(request)}\n${recalled.join("\n")}`;
          const said = steps.flatMap(({ user, say, calls = [] }) => [user, say, ...calls.map(({ output }) => output)]);
          for (const text of said.filter((text) => text && JSON.stringify(body).includes(`:${JSON.stringify(text)}`)))
            expect(within).toContain(text);
        }),
      ),
      8,
    ));

  it("gives the same requests as fit when its ledgers have to be rebuilt from the log", () =>
    check(
      fc.asyncProperty(script, budget, async (steps, budget) => {
        const { thread, store } = await watchedThread({ budget, format, policy });
        const readRecords = (key, names) =>
          store.readRecords(
            key,
            names.map((name) => name.replace("/ledger/", "/lost/")),
          );
        for (const body of requestsOf(format, steps)) {
          const elsewhere = await (await opened({ ...store, readRecords })).getThread(thread.id);
          await sameAsFit({ budget, format, policy })(await elsewhere.fit(body), body);
        }
      }),
      8,
    ));

  it("follows a resent history that is edited anywhere, and shows nothing of the old branch", () =>
    check(
      fc.asyncProperty(script, script, fc.nat(), budget, async (first, second, at, budget) => {
        const { thread, elsewhere } = await watchedThread({ budget, format });
        const turns = [...first.keys()].filter((index) => first[index].user);
        const cut = turns[at % turns.length];
        const abandoned = first.map((step, index) =>
          index >= cut && step.user ? { user: `Ticket OLD-77. ${step.user}` } : step,
        );
        const edited = speak(format, [...first.slice(0, cut), ...second], "Be brief.");
        for (const body of requestsOf(format, abandoned)) await thread.fit(body);
        const context = await thread.fit(edited);
        await accepted(format, context.request);
        expect(textIn(context.request)).not.toContain("OLD-77");
        expect(await (await elsewhere()).context()).toEqual(context);
        expect((await thread.messages()).map(({ message }) => message)).toEqual(historyOf(edited));
      }),
      10,
    ));
});

describe.each(["devstral-small", "qwen3-32b", "gemma-3-27b"])("a thread for a strict server: %s", (model) => {
  it("gives the same requests as fit", () =>
    check(
      fc.asyncProperty(script, budget, (steps, budget) =>
        converse(requestsOf("openai-chat", steps), { budget, model, policy }, sameAsFit({ budget, model, policy })),
      ),
      15,
    ));
});
