// Each fixtures/format-1*.db is a store of format 1, and the JSON beside it is what it gave back when it was written.
// Leave them as they are.
import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { chatStore } from "../../src/adapters/ai-sdk/index.ts";
import { threadSession } from "../../src/adapters/openai-agents/index.ts";
import { getDiscussion } from "../../src/continuation/index.ts";
import { inspect, metricTrend } from "../../src/insight/index.ts";
import { listSnapshots, restoreSnapshot } from "../../src/snapshots/index.ts";
import { startCall } from "../../src/voice/index.ts";
import { file } from "../support/command.js";
import { historyOf, speak } from "../support/speak.js";
import { chatter, digestIn } from "../support/texts.js";
import { opened, user } from "../support/threads.js";

const fixture = (name) => readFileSync(new URL(`../fixtures/${name}`, import.meta.url));

it("opens a store of format 1 whole, and carries on in it", async () => {
  const memory = await opened(`sqlite:${file("copy.db", fixture("format-1.db"))}`);
  const expected = JSON.parse(fixture("format-1.json"));
  const thread = await memory.openThread("agent: 1", { project: "shop" });
  expect(JSON.stringify((await thread.context()).request)).toBe(JSON.stringify(expected.request));
  expect(JSON.parse(JSON.stringify(await thread.messages()))).toEqual(expected.messages);
  expect(await thread.info()).toMatchObject({ metadata: { title: "Refund" }, version: 26, messageCount: 25 });
  expect(await thread.messages({ isSummary: true })).toMatchObject([{ message: user("- They talked about rivers.") }]);
  expect((await thread.recall("#22")).text).toBe("An abandoned reply.");
  expect(await thread.append(user("again"), { key: "task" })).toEqual({ seq: 1, version: 1 });
  expect(await memory.values("shop").list()).toEqual([{ key: "currency", value: { code: "EUR" } }]);
  expect((await (await memory.getThread("bytes")).messages())[0].message.content).toStrictEqual([
    { type: "text", text: "nul \0 half \ud83d" },
    { type: "image", image: Uint8Array.of(1, 2, 3) },
    { type: "image", image: new URL("https://example.com/a.png") },
  ]);

  const resent = [
    ...expected.messages.slice(0, 21).map(({ message }) => message),
    ...historyOf(speak("anthropic", chatter(12))),
  ];
  const { request } = await thread.fit({ ...expected.request, messages: resent });
  expect((await thread.messages({ offset: 20, limit: 2 })).map(({ seq }) => seq)).toEqual([21, 27]);
  expect([request.messages[1].content, digestIn(request)]).toEqual([
    "My booking is QX7731.",
    expect.stringContaining("#2-"),
  ]);
});

describe("what the layers stored in format 1", () => {
  const expected = JSON.parse(fixture("format-1-layers.json"));
  const open = () => opened(`sqlite:${file("copy.db", fixture("format-1-layers.db"))}`);
  const asJson = (value) => JSON.parse(JSON.stringify(value));

  it("gives a thread's cuts, metrics and snapshots", async () => {
    const thread = await (await open()).getThread("work");
    expect((await thread.context()).request).toEqual(expected.request);
    expect(asJson((await inspect(thread)).compactions)).toMatchObject(expected.compactions);
    expect(asJson(await metricTrend(thread, "score"))).toEqual(expected.trend);
    expect(asJson(await listSnapshots(thread))).toMatchObject(expected.snapshots);
    await restoreSnapshot(thread, "early");
    expect((await thread.context()).request).toEqual(expected.earlyRequest);
  });

  it("gives a chat, a session, a discussion and a call", async () => {
    const memory = await open();
    expect(await chatStore(memory).load("chat")).toEqual(expected.chat);
    expect(await threadSession(await memory.getThread("session")).getItems()).toEqual(expected.items);
    expect(asJson((await getDiscussion(memory, expected.discussion.id)).turns)).toEqual(expected.discussion.turns);
    expect((await startCall({ memory, id: "call" })).history).toEqual(expected.history);
  });

  it.each(Object.keys(expected.resent))("still knows a history of %s that is sent again", async (format) => {
    const thread = await (await open()).getThread(format);
    const { version } = await thread.info();
    await thread.fit(expected.resent[format]);
    expect(await thread.info()).toMatchObject({ version, messageCount: version });
  });
});
