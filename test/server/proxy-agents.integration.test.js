import { describe, expect, it } from "vitest";
import { recallTool } from "../../src/index.ts";
import { requestAt } from "../../src/insight/index.ts";
import { createToken } from "../../src/server/token.ts";
import { proxyHere } from "../support/proxy-here.js";
import { answerJson, proxyBefore, recordingUpstream } from "../support/proxying.js";
import { send } from "../support/serving.js";
import { chatter, prose } from "../support/texts.js";
import { chat, user } from "../support/threads.js";

const CHAT = "/v1/chat/completions";
const assistant = (content) => ({ role: "assistant", content });
const claudeCode = (session, agent) => ({
  "x-claude-code-session-id": session,
  ...(agent && { "x-claude-code-agent-id": agent }),
});
const codex = (session, agent = session) => ({ "session-id": session, "thread-id": agent });

async function proxying(options, respond) {
  const { origin, seen } = await recordingUpstream(respond);
  const warnings = [];
  const warn = (message) => warnings.push(message);
  const { url, memory } = await proxyHere(origin, { warn, ...options });
  const ask = (base, headers, messages = [user("Hello.")], more = {}) =>
    send(url, base + CHAT, {
      body: { model: "gpt-4.1", messages, ...more },
      headers: { authorization: "Bearer a", ...headers },
    });
  const list = async () => (await memory.listThreads()).threads.toSorted((a, b) => a.id.localeCompare(b.id));
  const names = async () => (await list()).map(({ id }) => id.replace(/@[\da-f]{32}$/, "")).sort();
  const open = async (name) => memory.getThread((await list()).find(({ id }) => id.startsWith(`${name}@`)).id);
  return { memory, ask, list, names, open, seen, warnings };
}

describe.each([
  ["Claude Code", claudeCode],
  ["Codex", codex],
])("the headers of %s", (_, as) => {
  it("give each session and subagent a thread under a base URL, and none without one", async () => {
    const { ask, names } = await proxying();
    await ask("", as("s0"));
    for (const headers of [as("s1"), as("s2"), as("s1", "a1"), as("s1/a1"), {}]) await ask("/threads/work", headers);
    expect(await names()).toEqual(["work", "work/s1", "work/s1%2Fa1", "work/s1/a1", "work/s2"]);
  });

  it("give way to a thread that the request itself names", async () => {
    const { ask, names } = await proxying();
    await ask("", { ...as("s1", "a1"), "x-threadfold-thread": "mine" });
    expect(await names()).toEqual(["mine"]);
  });

  it("do not reach the session of a caller with another key", async () => {
    const { ask, list } = await proxying();
    for (const authorization of ["Bearer a", "Bearer b"]) await ask("/threads/work", { ...as("s1"), authorization });
    expect(new Set((await list()).map(({ project }) => project)).size).toBe(2);
  });

  it("link a subagent to its session, even if it calls first", async () => {
    const { memory, ask, names, open } = await proxying();
    await Promise.all(
      ["okapi", "tapir"].map((animal) => ask("/threads/work", as("s1", animal), [user(`Count the ${animal} herd.`)])),
    );
    await ask("/threads/work", as("s1"));
    await ask("/threads/work", as("s2"));
    const [session, subagent, other] = await Promise.all(["work/s1", "work/s1/okapi", "work/s2"].map(open));
    expect(await session.search("okapi")).toMatchObject([{ thread: subagent.id }]);
    expect(await other.search("okapi")).toEqual([]);
    await memory.delete({ thread: session.id });
    expect(await names()).toEqual(["work/s2"]);
  });

  it("keep what came before the agent's own compaction within reach of recall", async () => {
    const { ask, open } = await proxying();
    const before = [user("The vault code is 48151."), assistant("Noted."), user("Go on.")];
    const after = [user("Summary: we spoke of a vault."), assistant("Yes."), user("Go on.")];
    for (const headers of [as("s1"), {}])
      for (const messages of [before, after]) await ask("/threads/work", headers, messages);
    const recall = async (name) => recallTool(await open(name)).run({ query: "vault code" });
    expect(await recall("work/s1")).toContain("48151");
    expect(await recall("work")).not.toContain("48151");
  });
});

describe("a proxy with an owner", () => {
  const owner = { secret: createToken(), project: "/home/ada/shop", thread: "today" };
  const base = `/threads/${owner.secret.value}`;

  it("keeps their threads in their project, whatever their token", async () => {
    const { ask, list, names } = await proxying({ owner });
    for (const authorization of ["Bearer first", "Bearer refreshed"])
      for (const headers of [claudeCode("s1"), claudeCode("s1", "a1"), {}, { "x-threadfold-thread": "mine" }])
        await ask(base, { ...headers, authorization });
    expect(await names()).toEqual(["mine", "s1", "s1/a1", "today"]);
    expect((await list()).map(({ project }) => project)).toEqual(Array(4).fill(owner.project));
    expect(JSON.stringify(await list())).not.toContain(owner.secret.value);
  });

  it("keeps anyone without the secret out of that project", async () => {
    const { ask, list } = await proxying({ owner });
    for (const other of ["", "/threads/today", "/threads/s1"]) await ask(other, claudeCode("s1"));
    expect((await list()).map(({ project }) => project)).toEqual(Array(2).fill(expect.stringMatching(/^proxy-/)));
  });
});

it("says once what budget would stop the thrashing, and that one does", async () => {
  const history = [{ role: "system", content: prose(3000, 1) }, ...chat(chatter(80))];
  const converse = async (budget) => {
    const { ask, warnings } = await proxying({ budget });
    for (let end = 2; end < history.length; end += 2) await ask("/threads/work", {}, history.slice(0, end));
    return warnings;
  };
  const warnings = await converse(5500);
  expect(warnings).toEqual([expect.stringMatching(/^A budget of 5,500 .* Give --budget \d+k or more\.$/)]);
  expect(await converse(1000 * /(\d+)k/.exec(warnings[0])[1])).toEqual([]);
});

it("sends Claude Code's billing line as it came, and takes it for no change of the prompt", async () => {
  const { url, seen, api } = await proxyBefore();
  const messages = [user("Go.")];
  for (const step of [0, 1, 2]) {
    const system = [`x-anthropic-billing-header: cch=${step};`, "Be brief."].map((text) => ({ type: "text", text }));
    const body = { model: "claude-opus-5-5", max_tokens: 2000, thinking: { type: "adaptive" }, system, messages };
    await send(url, "/threads/work/v1/messages", { body, headers: claudeCode("s1") });
    expect(seen.at(-1).json()).toEqual(body);
    const thinking = { type: "thinking", thinking: "Hm.", signature: `signed${step}` };
    messages.push(assistant([thinking, { type: "text", text: "Done." }]), user("More."));
  }
  const [{ id }] = (await api("threads")).threads;
  expect(JSON.stringify(await api("context", { id }))).toMatch(/^(?!.*cch=).*Be brief/);
});

it("answers a WebSocket's upgrade with 426, and does not ask the upstream", async () => {
  const { url, seen } = await proxyBefore();
  const reply = await send(url, "/threads/work/v1/responses", {
    headers: { connection: "Upgrade", upgrade: "WebSocket" },
  });
  expect([reply.status, reply.json().error.message]).toEqual([426, expect.stringContaining("over HTTP")]);
  expect(seen).toEqual([]);
});

it("summarizes a thread when serve is given a summarizer", async () => {
  const summary = "They planned the harvest.";
  const summarizer = await recordingUpstream((response) =>
    answerJson(response, { choices: [{ message: assistant(summary), finish_reason: "stop" }] }),
  );
  const flags = ["--summarizer-url", `${summarizer.origin}/v1`, "--summarizer-model", "gpt-4.1-mini"];
  const { url, seen } = await proxyBefore(undefined, ["--budget", "3000", ...flags]);
  const history = chat(chatter(200));
  for (let end = 1; end < history.length; end += 4)
    await send(url, `/threads/work${CHAT}`, { body: { model: "gpt-4.1", messages: history.slice(0, end) } });
  expect(summarizer.seen[0].json().model).toBe("gpt-4.1-mini");
  expect(seen.some(({ bytes }) => bytes.includes(summary))).toBe(true);
});

it("can give each past request as the upstream got it, but for what it never stores", async () => {
  const { ask, open, seen } = await proxying({ budget: 1200 }, (response, { json }) =>
    answerJson(response, {
      choices: [{ message: { ...assistant(prose(60, json().seed)), refusal: null }, finish_reason: "stop" }],
      usage: { prompt_tokens: 500, completion_tokens: 90 },
    }),
  );
  const messages = [];
  for (let seed = 0; seed < 15; seed++) {
    messages.push(user(prose(40, seed)));
    const more = { seed, temperature: 0.2, stop: ["END"], ...(seed === 14 && { user: "erika" }) };
    const { content } = (await ask("/threads/work", {}, messages, more)).json().choices[0].message;
    messages.push(assistant(content));
  }
  const thread = await open("work");
  await thread.update({ budget: 50_000 });
  for (const [at, { bytes }] of seen.slice(0, -1).entries()) {
    const { request, report: _, ...marks } = await requestAt(thread, 2 * at + 2);
    expect([JSON.stringify(request), marks]).toEqual([String(bytes), {}]);
  }
  const { report, missing } = await requestAt(thread, 30);
  expect([report.compactions > 0, missing]).toEqual([
    true,
    [{ kind: "field", description: expect.stringMatching(/^user /) }],
  ]);
});
