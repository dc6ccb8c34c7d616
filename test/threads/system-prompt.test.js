import { describe, expect, it } from "vitest";
import { countTokens } from "../../src/index.ts";
import { requestAt } from "../../src/insight/index.ts";
import { accepted } from "../support/provider.js";
import { prose, textIn } from "../support/texts.js";
import { contentsOf, newThread, reply, seqsOf, user, watchedThread } from "../support/threads.js";

describe("setSystemPrompt", () => {
  it("stores the prompt once, and then replaces it in place, for every process", async () => {
    const { thread, elsewhere, seen } = await watchedThread({ body: { model: "gpt-5" } });
    await Promise.all([thread, await elsewhere()].map((one) => one.setSystemPrompt("Speak English.")));
    await thread.append(user("Hello."));
    await thread.context();
    const { seq } = await thread.append(reply("Hi."));
    await thread.append(user("Go on."));

    const writes = seen.writes.length;
    await thread.setSystemPrompt("Speak English.");
    expect(seen.writes).toHaveLength(writes);

    await (await elsewhere()).setSystemPrompt("Speak French.");
    expect((await thread.context()).request.messages[0]).toEqual({ role: "system", content: "Speak French." });
    expect(await contentsOf(thread)).toEqual(["Speak French.", "Hello.", "Hi.", "Go on."]);
    expect(await seqsOf(thread)).toEqual([1, 2, 3, 4]);
    expect((await requestAt(thread, seq)).request.messages[0].content).toBe("Speak English.");
  });

  it("keeps the role and metadata of the message that it replaces, and a second system message", async () => {
    const thread = await newThread({ body: { model: "gpt-5" } });
    await thread.append({ role: "developer", content: "Old." }, { metadata: { by: "ops" } });
    await thread.append([{ role: "system", content: "Second." }, user("Hello.")]);
    await thread.setSystemPrompt("New.");
    expect(await thread.messages({ limit: 2 })).toMatchObject([
      { message: { role: "developer", content: "New." }, metadata: { by: "ops" } },
      { message: { content: "Second." } },
    ]);
  });

  it.each([
    ["openai-chat", { model: "gpt-5" }],
    ["openai-responses", { model: "gpt-5" }],
    ["anthropic", { model: "claude-opus-4-8", max_tokens: 100 }],
    ["gemini", { model: "gemini-2.5-pro" }],
  ])("fits a longer prompt after a compaction, in %s", async (format, body) => {
    const thread = await newThread({ format, body, budget: 2000 });
    await thread.setSystemPrompt("Be brief.");
    for (let at = 0; at < 20; at++) await thread.append([user(prose(60, at)), reply(prose(90, at + 100))]);
    await thread.append(user("And now?"));
    await thread.context();
    await thread.setSystemPrompt(`Be thorough. ${prose(350, 7)}`);
    const { request, report } = await thread.context();
    expect(await accepted(format, request)).toBe(true);
    expect(report.tokensAfter).toBeLessThanOrEqual(2000);
    expect(textIn(request)).toContain("Be thorough.");
    expect(textIn(request)).not.toContain("Be brief.");
  });

  it("leaves a message with the same text as it is, with its cache marker", async () => {
    const content = [{ type: "text", text: "Be brief.", cache_control: { type: "ephemeral" } }];
    const thread = await newThread();
    await thread.append({ role: "system", content });
    await thread.setSystemPrompt("Be brief.");
    expect(await contentsOf(thread)).toEqual([content]);
  });

  it("counts afresh when most of what the provider counted has gone", async () => {
    const thread = await newThread({ body: { model: "gpt-5" } });
    await thread.setSystemPrompt("x ".repeat(1000));
    await thread.append(user("Hello."));
    await thread.context();
    await thread.append(reply("Hi."), { usage: { prompt_tokens: 900, completion_tokens: 2 } });
    await thread.setSystemPrompt("y");
    await thread.append(user("Go on."));
    const { request, report } = await thread.context();
    expect(report.tokensAfter).toBe((await countTokens(request)).total);
  });

  it("does not bring back what was erased from the prompt", async () => {
    const thread = await newThread({ body: { model: "gpt-5" } });
    await thread.setSystemPrompt("The password is hunter2.");
    await thread.erase({ text: "hunter2" });
    await thread.setSystemPrompt("The password is hunter2.");
    expect(await contentsOf(thread)).toEqual(["The password is [erased]."]);
  });

  it("rejects a blank text, and a thread that starts with another message", async () => {
    const thread = await newThread();
    for (const text of [" ", undefined])
      await expect(thread.setSystemPrompt(text)).rejects.toMatchObject({ code: "invalid_input" });
    await thread.append(user("Hello."));
    await expect(thread.setSystemPrompt("Be brief.")).rejects.toThrow(/does not start with a system message/);
    expect(await contentsOf(thread)).toEqual(["Hello."]);
  });
});
