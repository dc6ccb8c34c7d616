// @ts-nocheck
// Stands in for a model, on loopback, so that the examples run with no key. It knows only what is in each request.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

/** Smaller than the example's budget, so that the agent has to recover. */
const WINDOW = 4000;
const PAGES = 12;

function nextStep(messages) {
  const { content } = messages.at(-1);
  const last = typeof content === "string" ? content : content[0].text;
  const page = Number(/^Page (\d+)/.exec(last)?.[1] ?? 0);
  if (last.startsWith("[recall_history")) return { say: `The fault began with ${/deploy [\w-]+/.exec(last)?.[0]}.` };
  if (page === PAGES) return { name: "recall_history", input: { query: "rollout deploy" } };
  return { name: "read_log", input: { page: page + 1 } };
}

function answer({ messages }) {
  const prompt_tokens = Math.ceil(JSON.stringify(messages).length / 3);
  if (prompt_tokens > WINDOW) {
    const message = `This model's maximum context length is ${WINDOW} tokens. However, your messages resulted in ${prompt_tokens} tokens.`;
    return [400, { error: { message, code: "context_length_exceeded" } }];
  }
  const { say = null, name, input } = nextStep(messages);
  const id = `call_${crypto.randomUUID().slice(0, 8)}`;
  const tool_calls = name && [{ id, type: "function", function: { name, arguments: JSON.stringify(input) } }];
  const message = { role: "assistant", content: say, tool_calls, annotations: [] };
  return [
    200,
    {
      choices: [{ index: 0, message, finish_reason: name ? "tool_calls" : "stop" }],
      usage: { prompt_tokens, completion_tokens: 15 },
    },
  ];
}

/** Gives its base URL. */
export async function startScriptedModel() {
  const server = createServer(async (request, response) => {
    const [status, body] = answer(await json(request));
    response.writeHead(status, { "content-type": "application/json", connection: "close" }).end(JSON.stringify(body));
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return `http://127.0.0.1:${server.address().port}/v1`;
}
