import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { inspect } from "node:util";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { httpEmbedder } from "../../src/index.ts";
import { openAs, TEXTS, vectorFor } from "./stand-in.js";

const embeddings = ({ input }) => [200, { data: input.map((text, index) => ({ index, embedding: vectorFor(text) })) }];

/** `answer(body, number)` gives `[status, json, headers]`, or `undefined` never to answer. */
async function embeddingServer(answer = embeddings) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const body = await json(request);
    const reply = answer(body, requests.push({ url: request.url, key: request.headers.authorization, body }));
    if (reply) response.writeHead(reply[0], reply[2]).end(JSON.stringify(reply[1]));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return { baseUrl: `http://127.0.0.1:${server.address().port}/v1`, requests, server };
}

async function embedWith(answer, options) {
  const { baseUrl } = await embeddingServer(answer);
  return httpEmbedder({ baseUrl, model: "small", ...options })(["a", "b"]);
}

describe("httpEmbedder", () => {
  it("sends the model, the texts and only the key that it was given", async () => {
    vi.stubEnv("OPENAI_API_KEY", "not for this server");
    const { baseUrl, requests } = await embeddingServer();
    expect(await httpEmbedder({ baseUrl: `${baseUrl}/`, model: "small" })(["puppy"])).toEqual([vectorFor("puppy")]);
    const options = { baseUrl: `${baseUrl}/embeddings`, model: "small", apiKey: "key-1\n", body: { dimensions: 6 } };
    await httpEmbedder(options)(["a"]);
    expect(requests).toEqual([
      { url: "/v1/embeddings", key: undefined, body: { model: "small", input: ["puppy"] } },
      { url: "/v1/embeddings", key: "Bearer key-1", body: { model: "small", input: ["a"], dimensions: 6 } },
    ]);
  });

  it.each([
    [
      "in reverse",
      [
        { index: 1, embedding: [2] },
        { index: 0, embedding: [1] },
      ],
    ],
    ["with no index", [{ embedding: [1] }, { embedding: [2] }]],
    ["with no index where it is 0", [{ index: 1, embedding: [2] }, { embedding: [1] }]],
  ])("orders an answer that comes %s", async (_, data) => {
    expect(await embedWith(() => [200, { data }])).toEqual([[1], [2]]);
  });

  it.each([
    [
      {
        data: [
          { index: 1, embedding: [1] },
          { index: 1, embedding: [2] },
        ],
      },
      /indexes/,
    ],
    [{ data: [{ index: 0, embedding: [1] }] }, /1 vector for 2 texts/],
    [{ data: [{ embedding: "AAAA" }, { embedding: "AAAA" }] }, /finite numbers/],
    [{ error: "no such model" }, /answered 200.*no such model/],
  ])("throws on the answer %j", async (answer, message) => {
    await expect(embedWith(() => [200, answer])).rejects.toThrow(message);
  });

  it("tries a busy server again, and follows no redirect", async () => {
    const busy = (body, number) => (number === 1 ? [429, {}, { "retry-after": "0" }] : embeddings(body));
    expect(await embedWith(busy)).toHaveLength(2);
    const other = await embeddingServer();
    await expect(embedWith(() => [307, {}, { location: `${other.baseUrl}/embeddings` }])).rejects.toThrow("307");
    expect(other.requests).toEqual([]);
  });

  it("tells onEvent why the server refuses, without the key or a message", async () => {
    const { baseUrl } = await embeddingServer((body) => [401, { error: `Bad key key-1234 for ${body.input}` }]);
    const embedder = httpEmbedder({ baseUrl, model: "small", apiKey: "key-1234" });
    const { thread, failures } = await openAs("memory:", embedder, TEXTS);
    await thread.idle();
    expect(failures[0]).toMatchObject({ code: "embedding_failed", message: expect.stringContaining("401") });
    expect(inspect([failures, embedder], { depth: 9 })).not.toMatch(/key-1234|puppy/);
  });

  it("hangs up on a silent server when the memory is closed", async () => {
    const { baseUrl, server } = await embeddingServer(() => undefined);
    const asked = once(server, "request");
    const { memory, failures } = await openAs("memory:", httpEmbedder({ baseUrl, model: "small" }), TEXTS);
    const [request, response] = await asked;
    const hungUp = once(response, "close");
    await vi.waitUntil(() => request.complete);
    await memory.close();
    await hungUp;
    expect(failures).toEqual([]);
  });

  it.each([
    [{ baseUrl: "http://me:s3cret@127.0.0.1/v1", model: "small" }, /^baseUrl/],
    [{ baseUrl: "http://127.0.0.1/v1" }, /^model/],
    [{ baseUrl: "http://127.0.0.1/v1", model: "small", apiKey: "s3cret key" }, /^apiKey/],
    [{ baseUrl: "http://127.0.0.1/v1", model: "small", key: "s3cret" }, /^key is not an option/],
  ])("refuses the options %j without repeating them", async (options, message) => {
    const error = await Promise.resolve(options)
      .then(httpEmbedder)
      .catch((thrown) => thrown);
    expect(error).toMatchObject({ code: "invalid_config", message: expect.stringMatching(message) });
    expect(inspect(error, { depth: 9 })).not.toContain("s3cret");
  });
});
