// A large value is stored apart from its message, and is read only by a request that depends on it.
import { describe, expect, it } from "vitest";
import { fit } from "../../src/index.ts";
import { cleanUp, inspect } from "../../src/insight/index.ts";
import { createSnapshot, exportSnapshot } from "../../src/snapshots/index.ts";
import { FORMATS, historyOf, speak } from "../support/speak.js";
import { recording, turns } from "../support/summaries.js";
import { IS_UNIT_RUN } from "../support/test-size.js";
import { lines, png, prose } from "../support/texts.js";
import { bodyOf, user, watchedThread } from "../support/threads.js";

const IMAGE_BYTES = 30_000;
const SOME_FORMATS = IS_UNIT_RUN ? ["gemini"] : FORMATS;
const PLACEHOLDER = "ThreadfoldPiece";

/** They differ only at the end, as screenshots of one size may. */
function screenshot(number) {
  const bytes = Buffer.from(png(800, 600, IMAGE_BYTES), "base64");
  bytes.writeUInt32BE(number, bytes.length - 4);
  return bytes.toString("base64");
}
const dataUrl = (data) => `data:image/png;base64,${data}`;
const anthropicImage = (data) => ({ type: "image", source: { type: "base64", media_type: "image/png", data } });
const log = (number) =>
  lines(900, (at) => (at === 400 ? `ERROR disk_${number} is full` : `INFO step ${number}.${at} done`));
const callOf = (format, number, output) =>
  historyOf(speak(format, [{ calls: [{ id: `c${number}`, name: "look", input: { number }, output }] }]));
const withImage = (format, toMessage) => (number) => [
  ...callOf(format, number, "Taken."),
  toMessage(screenshot(number)),
];

/** One step of an agent that takes a screenshot. */
const SCREENSHOTS = [
  ["anthropic", "a result", (number) => callOf("anthropic", number, [anthropicImage(screenshot(number))])],
  [
    "openai-responses",
    "a result",
    (number) => callOf("openai-responses", number, [{ type: "input_image", image_url: dataUrl(screenshot(number)) }]),
  ],
  [
    "openai-chat",
    "a data URL",
    withImage("openai-chat", (data) => user([{ type: "image_url", image_url: { url: dataUrl(data) } }])),
  ],
  [
    "gemini",
    "inline data",
    withImage("gemini", (data) => ({ role: "user", parts: [{ inlineData: { mimeType: "image/png", data } }] })),
  ],
  [
    "ai-sdk",
    "bytes",
    withImage("ai-sdk", (data) => user([{ type: "image", image: new Uint8Array(Buffer.from(data, "base64")) }])),
  ],
];

async function agent(format, options, memoryOptions) {
  const start = speak(format, [{ user: "Find the fault." }]);
  const watched = await watchedThread({ format, body: bodyOf(start), budget: 12_000, ...options }, memoryOptions);
  const history = [...historyOf(start)];
  await watched.thread.append(history);
  const add = (messages) => history.push(...messages) && watched.thread.append(messages);
  const whole = () => ({ ...start, [Object.keys(start).find((key) => start[key] === historyOf(start))]: history });
  /** The context of `thread`, and how many pieces it read. */
  const read = async (thread) => {
    watched.seen.names.length = 0;
    const context = await thread.context();
    return { context, pieces: watched.seen.names.filter((name) => /message\/\d+\/\d+$/.test(name)).length };
  };
  return { ...watched, add, whole, read };
}

const textOf = (value) =>
  JSON.stringify(value, (_, one) => (one instanceof Uint8Array ? Buffer.from(one).toString("base64") : one));
const countImages = (request) => textOf(request).split("iVBORw0KGgo").length - 1;

/** Both processes send the same, and neither a placeholder. */
async function expectSameElsewhere({ thread, elsewhere }) {
  const text = textOf(await thread.context());
  expect(text).not.toContain(PLACEHOLDER);
  expect(textOf(await (await elsewhere()).context())).toBe(text);
}

describe.each(IS_UNIT_RUN ? SCREENSHOTS.slice(0, 1) : SCREENSHOTS)("screenshots in %s, as %s", (format, _, step) => {
  it("reads only those that it sends, and sends what fit would", async () => {
    const { thread, elsewhere, add, whole, read } = await agent(format);
    for (let number = 0; number < 30; number++) {
      await add(step(number));
      // Every other turn is made by a new process.
      const { context } = await read(number % 2 ? thread : await elsewhere());
      if (number % 10 !== 9) continue;
      expect(textOf(context)).toBe(textOf(await fit(whole(), { format, budget: 12_000 })));
      const cold = await read(await elsewhere());
      expect(cold.pieces).toBe(countImages(cold.context.request));
      expect((await read(thread)).pieces).toBe(0);
    }
  });

  it("reads only those that it sends after a change of model and format", async () => {
    const watched = await agent(format);
    for (let number = 0; number < 20; number++) await watched.add(step(number));
    await watched.thread.context();
    const [to, model] = format === "anthropic" ? ["gemini", "gemini-2.5-pro"] : ["anthropic", "claude-sonnet-4-5"];
    await watched.thread.update({ format: to, model });
    await expectSameElsewhere(watched);
    for (let number = 20; number < 40; number++) await watched.add(step(number));
    await expectSameElsewhere(watched);
    const cold = await watched.read(await watched.elsewhere());
    expect(cold.pieces).toBe(countImages(cold.context.request));
  });
});

describe("a long output", () => {
  const policy = { maxToolOutputTokens: 500 };

  it.each(SOME_FORMATS)("is clipped once, and is not read again (%s)", async (format) => {
    const { thread, elsewhere, add, whole, read } = await agent(format, { policy, budget: 3000 });
    for (let number = 0; number < 8; number++) {
      await add(callOf(format, number, log(number)));
      const { context } = await read(number % 2 ? thread : await elsewhere());
      expect(await read(await elsewhere())).toEqual({ context, pieces: 0 });
      if (number === 7) expect(context).toEqual(await fit(whole(), { format, budget: 3000, policy }));
    }
  });

  it("keeps the image beside it, when repair has moved both into another message", async () => {
    const watched = await agent("anthropic", { policy: { maxToolOutputTokens: 2000 } });
    const output = (number) => [{ type: "text", text: log(number) }, anthropicImage(screenshot(number))];
    const calls = [1, 2].map((number) => ({ id: `c${number}`, name: "look", input: {}, output: output(number) }));
    const [made, { content }] = historyOf(speak("anthropic", [{ calls }]));
    await watched.add([made, user([content[0]]), user([content[1]])]);
    expect(countImages(await watched.thread.context())).toBe(2);
    await expectSameElsewhere(watched);
  });

  it.each(SOME_FORMATS)("keeps the files beside it in every format (%s)", async (format) => {
    const watched = await agent("anthropic", { policy: { maxToolOutputTokens: 5000 } });
    const data = Buffer.from(prose(1200)).toString("base64");
    const files = [
      anthropicImage(screenshot(1)),
      { type: "document", source: { type: "base64", media_type: "text/plain", data } },
    ];
    await watched.thread.update({ format });
    await watched.thread.append(callOf("anthropic", 1, [{ type: "text", text: log(1) }, ...files]));
    await expectSameElsewhere(watched);
  });

  it.each([
    ["half of a surrogate pair", callOf("openai-chat", 1, `\ud83d ${log(1)}`)],
    [
      "arguments that were cut off",
      callOf("openai-chat", 1, "Done.").with(0, {
        role: "assistant",
        tool_calls: [{ id: "c1", type: "function", function: { name: "look", arguments: `{"text":"${prose(9000)}` } }],
      }),
    ],
  ])("is repaired alike in every process: %s", async (_, messages) => {
    const watched = await agent("openai-chat", { policy, budget: 3000 });
    await watched.add(messages);
    await expectSameElsewhere(watched);
  });

  it("is read before it is cut anew, even where the rest of its message has been cut", async () => {
    const watched = await agent("anthropic", { budget: 30_000, policy: { maxToolOutputTokens: 12_000 } });
    const data = Buffer.from(`%PDF-1.4 ${prose(1500)}${" /Type /Page".repeat(2)}`).toString("base64");
    const pdf = { type: "document", source: { type: "base64", media_type: "application/pdf", data } };
    const calls = [[pdf], log(1).repeat(3)].map((output, at) => ({ id: `c${at}`, name: "look", input: {}, output }));
    await watched.add([...turns(3), user("Look."), ...historyOf(speak("anthropic", [{ calls }]))]);
    await watched.thread.compact({ strategy: "truncate", keepRecent: 1 });
    await watched.thread.update({ policy });
    await expectSameElsewhere(watched);
  });

  it("is listed in its place among the clips of shorter ones", async () => {
    const watched = await agent("openai-chat", { policy });
    const calls = [prose(700), log(1)].map((output, at) => ({ id: `c${at}`, name: "look", input: {}, output }));
    await watched.add(historyOf(speak("openai-chat", [{ calls }])));
    await expectSameElsewhere(watched);
  });

  it.skipIf(IS_UNIT_RUN)("is whole in all that a new process makes of it", async () => {
    const { summarizer, requests } = recording();
    const watched = await agent("anthropic", { policy });
    const output = (number) => [{ type: "text", text: log(number) }, anthropicImage(screenshot(number))];
    const made = [];
    for (const [number, use] of [
      (thread) => inspect(thread),
      (thread) => thread.recall("#1-3"),
      (thread) => thread.search("disk_1"),
      (thread) => thread.messages(),
      (thread) => createSnapshot(thread).then(({ id }) => exportSnapshot(thread, id)),
      (thread) => thread.update({ policy: { maxToolOutputTokens: 200 } }),
      (thread) => thread.update({ policy: { ...policy, pinned: [3] }, budget: 30_000 }),
      (thread) => thread.compact({ strategy: "prune" }),
      (thread) => cleanUp(thread),
      (thread) => thread.update({ policy, budget: 2500 }),
      (thread) => thread.update({ format: "openai-chat", model: "gpt-4o" }),
      (thread) => thread.compact({ strategy: "summarize", keepRecent: 1 }),
    ].entries()) {
      await watched.add([...callOf("anthropic", number, output(number)), user("Go on.")]);
      await watched.thread.context();
      made.push(await use(await watched.elsewhere({ summarizer })), await (await watched.elsewhere()).context());
      await expectSameElsewhere(watched);
    }
    expect(requests).not.toEqual([]);
    expect(textOf([made, requests])).not.toContain(PLACEHOLDER);
    const derived = watched.seen.writes
      .flatMap(({ records }) => [...records])
      .filter(([name]) => !/message\/\d+$/.test(name));
    expect(derived.filter(([, text]) => text.includes(PLACEHOLDER))).toEqual([]);
  });
});
