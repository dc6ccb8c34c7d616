import { listOf, objectOf } from "../core/json.js";
import { checkOptions, object, options } from "../core/options.js";
import { makeEndpoint, post, SERVER_OPTIONS } from "../summaries/http-client.js";
import { checkVectors, EmbedderFault } from "./check-vectors.js";

/**
 * Where `httpEmbedder` sends texts.
 *
 * @example
 * const local: HttpEmbedderOptions = { baseUrl: "http://localhost:11434/v1", model: "all-minilm" };
 */
export interface HttpEmbedderOptions {
  /** What comes before `/embeddings`, such as `https://api.openai.com/v1`. */
  readonly baseUrl: string;
  readonly model: string;
  /** Sent as a bearer token. No key is ever taken from the environment. */
  readonly apiKey?: string;
  /** More fields for each request, such as `{ dimensions: 512 }`. */
  readonly body?: object;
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
 * An embedder for any server that speaks OpenAI's Embeddings. It tries a busy server three more times, waiting as long
 * as `Retry-After` says, and follows no redirect.
 *
 * @example
 * const embedder = httpEmbedder({ baseUrl: "https://api.openai.com/v1", model: "text-embedding-3-small", apiKey });
 * const memory = await openMemory("sqlite:chat.db", { embedder });
 *
 * @throws {ThreadfoldError} `invalid_config`.
 */
export function httpEmbedder(given: HttpEmbedderOptions): {
  (texts: string[], options?: { readonly signal?: AbortSignal }): Promise<number[][]>;
  readonly model: string;
} {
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
