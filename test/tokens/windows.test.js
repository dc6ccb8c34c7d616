import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { claudeVersion, findVendor, geminiVersion } from "../../src/formats/model-names.ts";
import { fit, openMemory } from "../../src/index.ts";
import { calculateCost, windowOf } from "../../src/tokens/models.ts";
import { prose } from "../support/texts.js";

const messages = [{ role: "user", content: "Hi" }];
const sourceOf = async (model, options) => (await fit({ model, messages }, options)).report.budgetSource;

/** The names in one of an SDK's declarations. */
function listedIn(path, declaration) {
  const text = readFileSync(new URL(`../../node_modules/${path}`, import.meta.url), "utf8");
  return [
    ...new Set([...text.matchAll(declaration)].flatMap(([line]) => line.match(/(?<=['"])[a-z][\w.-]+(?=['"])/g))),
  ];
}

describe("a model's window", () => {
  it.each([
    ["openai", listedIn("openai/resources/shared.d.ts", /type (ChatModel|ResponsesModel) = .*/g)],
    ["anthropic", listedIn("@anthropic-ai/sdk/resources/messages/messages.d.ts", /type Model = .*/g)],
    ["google", listedIn("@google/genai/dist/genai.d.ts", /"gemini-[\w.-]+"/g)],
  ])("is known, with its vendor, for each name in the SDK of %s", async (vendor, models) => {
    expect(models.length).toBeGreaterThan(15);
    const unknown = [];
    for (const model of models) if (!(await windowOf(model)) || findVendor(model) !== vendor) unknown.push(model);
    expect(unknown).toEqual([]);
  });

  it.each([
    ["claude-sonnet-5-6", "claude-sonnet-5-5", 1_000_000],
    ["claude-opus-6", "claude-opus-5-5", 1_000_000],
    ["claude-mythos-5-2", "claude-mythos-5", 1_000_000],
    ["claude-haiku-4-6", "claude-haiku-4-5", 200_000],
    ["gpt-6.3-astra-law", "gpt-6-astra", 1_050_000],
    ["gpt-7", "gpt-6.1-sol", 1_050_000],
    ["gpt-6-mini", "gpt-5.4-mini", 400_000],
    ["gpt-6.1-chat-latest", "gpt-5.3-chat", 128_000],
    ["gemini-5-flash", "gemini-3.8-flash", 1_000_000],
    ["gemini-4-pro-image-preview", "gemini-3-pro-image", 65_536],
    ["gemini-3.8-flash-tts", "gemini-2.5-flash-tts", 8192],
    ["grok-5", "grok-4.7", 500_000],
    ["us.amazon.nova-3-lite-v1:0", "nova-2-lite", 1_000_000],
  ])("is inherited by %s from %s", async (model, from, window) => {
    expect(await sourceOf(model)).toEqual({ kind: "inherited", from, window });
  });

  it.each([
    ["gpt-5.1-chat-latest", 128_000],
    ["openai/gpt-5-chat", 128_000],
    ["gpt-5.3-codex-spark", 128_000],
    ["gpt-4o-mini-audio-preview-2024-12-17", 128_000],
    ["gpt-3.5-turbo-instruct", 4096],
    ["gemini-2.5-flash-image-preview", 32_768],
    ["gemini-2.0-flash-preview-image-generation", 32_768],
    ["models/gemini-3.1-flash-lite-image", 65_536],
    ["gemini-2.5-pro-preview-tts", 8192],
    ["gemini-3.1-flash-live-preview", 131_072],
  ])("is no more than the variant %s has", async (model, window) => {
    expect(await windowOf(model)).toBe(window);
  });

  const ARN = "arn:aws-us-gov:bedrock:us-gov-west-1:111122223333";
  it.each([
    ["ft:gpt-4o-mini-2024-07-18:acme:claude-tone:9xYz", 128_000, "openai"],
    ["ft:o4-mini-2025-04-16:acme::9xYz:ckpt-step-88", 200_000, "openai"],
    ["gpt-4o-2024-08-06.ft-0e208cf3", 128_000, "openai"],
    ["gpt-35-turbo", 16_385, "openai"],
    ["openai:gpt-5.4-mini", 400_000, "openai"],
    ["us.openai.gpt-5.6-sol", 1_000_000, "openai"],
    ["openai.gpt-oss-120b-1:0", 128_000, "openai"],
    ["us-gov.anthropic.claude-sonnet-4-5-20250929-v1:0", 200_000, "anthropic", 4.5],
    ["apac.anthropic.claude-sonnet-4-20250514-v1:0", 200_000, "anthropic", 4],
    ["global.anthropic.claude-opus-4-6-v1", 1_000_000, "anthropic", 4.6],
    ["eu.anthropic.claude-fable-5-2", 1_000_000, "anthropic", 5.2],
    [`${ARN}:inference-profile/us-gov.anthropic.claude-opus-5-6`, 1_000_000, "anthropic", 5.6],
    [
      "projects/gemini-lab/locations/eu/publishers/anthropic/models/claude-opus-4-5@20251101",
      200_000,
      "anthropic",
      4.5,
    ],
    ["anthropic/claude-sonnet-4.6", 1_000_000, "anthropic", 4.6],
    ["claude-sonnet-4-5[1m]", 1_000_000, "anthropic", 4.5],
    ["projects/claude-3-trial/locations/eu/publishers/google/models/gemini-2.5-pro", 1_048_576, "google", 2.5],
    ["eu.amazon.nova-pro-v1:0", 300_000],
    ["amazon.nova-2-lite-v1:0", 1_000_000],
    [`${ARN}:foundation-model/meta.llama3-3-70b-instruct-v1:0`, 128_000],
    ["mistral.mistral-large-2402-v1:0", 32_000],
  ])("is found in %s", async (model, window, vendor, version) => {
    expect([await windowOf(model), findVendor(model)]).toEqual([window, vendor]);
    if (version) expect((vendor === "google" ? geminiVersion : claudeVersion)(model)).toBe(version);
  });

  it.each([
    "my-local-model",
    "gpt-neo",
    "gpt-2",
    "gpt-oss:20b",
    "gpt-image-2",
    "glm-6:9b",
    "claude",
    "constructor",
    `${ARN}:application-inference-profile/a1b2c3`,
  ])("is not known for %s", async (model) => {
    expect(await windowOf(model)).toBeUndefined();
    await expect(sourceOf(model)).rejects.toMatchObject({ code: "invalid_config" });
  });

  it("does not give a fine-tune the price of its base model", async () => {
    const usage = [{ inputTokens: 1e6, outputTokens: 0, cacheReadTokens: 0, cacheWriteTokens: 0 }];
    expect(await calculateCost("ft:gpt-4o-2024-08-06:acme::a1", usage)).toBeGreaterThan(
      await calculateCost("gpt-4o", usage),
    );
  });
});

describe("the source of a budget", () => {
  it.each([
    ["gpt-4o", { budget: 5000, window: 9000 }, { kind: "budget" }],
    ["gpt-4o", { window: 9000 }, { kind: "window", window: 9000 }],
    ["gpt-4o", {}, { kind: "model", window: 128_000 }],
    ["gpt-6.2-sol", {}, { kind: "inherited", window: 1_050_000, from: "gpt-6.1-sol" }],
  ])("is the same from fit and a thread, for %s with %j", async (model, options, source) => {
    const thread = await (await openMemory("memory:")).createThread({ ...options, body: { model } });
    await thread.append(messages);
    expect(await sourceOf(model, options)).toEqual(source);
    expect((await thread.context()).report.budgetSource).toEqual(source);
  });

  it("is an overflow once a thread has recovered from one, until its budget is set", async () => {
    const thread = await (await openMemory("memory:")).createThread({ body: { model: "gpt-4o" } });
    await thread.append(
      Array.from({ length: 21 }, (_, at) => ({ role: at % 2 ? "assistant" : "user", content: prose(300, at) })),
    );
    await thread.context();
    await thread.recover({ status: 400, error: { message: "This model's maximum context length is 4096 tokens." } });
    expect((await thread.context()).report.budgetSource).toEqual({ kind: "overflow" });
    await thread.update({ budget: 9000 });
    expect((await thread.context()).report.budgetSource).toEqual({ kind: "budget" });
  });
});
