import { describe, expect, it } from "vitest";
import { renderDigest } from "../../src/digest/frame.ts";
import { withRecallHint, writeRecallHint } from "../../src/digest/recall-hint.ts";
import { pastView } from "../../src/insight/past-view.ts";
import { markCutHandles, markDigestHandles, wordMarker } from "../../src/server/page/marks.ts";
import { changesPage } from "../../src/server/page/request-changes.ts";
import { contextPage, rawPage } from "../../src/server/page/request-page.ts";
import { describeStore } from "../../src/server/store-address.ts";
import { accessThread } from "../../src/threads/internal.ts";
import { chatter } from "../support/texts.js";
import { chat, newThread, opened, reply, user } from "../support/threads.js";

const marked = (text, marks) => marks.map(({ start, end }) => text.slice(start, end));

/** Makes a request and answers it. Returns that request, and the view of it. */
async function answer(thread, ask, options) {
  await thread.append(user(ask));
  const { request } = await thread.context(options);
  await thread.append(reply("Done."));
  return { request, view: await accessThread(thread).read((branch) => pastView(branch, branch.tip)) };
}

describe("what the page marks", () => {
  it("is a digest's own handles, and none that it quotes", () => {
    const lines = ["#3 Fix #40 first. (#5 and #6 may have changed this.)", "#7.2 read notes:\n```\n#41 is open\n```"];
    const digest = withRecallHint(
      renderDigest("#1-9", [{ title: "Notes on #42", lines }]),
      writeRecallHint({ name: "recall" }),
    );
    expect(marked(digest, markDigestHandles(digest))).toEqual(["#1-9", "#3", "#5", "#6", "#7.2"]);
  });

  it("is both handles of a stub", () => {
    const stub = "[Output #8.1 pruned: duplicate of #4]";
    expect(marked(stub, markCutHandles(stub, "See #4."))).toEqual(["#8.1", "#4"]);
  });

  it("is a recalled passage's handle, with its own thread", async () => {
    const memory = await opened("memory:");
    const options = { project: "erika", budget: 4000, policy: { recall: "project" } };
    const other = await memory.createThread({ id: 'see #3 "b"', ...options });
    await other.append([user("My locker code for ticket #9 is quokka-5512."), reply("Noted."), ...chat(chatter(4))]);
    const { view } = await answer(await memory.createThread(options), "What is my locker code?");
    const [{ text, handles }] = contextPage(view).rows.find(({ state }) => state === "recalled").parts;
    expect(marked(text, handles)).not.toContain("#9");
    expect([marked(text, handles)[0], handles[0].thread]).toEqual(["#1", other.id]);
  });

  it.each([
    ["refunds", "Refunded, no fund", ["Refunded"]],
    ["cart", "src/cart/total.ts", ["cart"]],
    ["東京", "明日は東京へ行きます", ["東京"]],
  ])("is the words that a search for %s finds", (query, text, words) => {
    expect(marked(text, wordMarker(query)(text))).toEqual(words);
  });
});

describe("a request on the page", () => {
  it("has a row for each message, where the provider wants them joined", async () => {
    const body = { model: "gemini-2.5-pro", contents: [] };
    const thread = await newThread({ budget: 1200, format: "gemini", body });
    await thread.append(chat(chatter(20)));
    const { view } = await answer(thread, "Well?");
    const { rows } = contextPage(view);
    expect(rows[0]).toMatchObject({ state: "digest", seq: undefined });
    expect(rows.slice(1).map(({ seq }) => seq)).toEqual(view.planned.plan.slots.map(({ messages }) => messages[0].seq));
  });

  it("is whole across its raw pages", async () => {
    const { view, request } = await answer(await newThread({ budget: 900_000 }), "a🙂".repeat(140_000));
    const pages = [1, 2, 3].map((page) => rawPage(view, page));
    expect(pages.map(({ pages, text }) => [pages, text.isWellFormed()])).toEqual(Array(3).fill([3, true]));
    expect(JSON.parse(pages.map(({ text }) => text).join(""))).toEqual(request);
  });

  it("differs from the one before in its budget, prompt, tools, fields and messages", async () => {
    const tool = (name) => ({ name, input_schema: { type: "object" } });
    const body = { model: "claude-sonnet-4-5", max_tokens: 100, system: "Be kind.\nBe brief.", tools: [tool("a")] };
    const thread = await newThread({ budget: 5000, format: "anthropic", body });
    const before = await answer(thread, "One.");
    await thread.update({ budget: 6000 });
    const after = await answer(thread, "Two.", {
      body: { ...body, max_tokens: 200, system: "Be kind.\nBe long.", tools: [tool("b")] },
    });
    expect(changesPage(before.view, after.view).rows).toMatchObject([
      { name: "budget", lines: ["-5000", "+6000"] },
      { name: "system prompt", lines: ["-Be brief.", "+Be long."] },
      { name: "tool a", kind: "removed" },
      { name: "other fields", lines: ["-max_tokens: 100", "+max_tokens: 200"] },
      { name: "tool b", kind: "added" },
      { seq: 2, kind: "added" },
      { seq: 3, kind: "added", excerpt: "Two." },
    ]);
  });
});

it.each([
  ["redis://me:hunter2@db:6379/1", " --store redis://me:PASSWORD@db:6379/1"],
  [
    "postgres://db/chat?sslmode=require&password=hunter2",
    " --store 'postgres://db/chat?sslmode=require&password=PASSWORD'",
  ],
  ["sqlite:/data/it's here.db", " --store 'sqlite:/data/it'\\''s here.db'"],
  ["sqlite:chat.db", ` --store sqlite:${process.cwd()}/chat.db`],
])("names the store %s for a shell in any folder, with no password", (address, flag) => {
  expect(describeStore(address).flag).toBe(flag);
  expect(JSON.stringify(describeStore(address))).not.toContain("hunter2");
});
