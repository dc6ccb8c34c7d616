// The cases of bench/limits/index.js that are a provider's limits. Past one, the request is mended and not refused.
import { fit } from "../../dist/index.js";
import { historyOf, speak } from "../../test/support/speak.js";
import { png } from "../../test/support/texts.js";
import { limit } from "./limit.js";

const MODELS = {
  "openai-chat": "gpt-5",
  "openai-responses": "gpt-5",
  gemini: "gemini-2.5-pro",
  anthropic: "claude-sonnet-4-5",
};
const IMAGES = {
  "openai-chat": (data) => ({ type: "image_url", image_url: { url: `data:image/png;base64,${data}` } }),
  anthropic: (data) => ({ type: "image", source: { type: "base64", media_type: "image/png", data } }),
  gemini: (data) => ({ inlineData: { mimeType: "image/png", data } }),
};

/** The budget is out of reach, so that any change is for the provider. */
async function changeTo(request, format, model = MODELS[format]) {
  const [change] = (await fit(request, { budget: 10 ** 8, format, model })).report.changes;
  return change && `mended: ${change.reason}`;
}

function withImages(format, count, data, model) {
  const shown = { role: "user", [format === "gemini" ? "parts" : "content"]: [IMAGES[format](data)] };
  const [ask, reply] = historyOf(speak(format, [{ user: "And now?" }, { say: "Seen." }]));
  return changeTo([...Array(count).fill([shown, reply]).flat(), ask], format, model);
}

const images = (format, side, model) => (count) => withImages(format, count, png(side, 10), model);

/** Each image is a million bytes in base64, so the rest of the request tips the last one over. */
const megabytes = (format) => (count) => withImages(format, count, png(10, 10, 750_000));

const id = (format) => (chars) =>
  changeTo(
    speak(format, [{ user: "Hi" }, { calls: [{ id: "a".repeat(chars), name: "read", input: {}, output: "ok" }] }]),
    format,
  );

function markers(count) {
  const content = Array(count).fill({ type: "text", text: "Hi", cache_control: { type: "ephemeral" } });
  return changeTo({ messages: [{ role: "user", content }] }, "anthropic");
}

const MENDED = /^mended/;

export const PROVIDER_LIMITS = {
  "an id for OpenAI's Chat": limit(40, MENDED, id("openai-chat")),
  "an id for OpenAI's Responses": limit(64, MENDED, id("openai-responses")),
  "images for OpenAI": limit(1500, MENDED, images("openai-chat", 10)),
  "images for Anthropic": limit(100, MENDED, images("anthropic", 10)),
  "images for Anthropic from 4.6": limit(600, MENDED, images("anthropic", 2000, "claude-opus-4-6")),
  "large images for Anthropic": limit(20, MENDED, images("anthropic", 2001)),
  "an image's side for Anthropic": limit(8000, MENDED, (side) => withImages("anthropic", 1, png(side, 10))),
  "megabytes for Anthropic": limit(31, MENDED, megabytes("anthropic")),
  "cache markers for Anthropic": limit(4, MENDED, markers),
  "images for Gemini": limit(3000, MENDED, images("gemini", 10)),
  "megabytes for Gemini": limit(99, MENDED, megabytes("gemini")),
};
