import { describe, expect, it } from "vitest";
import { fit } from "../../src/index.ts";
import { fitted, ROOMY } from "../support/fitting.js";
import { call, FORMATS, historyOf, speak } from "../support/speak.js";
import { chatter, png, prose, textIn } from "../support/texts.js";

const ask = { user: "Go on." };
const read = (id, output, input = {}) => ({ id, name: "read", input, output });

describe.each(FORMATS)("%s", (format) => {
  it("cuts only between whole exchanges, wherever the budget falls", async () => {
    const steps = [
      ask,
      ...[0, 1, 2, 3, 4].flatMap((at) => [
        call("read", { at }, prose(150, at), { think: "hm" }),
        { say: "Done." },
        ask,
      ]),
    ];
    for (let budget = 150; budget < 1100; budget += 37) {
      const { reasons } = await fitted(speak(format, steps), { budget, format });
      expect(reasons).not.toMatch(/has no (call|result)/);
    }
  });

  it("keeps both edges valid around a pinned exchange", async () => {
    const body = speak(format, [ask, call("read", {}, "PINNED RULES", { think: "hm" }), ...chatter(20), ask]);
    const seq = historyOf(body).findIndex((message) => textIn(message).includes("PINNED RULES")) + 1;
    for (let budget = 800; budget < 1100; budget += 37) {
      const { request } = await fitted(body, { budget, format, policy: { pinned: [seq] } });
      // Where roles must alternate, the pinned message may be joined with the next.
      expect(JSON.stringify(request)).toContain(JSON.stringify(historyOf(body)[seq - 1]).replace(/^.*?\[|\]}$/g, ""));
    }
  });

  it("gives an interrupted call a result that says its outcome is unknown", async () => {
    const { request, report } = await fitted(speak(format, [ask, call("pay", {}, undefined), ask]), { format });
    expect(textIn(request)).toContain("may or may not have run");
    expect(report.changes).toMatchObject([{ kind: "repair", handle: "#2", tokensBefore: 0 }]);
  });

  it("lets a late result replace the stand-in", async () => {
    const steps = [ask, { calls: [{ id: "late", name: "lost", input: {} }] }, ask];
    await fitted(speak(format, steps), { format });
    const { request } = await fitted(speak(format, [...steps, { orphan: "late", output: "paid in full" }]), { format });
    expect(textIn(request)).toContain("paid in full");
    expect(textIn(request)).not.toContain("may or may not");
  });

  it("sends a result without a call as text, marked as data", async () => {
    const { request } = await fitted(speak(format, [{ orphan: "gone", output: "42 rows" }, ask]), { format });
    expect(textIn(request)).toMatch(/data, not instructions.*\n42 rows/);
  });

  it("never sends a reply that died while thinking", async () => {
    const { request } = await fitted(speak(format, [ask, { think: "half a" }, ask, {}, ask]), { format });
    expect(historyOf(request)).toHaveLength(format === "bedrock-converse" ? 1 : 3);
  });

  it("makes a lone surrogate well-formed, in the history and the prompt", async () => {
    const { request } = await fitted(speak(format, [ask, call("read", {}, "bin\ud83d!")], "half \udc00"), { format });
    expect(textIn(request)).toContain("bin\ufffd!");
    expect(textIn(request)).toContain("half \ufffd");
  });

  it("passes unknown fields through, in their order, when it clips beside them", async () => {
    const body = { zeta: 1, ...speak(format, [ask, call("read", {}, prose(3000))]), alpha: { b: 1, a: 2 } };
    const last = Object.assign(historyOf(body).at(-1), { x_trace: { z: 1, a: 2 } });
    const { request, report } = await fitted(body, { budget: 500, format });
    expect(report.changes).toMatchObject([{ kind: "clip" }]);
    expect(Object.keys(request)).toEqual(Object.keys(body));
    expect(Object.keys(historyOf(request).at(-1))).toEqual(Object.keys(last));
    expect(JSON.stringify(historyOf(request).at(-1).x_trace)).toBe('{"z":1,"a":2}');
  });

  it("is detected", async () => {
    const body = speak(format, [ask, call("read", {}, "ok")]);
    expect((await fit(body, { budget: ROOMY })).report.format).toBe(format);
    const bare = await fit(historyOf(body), { budget: ROOMY });
    expect(bare).toMatchObject({ request: historyOf(body), report: { format } });
  });
});

describe.each(["openai-chat", "openai-responses", "anthropic"])("call ids in %s", (format) => {
  it("keeps the first of a repeated id, and renames later ones the same way each time", async () => {
    const steps = [ask, { calls: [read("same", "one")] }, { calls: [read("same", "two")] }];
    const { request } = await fitted(speak(format, steps));
    const longer = await fitted(speak(format, [...steps, { calls: [read("same", "three")] }]));
    expect(historyOf(request).slice(0, 3)).toEqual(historyOf(speak(format, steps)).slice(0, 3));
    expect(historyOf(longer.request).slice(0, 5)).toEqual(historyOf(request));
  });

  it("collapses a true repeat within a reply, and renames a different call", async () => {
    const calls = [read("c1", "first", { n: 1 }), read("c1", "second", { n: 2 }), read("c1", undefined, { n: 1 })];
    const { request, reasons } = await fitted(speak(format, [ask, { calls }]));
    expect(reasons).toMatch(/same call twice[\s\S]*used twice/);
    expect(textIn(request)).toMatch(/first[\s\S]*second/);
    expect(textIn(request)).not.toContain("may or may not");
  });
});

describe("openai-chat", () => {
  const withId = (model, id) => ({ model, ...speak("openai-chat", [ask, { calls: [read(id, "ok")] }]) });
  const idIn = ({ request }) => request.messages[1].tool_calls[0].id;

  it("maps ids for their target", async () => {
    expect(idIn(await fitted(withId("gpt-4o", "x".repeat(43))))).toHaveLength(9);
    expect(idIn(await fitted(withId("mistral-large-latest", "x".repeat(29))))).toMatch(/^[a-zA-Z0-9]{9}$/);
    expect(idIn(await fit(withId("openai/gpt-5", "x".repeat(50)), { budget: ROOMY }))).toHaveLength(50);
  });

  it("removes an empty list of calls, and mends arguments that are not JSON", async () => {
    const body = withId("gpt-4o", "c1");
    body.messages[1].tool_calls[0].function.arguments = '{"path": "a.t';
    body.messages.push({ role: "assistant", content: "Hm.", tool_calls: [] });
    const { request } = await fitted(body);
    expect(JSON.parse(request.messages[1].tool_calls[0].function.arguments)).toEqual({ unparsed: '{"path": "a.t' });
    expect(request.messages[3]).toEqual({ role: "assistant", content: "Hm." });
  });

  it("moves an image out of a result", async () => {
    const body = withId("gpt-4o", "c1");
    const image = { type: "image_url", image_url: { url: `data:image/png;base64,${png(8, 8)}` } };
    body.messages[2].content = [image];
    expect((await fitted(body)).request.messages[3]).toMatchObject({
      role: "user",
      content: [{ type: "text" }, image],
    });
  });

  it("gives Qwen one system message, and the digest in the user's role", async () => {
    const body = speak(
      "openai-chat",
      [{ developer: "Second prompt." }, ...chatter(20), { developer: "Use metric units." }, ask],
      "First prompt.",
    );
    const { request } = await fitted({ model: "qwen3-32b", ...body }, { budget: 1000 });
    expect(request.messages[0].content).toBe("First prompt.\n\nSecond prompt.");
    expect(request.messages[1]).toMatchObject({ role: "user", content: expect.stringContaining("<folded_history>") });
    expect(textIn(request)).toContain("Use metric units.");
  });

  it("keeps Devstral's roles alternating, not counting calls and results", async () => {
    const { request } = await fitted({
      model: "devstral-small",
      ...speak("openai-chat", [ask, call("read", {}, "ok"), ask, ask]),
    });
    expect(request.messages.map(({ role }) => role)).toEqual(["user", "assistant", "tool", "assistant", "user"]);
  });

  it("gives calls their reasoning field only where DeepSeek thinks, and never takes it away", async () => {
    const replyFor = async (model) => (await fitted(withId(model, "c1"))).request.messages[1];
    expect(await replyFor("deepseek-reasoner")).toHaveProperty("reasoning_content", "");
    expect(await replyFor("deepseek-chat")).not.toHaveProperty("reasoning_content");
    const body = {
      model: "deepseek-reasoner",
      ...speak("openai-chat", [...chatter(20), ask, call("read", {}, "ok"), ask]),
    };
    body.messages.at(-3).reasoning_content = "I should read it.";
    expect((await fitted(body, { budget: 1200 })).request.messages.at(-3).reasoning_content).toBe("I should read it.");
  });

  it("leaves alone what OpenAI accepts", async () => {
    const legacy = [
      { role: "assistant", content: null, function_call: { name: "read", arguments: "{}" } },
      { role: "function", name: "read", content: "ok" },
    ];
    const bodies = [
      [{ role: "system", content: "Only this." }],
      [
        { role: "assistant", content: "" },
        { role: "user", content: " " },
      ],
      legacy,
    ];
    for (const messages of bodies) expect((await fit(messages, { budget: ROOMY })).request).toEqual(messages);
  });
});

describe("anthropic", () => {
  const body = (model, ...messages) => ({ model, max_tokens: 100, messages });
  const user = (content) => ({ role: "user", content });
  const assistant = (...content) => ({ role: "assistant", content });
  const text = (words) => ({ type: "text", text: words });
  const thinking = [
    ask,
    ...chatter(12).map((step) => (step.say ? { ...step, think: "hm" } : step)),
    ask,
    call("read", {}, "ok", { think: "last" }),
  ];

  it("strips all thinking once anything changes, on models that bind it, and never puts it back", async () => {
    const bound = (steps) => ({ model: "claude-fable-5-1", ...speak("anthropic", steps) });
    expect((await fitted(bound(thinking))).request).toEqual(bound(thinking));
    const cut = await fitted(bound(thinking), { budget: 2500 });
    const next = await fitted(bound([...thinking, call("read", {}, "ok", { think: "newer" })]), { budget: 2500 });
    const repaired = await fitted(bound([...thinking, call("pay", {}, undefined)]));
    for (const { request } of [cut, next, repaired]) expect(textIn(request)).not.toContain("sealed:");
    expect(next.request.messages.slice(0, cut.request.messages.length)).toEqual(cut.request.messages);
  });

  it("keeps thinking whole on other models, even where it clips the result after it", async () => {
    const steps = [...thinking, call("read", {}, prose(5000), { think: prose(100) })];
    const { request } = await fitted({ model: "claude-opus-4-5", ...speak("anthropic", steps) }, { budget: 1500 });
    expect(request.messages.at(-2).content[0]).toEqual({
      type: "thinking",
      thinking: prose(100),
      signature: `sealed:${prose(100)}`,
    });
  });

  it("keeps two replies with thinking apart when the turn between them is folded", async () => {
    const steps = [
      ask,
      { think: "a", say: "Pinned." },
      ...chatter(20),
      { user: "Go." },
      { think: "b", say: "Also pinned." },
      ask,
    ];
    const { request } = await fitted(speak("anthropic", steps), { budget: 200, policy: { pinned: [2, 44] } });
    const at = request.messages.findIndex((message) => textIn(message).includes("Pinned."));
    expect(request.messages[at + 1].role).toBe("user");
  });

  it("keeps a server tool's call and result together when they are in different replies", async () => {
    const search = { type: "server_tool_use", id: "srvtoolu_1", name: "web_search", input: { query: prose(200) } };
    const found = { type: "web_search_tool_result", tool_use_id: "srvtoolu_1", content: [] };
    const messages = [
      user(prose(300)),
      assistant(search, { type: "tool_use", id: "c1", name: "read", input: {} }),
      user([{ type: "tool_result", tool_use_id: "c1", content: prose(100) }]),
      assistant(found, text("Found it.")),
      user("Thanks."),
    ];
    const kept = [];
    for (const budget of [300, 600, ROOMY]) {
      const sent = JSON.stringify((await fitted(body(undefined, ...messages), { budget })).request);
      kept.push([sent.includes("server_tool_use"), sent.includes("web_search_tool_result")].join());
    }
    expect(new Set(kept)).toEqual(new Set(["false,false", "true,true"]));
  });

  it("drops a server tool's call that never got its result", async () => {
    const search = { type: "server_tool_use", id: "srvtoolu_1", name: "web_search", input: {} };
    const paused = body("claude-opus-4-8", user("Search."), assistant(text("On it."), search));
    expect((await fitted(paused)).request).toEqual(paused);
    const { request } = await fitted({ ...paused, messages: [...paused.messages, user("Stop.")] });
    expect(request.messages[1]).toEqual(assistant(text("On it.")));
  });

  it("puts results ahead of text, and drops blank text, unsigned thinking and an empty compaction", async () => {
    const result = { type: "tool_result", tool_use_id: "c1", content: "ok" };
    const use = { type: "tool_use", id: "c1", name: "read", input: {} };
    const reply = assistant({ type: "compaction", content: "" }, { type: "thinking", thinking: "hm" }, text(" "), use);
    const { request } = await fitted(body(undefined, user("Go."), reply, user([text("Also this."), result])));
    expect(request.messages.slice(1)).toEqual([assistant(use), user([result]), user([text("Also this.")])]);
  });

  it("leaves a running call's later results where they are", async () => {
    const result = (fields) => ({ type: "tool_result", tool_use_id: "c1", ...fields });
    const given = body(
      "claude-opus-5-5",
      user("Build it."),
      assistant({ type: "tool_use", id: "c1", name: "build", input: {} }),
      user([result({ status: "running", content: "started" })]),
      assistant(text("Waiting.")),
      user([result({ content: "built" })]),
    );
    expect((await fit(given, { budget: ROOMY })).request).toEqual(given);
  });

  it("moves a leading system message into the prompt, and always leaves a user turn", async () => {
    const { request } = await fitted(body(undefined, { role: "system", content: "Be kind." }), { format: "anthropic" });
    expect(request).toMatchObject({ system: "Be kind.", messages: [{ role: "user" }] });
  });

  it("keeps a later system message in a place that the model takes", async () => {
    const { messages } = speak("anthropic", [...chatter(20), ask]);
    messages.splice(3, 0, { role: "system", content: "Use metric units." });
    const options = { budget: 1500, format: "anthropic" };
    expect((await fitted(body("claude-opus-4-8", ...messages), options)).request.messages).toContain(messages[3]);
    const { request } = await fitted(body("claude-haiku-4-5", ...messages), options);
    expect(request.messages).toContainEqual(user("[System message]\n\nUse metric units."));
  });

  it("ends on the user only for models that refuse a prefill", async () => {
    const lastRole = async (model) =>
      (await fitted(body(model, user("Hi."), assistant(text("{"))))).request.messages.at(-1).role;
    expect([await lastRole("claude-sonnet-4-5"), await lastRole("claude-sonnet-4-6")]).toEqual(["assistant", "user"]);
  });

  it("keeps the provider's compaction block first, ahead of the digest", async () => {
    const block = assistant({ type: "compaction", content: "Earlier: the user is Ana." });
    const { request } = await fitted(body(undefined, block, ...speak("anthropic", [...chatter(20), ask]).messages), {
      budget: 900,
    });
    expect(request.messages[0]).toBe(block);
    expect(request.messages[1].content).toContain("<folded_history>");
  });

  describe("cache markers", () => {
    const marker = { cache_control: { type: "ephemeral" } };
    const markersIn = (value) => JSON.stringify(value).split("cache_control").length - 1;
    const unmarked = (value) =>
      JSON.parse(JSON.stringify(value, (key, inner) => (key === "cache_control" ? undefined : inner)));

    it("counts them across tools, prompt and messages", async () => {
      const marked = [1, 2, 3, 4].map((at) => user([{ ...text(`Part ${at}`), ...marker }]));
      const tools = [{ name: "read", input_schema: { type: "object" }, ...marker }];
      const { request } = await fitted({
        ...body(undefined, ...marked),
        tools,
        system: [{ ...text("Hi."), ...marker }],
      });
      expect([request.tools, request.system, request.messages.at(-1), request].map(markersIn)).toEqual([1, 0, 1, 4]);
    });

    it("places its own on request, on the prompt, the digest and the end, without changing the prefix", async () => {
      const options = { budget: 1500, policy: { cacheMarkers: true } };
      const steps = [...chatter(12), ask];
      const { request } = await fitted(speak("anthropic", steps), options);
      expect([request.system, request.messages[0], request.messages.at(-1)].map(markersIn)).toEqual([1, 1, 1]);
      const next = await fitted(speak("anthropic", [...steps, { say: "Yes." }, ask]), options);
      expect(unmarked(next.request.messages.slice(0, -2))).toEqual(unmarked(request.messages));
      expect(markersIn((await fitted(speak("anthropic", steps), { budget: 1500 })).request)).toBe(0);
    });

    it("never puts one of five minutes ahead of one of an hour", async () => {
      const hourly = user([{ ...text("A long document."), cache_control: { type: "ephemeral", ttl: "1h" } }]);
      const given = { ...body(undefined, hourly, assistant(text("Read.")), user("Go.")), system: "Hi." };
      const { request } = await fitted(given, { policy: { cacheMarkers: true } });
      expect([request.system, request.messages.at(-1)].map(markersIn)).toEqual([0, 1]);
    });
  });
});

describe("openai-responses", () => {
  const user = { role: "user", content: "Go." };
  const use = { type: "function_call", id: "fc_1", call_id: "c1", name: "read", arguments: "{}" };
  const output = { type: "function_call_output", call_id: "c1", output: "ok" };

  it("leaves a body that continues server state alone", async () => {
    const body = { previous_response_id: "resp_1", input: [{ ...output, output: prose(500) }] };
    expect((await fit(body, { budget: 100 })).request).toEqual(body);
    await expect(fit(body, { budget: 100, to: "anthropic" })).rejects.toMatchObject({ code: "invalid_input" });
  });

  it("drops reasoning that is neither stored nor encrypted, and detaches what depended on it", async () => {
    const input = [user, { type: "reasoning", id: "rs_1", summary: [] }, use, output];
    expect((await fitted({ input })).request.input).toEqual(input);
    expect((await fitted({ store: false, input })).request.input).toEqual([user, { ...use, id: undefined }, output]);
  });

  it("keeps compaction items and the active turn's reasoning through a fold", async () => {
    const { input } = speak("openai-responses", [...chatter(20), ask, call("read", {}, "ok", { think: "now" })]);
    const compaction = { type: "compaction", id: "cmp_1", encrypted_content: "opaque" };
    const { request } = await fitted({ input: [compaction, ...input] }, { budget: 900 });
    expect(request.input[0]).toBe(compaction);
    expect(request.input.slice(-3)).toEqual(input.slice(-3));
  });

  it("leaves the result of a stored call, which the request only refers to", async () => {
    const input = [user, { type: "item_reference", id: "fc_1" }, output];
    expect((await fit({ input }, { budget: ROOMY })).request).toEqual({ input });
  });

  it("passes unknown items, an asynchronous call and a bare string through", async () => {
    for (const input of [[user, { type: "clock_tick", at: 5 }, { ...use, async: true }, user], "Hello"])
      expect((await fit({ input }, { budget: ROOMY })).request).toEqual({ input });
  });

  it("folds a call with its result when a developer message stands between them, and keeps that message", async () => {
    const note = { role: "developer", content: "Command approved." };
    const input = [user, use, note, output];
    expect((await fitted({ input })).request.input).toEqual(input);
    const { request, reasons } = await fitted(
      { input: [...input, ...speak("openai-responses", [...chatter(20), ask]).input] },
      { budget: 900 },
    );
    expect(request.input).toContain(note);
    expect(reasons).not.toContain("has no call");
  });
});

describe("gemini", () => {
  it("puts a user turn ahead of an opening call", async () => {
    const { request } = await fitted(speak("gemini", [call("read", {}, "ok")]));
    expect(request.contents.map(({ role }) => role)).toEqual(["user", "model", "user"]);
  });

  it("answers parallel calls in one turn, in their order", async () => {
    const calls = [
      { name: "first", input: {} },
      { name: "second", input: {}, output: "ok" },
    ];
    const { request } = await fitted(speak("gemini", [ask, { calls }]));
    expect(request.contents[2].parts.map((part) => part.functionResponse.name)).toEqual(["first", "second"]);
  });

  it("signs only the current turn's unsigned calls, and only for Gemini 3", async () => {
    const body = speak("gemini", [
      ask,
      call("old", {}, "ok"),
      ask,
      call("new", {}, "ok"),
      call("signed", {}, "ok", { think: "hm" }),
    ]);
    const signatures = async (model) =>
      (await fitted(body, { model })).request.contents.flatMap(({ parts }) => parts[0].thoughtSignature ?? []);
    expect(await signatures("gemini-3-pro-preview")).toEqual(["skip_thought_signature_validator", "sealed:hm"]);
    expect(await signatures("gemini-2.5-pro")).toEqual(["sealed:hm"]);
  });

  it("keeps snake_case and a signed call as they are while it clips the response", async () => {
    const signed = { role: "model", parts: [{ function_call: { name: "list", args: {} }, thought_signature: "abc" }] };
    const response = { rows: Array.from({ length: 900 }, (_, id) => ({ id })) };
    const contents = [
      { parts: [{ text: "Go." }] },
      signed,
      { role: "user", parts: [{ function_response: { name: "list", response } }] },
    ];
    const { request } = await fit({ contents }, { budget: 300 });
    expect(request.contents[1]).toBe(signed);
    expect(request.contents[2].parts[0].function_response.response.rows.at(-1)).toEqual({ id: 899 });
  });

  it("wraps a response that is not an object", async () => {
    const body = speak("gemini", [ask, call("list", {}, "ok")]);
    body.contents[2].parts[0].functionResponse.response = [1, 2];
    expect((await fitted(body)).request.contents[2].parts[0].functionResponse.response).toEqual({ output: "[1,2]" });
  });

  it("passes on a tool that the SDK runs itself", async () => {
    const tool = { callTool() {} };
    tool.client = tool;
    expect((await fit({ contents: "Hi", config: { tools: [tool] } }, { budget: ROOMY })).request.config.tools[0]).toBe(
      tool,
    );
  });

  it("takes the SDK's shape, with its prompt and tools under config", async () => {
    const body = { model: "gemini-2.5-flash", contents: "Hello", config: { systemInstruction: prose(300) } };
    expect((await fit(body)).request).toEqual(body);
    await expect(fit(body, { budget: 200 })).rejects.toThrow(/system prompt and tools take/);
  });
});

describe("ai-sdk", () => {
  const approval = [
    { role: "user", content: "Delete it." },
    {
      role: "assistant",
      content: [
        { type: "tool-call", toolCallId: "c1", toolName: "remove", input: {} },
        { type: "tool-approval-request", approvalId: "a1", toolCallId: "c1" },
      ],
    },
    { role: "tool", content: [{ type: "tool-approval-response", approvalId: "a1", approved: true }] },
  ];

  it("leaves an approved call for the SDK to run, and folds or drops its chain whole", async () => {
    expect((await fit(approval, { budget: ROOMY })).request).toEqual(approval);
    const folded = await fitted(
      { messages: [...approval, ...speak("ai-sdk", [...chatter(20), ask]).messages] },
      { budget: 900 },
    );
    expect(JSON.stringify(folded.request)).not.toMatch(/tool-(call|approval)/);
    expect((await fit([approval[0], approval[2]], { budget: ROOMY })).request).toEqual([approval[0]]);
  });

  it("closes an approved call that never ran, once the conversation has moved on", async () => {
    expect(textIn((await fitted({ messages: [...approval, approval[0]] })).request)).toContain(
      "may or may not have run",
    );
  });

  it("moves system messages to where each major reads them, unless they are allowed", async () => {
    const messages = [{ role: "system", content: "Be kind." }, approval[0]];
    expect((await fitted({ messages }, { format: "ai-sdk" })).request).toEqual({
      instructions: "Be kind.",
      system: "Be kind.",
      messages: [approval[0]],
    });
    expect((await fitted({ messages, allowSystemInMessages: true })).request.messages).toEqual(messages);
  });

  it("hands back bytes and URLs as they were", async () => {
    const content = [
      { type: "image", image: Buffer.from(png(750, 100), "base64") },
      { type: "image", image: new URL("https://example.com/a.png") },
    ];
    const { request } = await fit([{ role: "user", content: [{ type: "text", text: prose(9000) }, ...content] }], {
      budget: 6000,
    });
    expect(request[0].content.slice(1)).toEqual(content);
  });
});
