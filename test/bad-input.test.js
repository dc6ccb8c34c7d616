import { describe, expect, it } from "vitest";
import { clip, countTokens, fit, ThreadfoldError } from "../src/index.ts";
import { failure } from "./support/fitting.js";

const hello = { role: "user", content: "Hello" };
const budget = 1000;

describe("bad input", () => {
  it.each([
    [null, /The input is null\. Pass a request body/],
    ["Hello", /The input is "Hello"/],
    [{ name: "package" }, /messages is missing\. A request holds its history/],
    [{ messages: "Hello" }, /messages is "Hello"/],
    [[], /messages is empty/],
    [
      { messages: [{ role: "user", parts: [{ type: "text", text: "Hi" }] }] },
      /messages\[0\]\.content is missing.*convertToModelMessages/,
    ],
    [[{ type: "human", content: "Hi" }], /messages\[0\]\.role is missing/],
    [
      { messages: [hello], tools: { find: { inputSchema: { "~standard": {} } } } },
      /tools\.find\.inputSchema gives no JSON Schema.*zodSchema/,
    ],
    [[hello, 7], /messages\[1\] is 7\. Make it an object/],
    [{ messages: [hello, hello, hello, { role: "human" }] }, /messages\[3\]\.role is "human"\. Use one of: system, /],
    [[{ role: "user", content: 5 }], /messages\[0\]\.content is 5\. Make it a string or an array/],
    [[{ role: "user", content: [{ type: "text" }] }], /messages\[0\]\.content\[0\]\.text is missing/],
    [[{ role: "assistant", tool_calls: [{ id: "a" }] }], /messages\[0\]\.tool_calls\[0\]\.function is missing/],
    [{ contents: [{ role: "assistant", parts: [] }] }, /contents\[0\]\.role is "assistant"\. Use one of: user, model/],
    [{ input: [{ type: "function_call", name: "a" }] }, /input\[0\]\.call_id is missing/],
    [{ messages: [hello], tools: [{ type: "function", function: {} }] }, /tools\[0\]\.function\.name is missing/],
  ])("%j is invalid_input, naming the place", async (input, message) => {
    const error = await failure(fit(input, { budget }));
    expect(error).toBeInstanceOf(ThreadfoldError);
    expect(error).toMatchObject({ code: "invalid_input", message: expect.stringMatching(message) });
  });

  it.each([
    [{ budget: -5 }, /^budget must be a whole number of tokens, above zero, but it is -5/],
    [{ budget: "32k" }, /^budget must be .* but it is "32k"/],
    [{ budget: Number.NaN }, /^budget must be/],
    [{ buget: 100 }, /^buget is not an option\. Known options: budget, /],
    [{ budget, policy: { protectTurn: 1 } }, /^policy\.protectTurn is not an option\. Known options: .*protectTurns/],
    [{ budget, policy: { pinned: [0] } }, /^policy\.pinned\[0\] must be a message's position, from 1/],
    [{ budget, format: "openai" }, /^format must be one of: openai-chat, /],
    [{ budget, counter: async () => 1 }, /^counter failed/],
    [null, /^The options argument must be an object/],
  ])("the options %j are invalid_config", async (options, message) => {
    expect(await failure(fit([hello], options))).toMatchObject({
      code: "invalid_config",
      message: expect.stringMatching(message),
    });
  });

  it("is refused by countTokens and clip too", async () => {
    expect(await failure(countTokens([hello], { budget }))).toMatchObject({ code: "invalid_config" });
    expect(await failure(clip("text", { maxTokens: 0 }))).toMatchObject({ code: "invalid_config" });
    expect(await failure(clip({ rows: [] }, { maxTokens: 10 }))).toMatchObject({ code: "invalid_input" });
  });
});

describe("limits", () => {
  const nested = (depth) => Array.from({ length: depth }).reduce((inner) => [inner], 0);
  const tooLarge = (message) => ({ code: "too_large", message: expect.stringMatching(message) });

  it("refuses deep nesting and cycles, but not what is just inside the limit", async () => {
    const cyclic = { ...hello };
    cyclic.self = cyclic;
    expect(await failure(fit([hello, cyclic], { budget }))).toMatchObject(
      tooLarge(/messages\[1\] is nested more than 200/),
    );
    expect(await failure(fit({ messages: [hello], metadata: nested(201) }, { budget }))).toMatchObject(
      tooLarge(/^metadata is nested/),
    );
    expect((await fit([{ ...hello, extra: nested(199) }], { budget })).report.changes).toEqual([]);
  });

  it("refuses too many messages, and too much text, before counting any of it", async () => {
    const counter = () => expect.unreachable("it began to count");
    expect(await failure(fit(Array(500_001).fill(hello), { budget, counter }))).toMatchObject(
      tooLarge(/limit is 500,000/),
    );
    const large = { role: "user", content: "x".repeat(2 ** 20) };
    expect(await failure(fit(Array(257).fill(large), { budget, counter }))).toMatchObject(tooLarge(/limit of 256 MB/));
  });

  it("takes deeply nested JSON in a tool's output for text", async () => {
    expect((await clip(`${"[".repeat(20_000)}${"]".repeat(20_000)}`, { maxTokens: 50 })).text).toContain(
      "characters clipped",
    );
  });
});
