import { listOf, objectOf } from "../core/json.js";
import { checkOptions, object, options } from "../core/options.js";
import { makeEndpoint, post, SERVER_OPTIONS } from "../summaries/http-client.js";
import { checkVectors, EmbedderFault } from "./check-vectors.js";

/** Where `httpEmbedder` sends texts. */
export interface HttpEmbedderOptions {
  /** The part of the URL before `/embeddings`, such as `https://api.openai.com/v1` or `http://localhost:11434/v1`. */
  readonly baseUrl: string;
  /** The embedding model. */
  readonly model: string;
  /** Sent as a bearer token. Defaults to none: no key is ever read from the environment. */
  readonly apiKey?: string;
  /** More fields for each request, such as `{ dimensions: 512 }`. Defaults to none. */
  readonly body?: object;
}

/** What `httpEmbedder` returns: an `Embedder` that you can also call yourself, without a signal. */
export interface HttpEmbedder {
  (texts: string[], options?: { readonly signal?: AbortSignal }): Promise<number[][]>;
  /** The name of the embedding model. */
  readonly model: string;
}

const OPTIONS = options({ ...SERVER_OPTIONS, body: object });

/** A server may answer in any order. Some give no `index`, or leave it out where it is 0. */
function readEmbeddings(data: unknown): unknown[] {
  const items = listOf(data).map(objectOf);
  if (items.every(({ index }) => index === undefined)) return items.map(({ embedding }) => embedding);
  const byIndex = new Map(items.map(({ index = 0, embedding }) => [index, embedding]));
  if (!items.every((_, at) => byIndex.has(at))) throw new EmbedderFault("its indexes are not one for each text");
  return items.map((_, at) => byIndex.get(at));
}

/**
 * Returns an embedder that calls any server with OpenAI's Embeddings API. Pass it to `openMemory` as `embedder`, and
 * search and recall also match by meaning. It retries a busy server three times, obeys `Retry-After`, and follows no
 * redirects.
 *
 * @throws {ThreadfoldError} `invalid_config` for a wrong option.
 *
 * @example
 * ```ts
 * import { httpEmbedder } from "threadfold";
 *
 * const embedder = httpEmbedder({
 *   baseUrl: process.env.OPENAI_BASE_URL ?? "https://api.openai.com/v1",
 *   apiKey: process.env.OPENAI_API_KEY,
 *   model: "text-embedding-3-small",
 * });
 * const vectors = await embedder(["I am allergic to peanuts.", "What can't I eat?"]);
 * console.log(vectors.length);
 * ```
 * ```text
 * 2
 * ```
 */
export function httpEmbedder(given: HttpEmbedderOptions): HttpEmbedder {
  checkOptions(given, OPTIONS, { showsValues: false });
  const { model } = given;
  const endpoint = makeEndpoint(given, "embeddings", "data");
  const more = { ...given.body };

  async function embed(input: string[], { signal }: { readonly signal?: AbortSignal } = {}): Promise<number[][]> {
    if (input.length === 0) return [];
    const { data } = await post(endpoint, { model, input, ...more }, signal);
    return checkVectors(readEmbeddings(data), input.length);
  }
  return Object.assign(embed, { model });
}
