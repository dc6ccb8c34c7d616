import { describe, expect, it } from "vitest";
import { fit } from "../../src/index.ts";
import { fitted, ROOMY } from "../support/fitting.js";
import { throughAiSdk } from "../support/provider.js";
import { call, FORMATS, historyOf, speak } from "../support/speak.js";
import { png, textIn } from "../support/texts.js";

const data = png(640, 480);
const parameters = { type: "object", properties: { city: { type: "string" } }, required: ["city"] };
const original = {
  messages: [
    { role: "system", content: "Be brief." },
    {
      role: "user",
      content: [
        { type: "text", text: "Where is this?" },
        { type: "image_url", image_url: { url: `data:image/png;base64,${data}` } },
      ],
    },
    {
      role: "assistant",
      content: "Checking.",
      tool_calls: [{ id: "call_1", type: "function", function: { name: "weather", arguments: '{"city":"Oslo"}' } }],
    },
    { role: "tool", tool_call_id: "call_1", content: "Snow." },
  ],
  tools: [{ type: "function", function: { name: "weather", description: "The weather now.", parameters } }],
  tool_choice: "required",
  max_completion_tokens: 500,
};

const PAIRS = FORMATS.flatMap((from) => FORMATS.filter((to) => to !== from).map((to) => [from, to]));

describe("conversion", () => {
  it.each(PAIRS)(
    "carries the prompt, text, images, tools, calls and results through %s and %s",
    async (first, second) => {
      let request = original;
      for (const to of [first, second, "openai-chat"]) {
        const result = await fitted(request, { to });
        expect(result.report.changes).toEqual([]);
        request = result.request;
      }
      expect(request).toEqual(original);
    },
  );

  it("gives the AI SDK tools that it can send", async () => {
    const sent = await throughAiSdk((await fitted(original, { to: "ai-sdk" })).request);
    expect(sent.tools).toMatchObject([{ name: "weather", inputSchema: parameters }]);
  });

  it("reports what could not cross", async () => {
    const body = {
      ...speak("anthropic", [
        { user: "Hi." },
        { think: "hm", say: "Hello." },
        { user: [{ type: "image", source: { type: "file", file_id: "f1" } }] },
      ]),
      model: "claude-sonnet-4-5",
      tools: [{ type: "web_search_20250305", name: "web_search" }],
      top_k: 5,
    };
    const { request, report } = await fitted(body, { to: "gemini" });
    expect(report.changes.map(({ kind, handle }) => `${kind} ${handle}`)).toEqual(
      ["model", "tools", "top_k", "#2.1", "#3"].map((handle) => `omit ${handle}`),
    );
    expect(textIn(request)).toContain("[image #3 is not available here]");
  });

  it("names the new model, and counts for it", async () => {
    const { request, report } = await fit(
      { ...original, model: "gpt-4o" },
      { to: "anthropic", model: "claude-haiku-4-5" },
    );
    expect(request).toMatchObject({ model: "claude-haiku-4-5", max_tokens: 500 });
    expect(report).toMatchObject({ model: "claude-haiku-4-5", budget: 199_500 });
  });

  it.each([
    ["deepseek-reasoner", '"reasoning_content":""'],
    ["gemini-3-pro-preview", "skip_thought_signature_validator"],
  ])("gives parallel calls one reply, with what %s needs", async (model, field) => {
    const calls = ["a", "b"].map((id) => ({ id, name: id, input: {}, output: "ok" }));
    for (const format of ["openai-responses", "gemini"]) {
      const { request } = await fitted(speak(format, [{ user: "Go." }, { calls }]), { to: "openai-chat", model });
      expect(JSON.stringify(request.messages[1])).toContain(field);
    }
  });

  it("gives calls without ids the same ids every time", async () => {
    const steps = [{ user: "Go." }, call("read", {}, "one"), call("read", {}, "two")];
    const convert = async (script) => historyOf((await fitted(speak("gemini", script), { to: "anthropic" })).request);
    expect((await convert([...steps, call("read", {}, "three")])).slice(0, 5)).toEqual(await convert(steps));
  });

  it("moves a result's image to where the target takes it", async () => {
    const image = { type: "image", source: { type: "base64", media_type: "image/png", data } };
    const { request } = await fitted(speak("anthropic", [{ user: "Go." }, call("screenshot", {}, [image])]), {
      to: "openai-chat",
    });
    expect(request.messages.at(-1)).toMatchObject({ role: "user", content: [{ type: "text" }, { type: "image_url" }] });
  });

  it("turns Gemini's schema into JSON Schema", async () => {
    const declared = {
      name: "find",
      parameters: { type: "OBJECT", properties: { type: { type: "STRING", nullable: true } } },
    };
    const { request } = await fitted(
      { contents: "Hi", config: { tools: [{ functionDeclarations: [declared] }] } },
      { to: "anthropic" },
    );
    expect(request.tools[0].input_schema).toEqual({
      type: "object",
      properties: { type: { type: ["string", "null"] } },
    });
  });

  it("gives a body for a bare array, and does not round a long id in a call", async () => {
    const { messages } = structuredClone(original);
    messages[2].tool_calls[0].function.arguments = '{"id":1234567890123456789}';
    const { request } = await fit(messages, { to: "anthropic", budget: ROOMY });
    expect(request.system).toBe("Be brief.");
    expect(JSON.stringify(request)).toContain("1234567890123456789");
  });
});
