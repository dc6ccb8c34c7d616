import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

/** A stand-in for Chat Completions that answers at once. A request that is tried again gets the same reply. */
export async function startProvider() {
  const server = createServer(async (request, response) => {
    const body = await json(request).catch(() => undefined);
    if (!body) return void response.destroy();
    const message = { role: "assistant", content: `Noted. ${body.messages.at(-1).content.toLowerCase().repeat(2)}` };
    const choices = [{ index: 0, message, finish_reason: "stop" }];
    response.setHeader("content-type", "application/json");
    response.end(JSON.stringify({ id: "chatcmpl-1", object: "chat.completion", model: body.model, choices }));
  });
  server.keepAliveTimeout = 0;
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { url: `http://127.0.0.1:${server.address().port}`, remove: () => server.close().closeAllConnections() };
}
