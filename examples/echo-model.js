// Stands in for a streaming model, on loopback, so that the phone call runs with no key.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

/** Gives its base URL. */
export async function startEchoModel() {
  const server = createServer(async (request, response) => {
    const { messages } = await json(request);
    const reply = `You said: ${messages.at(-1).content} I have ${messages.length} messages before me, and you may cut in at any time.`;
    response.writeHead(200, { "content-type": "text/event-stream", connection: "close" });
    for (const content of reply.split(/(?= )/))
      response.write(`data: ${JSON.stringify({ choices: [{ delta: { content } }] })}\n\n`);
    response.end("data: [DONE]\n\n");
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return `http://127.0.0.1:${server.address().port}/v1`;
}
