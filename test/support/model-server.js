import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { onTestFinished } from "vitest";
import { accepted } from "./provider.js";
import { historyOf } from "./speak.js";
import { textIn } from "./texts.js";
import { OVERFLOWS, REPLIES, refusalOf, toEventText } from "./wire-replies.js";

const FORMATS = [
  [/\/chat\/completions/, "openai-chat"],
  [/\/responses/, "openai-responses"],
  [/\/messages/, "anthropic"],
  [/generateContent/i, "gemini"],
];

/** Files are priced by their pixels, which no test here depends on. */
const tokensIn = (value) => countTokens(textIn(value).replace(/[A-Za-z0-9+/=]{80,}/g, ""));

/** Serves `handle` on loopback until the test ends, and gives its origin. */
export async function listen(handle) {
  const server = createServer(handle);
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

/**
 * A server that speaks for OpenAI, Anthropic and Google, and refuses what they refuse. `think(request, number)` gives
 * the model's next step: `{ say }` or `{ call: { name, input } }`, with `hold` if a stream is to wait for that promise
 * before its last two events.
 */
export async function modelServer(think, { window = 1_000_000, serve = listen } = {}) {
  const [requests, refused] = [[], []];
  const origin = await serve(async (incoming, response) => {
    const json = (status, value) =>
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(value));
    const [, format] = FORMATS.find(([path]) => path.test(incoming.url));
    const raw = await text(incoming);
    const body = JSON.parse(raw);
    const { url, headers } = incoming;
    const request = { format, url, headers, raw, body, history: historyOf(body), tokens: tokensIn(body) };

    const invalid = await accepted(format, body).then(
      () => undefined,
      (error) => refusalOf(format, error.message),
    );
    const overflow = refusalOf(format, OVERFLOWS[format](request.tokens, window), "context_length_exceeded");
    const refusal = invalid ?? (request.tokens > window && overflow);
    if (refusal) return refused.push({ ...request, refusal }) && json(400, refusal);

    const before = requests.at(-1)?.history ?? [];
    const differs = before.findIndex((one, at) => JSON.stringify(one) !== JSON.stringify(request.history[at]));
    request.grew = differs < 0;
    const number = requests.push(request);
    const step = await think(request, number);
    const cached = tokensIn(before.slice(0, request.grew ? undefined : differs));
    const usage = { input: request.tokens, cached, output: tokensIn(step) };
    const { whole, events } = REPLIES[format](step, usage, number, body);
    if (!body.stream && !url.includes("streamGenerate")) return json(200, whole);
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const [at, event] of events.entries()) {
      if (at === events.length - 2) await step.hold;
      response.write(toEventText(event));
    }
    response.end();
  });
  return { origin, baseURL: `${origin}/v1`, requests, refused };
}
