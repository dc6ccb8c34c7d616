import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { ERASED, eraseText } from "../../src/core/erase-text.ts";
import { ExactNumber } from "../../src/core/json.ts";
import { CODECS } from "../../src/formats/codecs.ts";
import { eraseParts } from "../../src/formats/erase/erase-parts.ts";
import { eraseTextIn } from "../../src/formats/erase/erase-text-in.ts";
import { fit } from "../../src/index.ts";
import { fitted, ROOMY } from "../support/fitting.js";
import { EXTRAS, historyKeyOf } from "../support/fuzz-seeds.js";
import { check } from "../support/scripts.js";
import { FORMATS, historyOf, speak } from "../support/speak.js";
import { png } from "../support/texts.js";

const json = JSON.stringify;
const base64 = (text) => Buffer.from(text).toString("base64");
const text = (words) => ({ type: "text", text: words });
const user = (content) => ({ role: "user", content });
const reply = (...content) => ({ role: "assistant", content });
const read = (format, message) => CODECS[format].read(message, "message");
const withHistory = (format, body, history) => ({ ...body, [historyKeyOf(format)]: history });
const send = async (format, history, body) => (await fitted(withHistory(format, body, history), { format })).request;

describe("eraseText", () => {
  const SECRET = 'pä"ss\\w/rd <1>';
  const ascii = (source) => source.replace(/[ä<]/g, (char) => `\\u00${char.charCodeAt(0).toString(16).toUpperCase()}`);

  it.each([
    ["plain text", (secret) => `a ${secret} b ${secret}`],
    ["NFD", (secret) => secret.normalize("NFD")],
    ["JSON", (secret) => `{ "a": ${json(secret)}, "n": 1.50 }`],
    ["JSON in JSON", (secret) => json([json({ a: ascii(json([secret])) })])],
    ["escaped JSON in prose", (secret) => `Got ${ascii(json(secret)).replaceAll("/", "\\/")} and`],
    ["keys", (secret) => ({ list: [{ [secret]: 1 }] })],
    ["bytes", (secret) => Buffer.from(`a ${secret}`)],
  ])("reaches %s", (_, wrap) => {
    expect(eraseText(wrap(SECRET), SECRET)).toEqual(wrap(ERASED));
  });

  it("reaches URLs and numbers", () => {
    const url = new URL(`https://a.example/${encodeURIComponent(SECRET)}?${new URLSearchParams({ q: SECRET })}`);
    expect(eraseText(url, SECRET)).toBe("https://a.example/[erased]?q=[erased]");
    const numbers = [4111111111111111, new ExactNumber("41111111111111119999"), '{"card":4111111111111111}', 7];
    expect(eraseText(numbers, "4111111111111111")).toEqual([ERASED, "[erased]9999", '{"card":"[erased]"}', 7]);
  });

  it("removes a text that runs across JSON's syntax, and keeps keys distinct", () => {
    expect(eraseText('{"pin": 1234}', '"pin": 1234')).toBe("{[erased]}");
    expect(Object.values(eraseText({ a: 1, [ERASED]: 2 }, "a"))).toEqual([1, 2]);
  });

  it("returns the same object if nothing matches", () => {
    const value = { a: ["Secret", 1, null, new URL("https://a.example"), '{"b": "\\u00e9"}'] };
    expect(eraseText(value, "secret")).toBe(value);
  });

  it("is idempotent, and keeps JSON valid", () => {
    const piece = fc.constantFrom("e", "erased", ERASED, "[", "]", "d]", "n", "\n", "\\", '"', "1", "é", "%", "u");
    const words = (maxLength) => fc.array(piece, { minLength: 1, maxLength }).map((pieces) => pieces.join(""));
    const property = fc.property(words(8), words(2), (source, secret) => {
      const once = eraseText([source, json({ [source]: [source, true, 11] })], secret);
      expect(eraseText(once, secret)).toBe(once);
      if (!/["[\]]/.test(secret)) JSON.parse(once[1]);
    });
    check(property, 3000);
  });
});

describe.each(FORMATS)("in %s", (format) => {
  const codec = CODECS[format];
  /** `word` writes each text of the conversation. */
  const conversation = (word) => {
    const call = (id) => ({ id, name: "read", input: { path: word() }, output: json({ found: word() }) });
    const steps = [{ user: word() }, { think: word(), say: word() }, { user: word() }];
    return speak(format, [
      ...steps,
      { think: word(), say: word(), calls: [call("a"), call("b")] },
      { calls: [call("c")] },
    ]);
  };
  const extras = historyOf(EXTRAS[format]);
  async function sendExtras(history) {
    const body = withHistory(format, {}, [...history, ...historyOf(speak(format, [{ user: "Go on." }]))]);
    // The stand-in provider does not know Chat's custom and legacy calls.
    return (await (format === "openai-chat" ? fit : fitted)(body, { format, budget: ROOMY })).request;
  }

  it("erases a secret from wherever it was planted, and the request is valid", async () => {
    const secret = fc.constantFrom("hunter2", 'a "quoted"\nsecret', "pässwörd", "4111111111111111");
    const places = fc.array(fc.boolean(), { minLength: 12, maxLength: 12 });
    const property = fc.asyncProperty(secret, places, async (planted, flags) => {
      let at = 0;
      const body = conversation(() => (flags[at++] ? `It is ${planted}.` : "Nothing."));
      const history = historyOf(body).map((message) => eraseTextIn(message, codec, planted));
      for (const message of history) expect(eraseTextIn(message, codec, planted)).toBe(message);
      expect(json([history, await send(format, history, body)])).not.toMatch(/hunter|quoted|sswö|41111/);
    });
    await check(property, 20);
  });

  it("erases any message or part, leaves the other parts, and the request is valid", async () => {
    let count = 0;
    const body = conversation(() => `word${count++}x`);
    for (const [at, message] of historyOf(body).entries()) {
      const { role, parts } = read(format, message);
      for (const index of [undefined, ...parts.keys()]) {
        const erased = eraseParts(message, codec, index);
        expect(eraseParts(erased, codec, index)).toBe(erased);
        const after = read(format, erased);
        expect([after.role, after.parts.length]).toEqual([role, parts.length]);
        if (index !== undefined) expect(after.parts.toSpliced(index, 1)).toEqual(parts.toSpliced(index, 1));
        const request = await send(format, historyOf(body).with(at, erased), body);
        for (const word of json(parts[index] ?? message).match(/word\d+x/g))
          expect(json([erased, request])).not.toContain(word);
      }
    }
  });

  it("erases media and the provider's own parts, and the request is valid", async () => {
    for (const [at, message] of extras.entries())
      for (const index of [undefined, ...read(format, message).parts.keys()]) {
        const erased = eraseParts(message, codec, index);
        expect(eraseParts(erased, codec, index)).toBe(erased);
        expect(read(format, erased).role).toBe(read(format, message).role);
        if (index === undefined)
          expect(json(erased)).not.toMatch(/sealed|Hm\.|No\.|ana|audio_1|iVBOR|a\.pdf|TypeError/);
        expect(json(await sendExtras(extras.with(at, erased)))).not.toMatch(/"erased"|"id":"\[erased/);
      }
  });

  it.each(["user", "text", "content", "type", "tool", "e", "A", "1", "output", "image", "search", "erased"])(
    "keeps the structure when %j is erased",
    async (word) => {
      const shape = (message) => {
        const { role, parts } = read(format, message);
        return [
          role,
          parts.flatMap((part) => (part.type === "call" ? part.id : part.kind === "image" ? part.data : [])),
        ];
      };
      const history = [...historyOf(conversation(() => `a ${word} b`)), ...extras];
      const erased = history.map((message) => eraseTextIn(message, codec, word));
      expect(erased.map(shape)).toEqual(history.map(shape));
      for (const message of erased) expect(eraseTextIn(message, codec, word)).toBe(message);
      await sendExtras(erased);
    },
  );

  it("keeps a call and its result paired when the text is in their id and name", async () => {
    const calls = [{ id: "id_hunter2", name: "get_hunter2", input: {}, output: "ok" }];
    const body = speak(format, [{ user: "Go." }, { calls }]);
    const history = historyOf(body).map((message) => eraseTextIn(message, codec, "hunter2"));
    expect(json(history)).not.toContain("hunter2");
    expect(historyOf(await send(format, history, body))).toEqual(history);
  });

  it("leaves a request that only mentions the marker as it is", async () => {
    for (const words of [ERASED, `Why ${ERASED}?`]) {
      const body = conversation(() => words);
      expect((await fitted(body, { format })).request).toEqual(body);
    }
  });
});

describe("files", () => {
  const file = (data, mediaType = "text/csv") => user([{ type: "file", mediaType, data }]);

  it.each([
    ["ai-sdk", (content) => file(base64(content))],
    ["ai-sdk", (content) => file({ type: "data", data: Buffer.from(content) }, "application/json")],
    ["gemini", (content) => ({ parts: [{ inline_data: { mime_type: "text/plain", data: base64(content) } }] })],
    ["anthropic", (data) => user([{ type: "document", source: { type: "text", media_type: "text/plain", data } }])],
    ["openai-chat", (all) => user([{ type: "file", file: { file_data: `data:text/plain;base64,${base64(all)}` } }])],
  ])("erases inside a text document in %s", (format, holding) => {
    expect(eraseTextIn(holding("é,4821"), CODECS[format], "4821")).toEqual(holding("é,[erased]"));
  });

  it("leaves an image and a signature that hold a short text by chance", () => {
    const message = reply(
      { type: "thinking", thinking: "Hm.", signature: "EqiVBORw==" },
      { type: "image", source: { type: "base64", media_type: "image/png", data: png(8, 8) } },
    );
    expect(eraseTextIn(message, CODECS.anthropic, "iVBOR")).toBe(message);
  });

  it.each([
    ["openai-chat", user([{ type: "image_url", image_url: { url: "data:image/png;base64,[erased]" } }])],
    ["openai-responses", user([{ type: "input_image", file_id: ERASED }])],
    ["anthropic", user([{ type: "image", source: { type: "url", url: "https://a.example/[erased].png" } }])],
    ["gemini", { role: "user", parts: [{ inlineData: { mimeType: "image/png", data: ERASED } }] }],
    ["ai-sdk", file(ERASED)],
  ])("sends a note for a file that the marker replaced in %s", async (format, message) => {
    const [sent] = historyOf(await send(format, [message]));
    expect(read(format, sent).parts).toMatchObject([text(ERASED)]);
  });
});

describe("signed and linked parts", () => {
  const use = { type: "tool_use", id: "a", name: "read", input: {} };
  const result = user([{ type: "tool_result", tool_use_id: "a", content: "ok" }]);
  const thinking = (words) => ({ type: "thinking", thinking: words, signature: `sealed:${words}` });

  it("turns Anthropic's manual thinking off until the turn whose thinking was erased has ended", async () => {
    const body = { thinking: { type: "enabled", budget_tokens: 1024 } };
    const signed = reply(thinking("hunter2"), thinking("More."), use);
    for (const erased of [
      eraseParts(signed, CODECS.anthropic, 0),
      eraseTextIn(signed, CODECS.anthropic, "hunter2"),
      reply({ ...thinking("Hm."), signature: ERASED }, use),
    ]) {
      const history = [user("Go."), erased, result];
      expect(await send("anthropic", history, body)).toEqual({ messages: history.with(1, reply(text(ERASED), use)) });
      expect(await send("anthropic", [...history, reply(text("Done.")), user("More.")], body)).toMatchObject(body);
    }
  });

  it.each([0, 1])("sends neither half of a server tool's pair once part %i is erased", async (index) => {
    const message = reply(
      { type: "server_tool_use", id: "srvtoolu_1", name: "code_execution", input: {} },
      { type: "code_execution_tool_result", tool_use_id: "srvtoolu_1", content: { stdout: "ok" } },
      { ...use, caller: { type: "code_execution_20250825", tool_id: "srvtoolu_1" } },
    );
    const request = await send("anthropic", [user("Go."), eraseParts(message, CODECS.anthropic, index), result]);
    expect(json(request)).not.toContain("srvtoolu_1");
  });

  it("gives Gemini's first call the placeholder signature", async () => {
    const calls = [{ name: "read", input: { path: "hunter2" }, output: "ok" }];
    const { contents } = speak("gemini", [{ user: "Go." }, { think: "Hm.", calls }]);
    for (const erased of [
      eraseParts(contents[1], CODECS.gemini),
      eraseTextIn(contents[1], CODECS.gemini, "hunter2"),
      { role: "model", parts: [{ ...contents[1].parts[0], thoughtSignature: ERASED }] },
    ])
      expect(json(await send("gemini", contents.with(1, erased)))).toContain("skip_thought_signature_validator");
  });

  it.each([1, 2])("sends no reasoning or item id of a Responses reply once item %i is erased", async (at) => {
    const codec = CODECS["openai-responses"];
    const input = [
      user("Go."),
      { type: "reasoning", id: "rs_1", summary: [{ type: "summary_text", text: "hunter2" }], encrypted_content: "gA" },
      { type: "function_call", id: "fc_1", call_id: "a", name: "read", arguments: '{"path":"hunter2"}' },
      { type: "function_call_output", call_id: "a", output: "ok" },
    ];
    for (const erased of [eraseParts(input[at], codec), eraseTextIn(input[at], codec, "hunter2")])
      expect(json(await send("openai-responses", input.with(at, erased)))).not.toMatch(/"id"|reasoning/);
  });

  it("takes the item ids off every part of an AI SDK reply", () => {
    const item = (type, words, itemId) => ({ type, text: words, providerOptions: { openai: { itemId } } });
    const message = reply(
      item("reasoning", "hunter2", "rs_1"),
      item("reasoning", "Hm.", "rs_1"),
      item("text", "Hi", "m"),
    );
    const codec = CODECS["ai-sdk"];
    expect(json([eraseParts(message, codec, 0), eraseTextIn(message, codec, "hunter2")])).not.toContain("itemId");
  });

  it("leaves no copy in a Chat reply's side fields", () => {
    const message = {
      role: "assistant",
      name: "hunter2",
      content: null,
      reasoning_details: [{ type: "reasoning.text", text: "hunter2", signature: "c2ln" }],
      audio: { id: "audio_1", transcript: "Say hunter2" },
      annotations: [{ url_citation: { title: "hunter2" } }],
    };
    const codec = CODECS["openai-chat"];
    for (const erased of [eraseParts(message, codec), eraseTextIn(message, codec, "hunter2")])
      expect(json(erased)).not.toMatch(/hunter2|c2ln|audio_1/);
  });
});
