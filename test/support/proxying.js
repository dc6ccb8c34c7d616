import { buffer } from "node:stream/consumers";
import { listen } from "./model-server.js";
import { serving } from "./serving.js";

/** An upstream that records what it gets in `seen`, and answers with `respond(response, request)`. */
export async function recordingUpstream(respond = (response) => response.end("{}")) {
  const seen = [];
  const origin = await listen(async (incoming, response) => {
    const bytes = await buffer(incoming);
    seen.push({ url: incoming.url, headers: incoming.headers, bytes, json: () => JSON.parse(bytes) });
    await respond(response, seen.at(-1));
  });
  return { origin, seen };
}

/** `threadfold serve` with these flags, before such an upstream. */
export async function proxyBefore(respond, flags = [], env = {}) {
  const { origin, seen } = await recordingUpstream(respond);
  const server = await serving(["--upstream", origin, ...flags], env);
  /** The newest request of the only thread, as the page has it. */
  const lastUsage = async () => {
    const [{ id }] = (await server.api("threads")).threads;
    return (await server.api("requests", { id })).requests.findLast(({ isReported }) => isReported);
  };
  const notices = () => server.printed().match(/^threadfold: .*/gm) ?? [];
  return { ...server, seen, lastUsage, notices };
}

export const answerJson = (response, value, status = 200) =>
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(value));

export const answerEvents = (response, events) =>
  response
    .writeHead(200, { "content-type": "text/event-stream" })
    .end(events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join(""));
