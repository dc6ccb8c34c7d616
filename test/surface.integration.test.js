// Whatever a release has offered works in every later one. Add to the list and the table here, and never take from them.
import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { modelServer } from "./support/model-server.js";
import { recordingUpstream } from "./support/proxying.js";
import { send, serving } from "./support/serving.js";
import { speak } from "./support/speak.js";
import { commandLines, exportLines, libraryLines, mcpLines } from "./support/surface.js";

it("offers every export, method, option, command, flag and MCP tool that it has released, and no other", async () => {
  const released = readFileSync(new URL("fixtures/surface.txt", import.meta.url), "utf8").match(/.+/g);
  const { baseURL } = await modelServer();
  const offered = (await Promise.all([exportLines(), libraryLines(), commandLines(), mcpLines(baseURL)])).flat();
  expect({
    gone: released.filter((line) => !offered.includes(line)),
    unlisted: offered.filter((line) => !released.includes(line)),
  }).toEqual({ gone: [], unlisted: [] });
});

const FITTED_ROUTES = [
  ["/v1/chat/completions", "openai-chat"],
  ["/v1/responses", "openai-responses"],
  ["/openai/responses", "openai-responses"],
  ["/codex/responses", "openai-responses"],
  ["/v1/messages", "anthropic"],
  ["/v1beta/models/gemini-2.5-pro:generateContent", "gemini"],
  ["/v1beta/models/gemini-2.5-pro:streamGenerateContent?alt=sse", "gemini"],
  ["/v1internal:generateContent", "gemini", (request) => ({ request })],
  ["/v1internal:streamGenerateContent", "gemini", (request) => ({ request })],
  ["/v1/publishers/anthropic/models/claude-haiku-4-5:rawPredict", "anthropic"],
  ["/v1/publishers/anthropic/models/claude-haiku-4-5:streamRawPredict", "anthropic"],
  ["/api/chat", "openai-chat"],
  ["/model/m/converse", "bedrock-converse"],
  ["/model/m/converse-stream", "bedrock-converse"],
  ["/model/anthropic.claude-haiku-4-5/invoke", "anthropic"],
  ["/model/anthropic.claude-haiku-4-5/invoke-with-response-stream", "anthropic"],
];

it("serves every route and header that it has released", async () => {
  const { origin } = await recordingUpstream();
  const { url } = await serving(["--upstream", origin, "--budget", "8k", "--token", "secret"]);
  const token = { "x-threadfold-token": "secret" };
  const pages = await Promise.all(
    ["/health", "/ready", "/metrics", "/"].map((path) => send(url, path, { headers: token })),
  );
  expect(pages.map(({ status }) => status)).toEqual([200, 200, 200, 200]);

  for (const [at, [path, format, wrap = (body) => body]] of FITTED_ROUTES.entries())
    for (const [prefix, more] of [[""], [`/threads/path-${at}`], ["", { "x-threadfold-thread": `header-${at}` }]]) {
      const body = wrap(speak(format, [{ user: "Hi." }]));
      const { status, headers } = await send(url, prefix + path, { body, headers: { ...token, ...more } });
      const sizes = [headers["x-threadfold-tokens-before"], headers["x-threadfold-tokens-after"]];
      expect([path, status, ...sizes]).toEqual([path, 200, ...Array(2).fill(expect.stringMatching(/^\d+$/))]);
    }
  const { threads } = (await send(url, "/_threadfold/api/threads", { headers: token })).json();
  expect(threads).toHaveLength(2 * FITTED_ROUTES.length);
});
