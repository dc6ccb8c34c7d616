import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { onTestFinished } from "vitest";
import { accepted } from "./provider.js";
import { textIn } from "./texts.js";

export const completion = (content, finish_reason = "stop") => [
  200,
  { choices: [{ message: { content }, finish_reason }], usage: { prompt_tokens: 800, completion_tokens: 20 } },
];

export const refusal = (status, message, headers) => [status, { error: { message } }, headers];

/** What OpenAI would say against `body`, if anything. */
async function objection(body, window) {
  const invalid = await accepted("openai-chat", body).catch((error) => error);
  if (invalid instanceof Error) return invalid.message;
  if (body.model === "gpt-5" && "max_tokens" in body) return "Unsupported parameter: 'max_tokens'";
  if (body.model === "gpt-5" && "temperature" in body)
    return "Unsupported value: 'temperature' does not support 0.3 with this model.";
  const tokens = countTokens(textIn(body.messages)) + (body.max_tokens ?? body.max_completion_tokens ?? 0);
  return (
    tokens > window &&
    `This model's maximum context length is ${window} tokens. However, you requested ${tokens} tokens.`
  );
}

/**
 * A Chat Completions server on loopback that refuses what OpenAI does. `answer(body, number)` gives
 * `[status, json, headers]`, or `undefined` never to answer.
 */
export async function chatServer(answer, window = 1_000_000) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const body = await json(request);
    const number = requests.push({
      url: request.url,
      key: request.headers.authorization,
      body,
      at: performance.now(),
      response,
    });
    const fault = await objection(body, window);
    const reply = fault ? refusal(400, fault) : await answer(body, number);
    if (reply) response.writeHead(reply[0], reply[2]).end(JSON.stringify(reply[1]));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return { baseUrl: `http://127.0.0.1:${server.address().port}/v1`, requests, server };
}
