// Usage: node bench/streams.js FILE, where each line is { format, sse }: a stream that a provider really sent.
// Each must pass through the proxy unchanged, in small pieces, and leave its usage in the thread.
import { readFileSync } from "node:fs";
import { buffer } from "node:stream/consumers";
import { report } from "./measure.js";
import { post, startServer, startUpstream } from "./serving.js";

const messages = [{ role: "user", content: "Hello." }];
const REQUESTS = {
  "openai-chat": ["/v1/chat/completions", { messages }],
  "openai-responses": ["/v1/responses", { input: messages }],
  anthropic: ["/v1/messages", { messages }],
  gemini: [
    "/v1beta/models/m:streamGenerateContent?alt=sse",
    { contents: [{ role: "user", parts: [{ text: "Hello." }] }] },
  ],
};

/** Read from the text, with no code in common with the product: the last figure of each name. */
function inputTokensIn({ format, sse }) {
  const last = (name) => Number([...sse.matchAll(new RegExp(`"${name}": ?(\\d+)`, "g"))].at(-1)?.[1] ?? 0);
  if (format === "anthropic")
    return last("input_tokens") + last("cache_read_input_tokens") + last("cache_creation_input_tokens");
  return last(
    { "openai-chat": "prompt_tokens", "openai-responses": "input_tokens", gemini: "promptTokenCount" }[format],
  );
}

const streams = readFileSync(process.argv[2], "utf8")
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line));
let bytes;
const upstream = await startUpstream(async (response) => {
  response.writeHead(200, { "content-type": "text/event-stream" });
  for (let at = 0; at < bytes.length; at += 97)
    await new Promise((done) => response.write(bytes.subarray(at, at + 97), done));
  response.end();
});
const server = await startServer(["--upstream", upstream, "--budget", "32k", "--store", "memory:"]);
let [changed, misread] = [0, 0];
for (const [at, stream] of streams.entries()) {
  const [path, body] = REQUESTS[stream.format];
  bytes = Buffer.from(stream.sse);
  if (!bytes.equals(await buffer(await post(`${server.origin}/threads/${at}${path}`, JSON.stringify(body))))) changed++;
  const [{ id }] = (await server.api("threads")).threads;
  const [{ tokens, isReported }] = (await server.api("requests", { id })).requests;
  if (isReported && tokens === inputTokensIn(stream)) continue;
  console.log(
    `Line ${at + 1} reports ${inputTokensIn(stream)} input tokens, and the thread has ${isReported ? tokens : "none"}.`,
  );
  misread++;
}
await server.stop();
report(`Of ${streams.length} recorded streams, those that changed`, changed, 0);
report("Those whose usage was not read", misread, 0);
