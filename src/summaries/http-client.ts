// The HTTP client that httpSummarizer and httpEmbedder share.
import * as z from "zod";
import { messageOf } from "../core/errors.js";
import { type JsonObject, objectOf, tryParseJson } from "../core/json.js";
import { must } from "../core/options.js";
import { abbreviate, oneLine } from "../core/text.js";
import { model } from "../fit/options.js";

function isServerUrl(value: unknown): boolean {
  const url = typeof value === "string" ? URL.parse(value) : null;
  return url !== null && /^https?:$/.test(url.protocol) && url.username + url.password === "";
}

/** The options of every client of an OpenAI-compatible server. */
export const SERVER_OPTIONS = {
  baseUrl: z.custom(isServerUrl, must("an http or https URL with no password in it")),
  model: model.unwrap(),
  apiKey: z
    .custom((key) => typeof key === "string" && /^[!-~]*$/.test(key.trim()), must("a string with no spaces"))
    .optional(),
};

/** What OpenAI's and Anthropic's own clients try again. */
const RETRIED = [408, 409, 429, 500, 502, 503, 504, 529];
const RETRIES = 3;

/** The last resort for a caller whose signal never aborts. */
const DEADLINE_MS = 600_000;

/** An error response from the server. `readRefusal` can recognise an overflow in its message. */
export class Refused extends Error {
  constructor(
    readonly status: number,
    text: string,
  ) {
    super(`the server answered ${status}${text && `: ${abbreviate(oneLine(text), 400)}`}`);
  }
}

/** The server could not be reached. The message holds nothing from the request. */
export class Unreachable extends Error {}

interface Endpoint {
  readonly url: URL;
  readonly apiKey: string;
  /** The field that every good answer has. */
  readonly answerField: string;
}

/** `baseUrl` may end with `path` already. */
export function makeEndpoint(
  { baseUrl, apiKey = "" }: { readonly baseUrl: string; readonly apiKey?: string },
  path: string,
  answerField: string,
): Endpoint {
  const url = new URL(baseUrl);
  const base = url.pathname.replace(/\/$/, "");
  url.pathname = base.endsWith(`/${path}`) ? base : `${base}/${path}`;
  return { url, apiKey: apiKey.trim(), answerField };
}

/** Posts `json`, with retries, and returns the parsed answer. No error that it throws holds the API key. */
export async function post(endpoint: Endpoint, json: JsonObject, signal?: AbortSignal): Promise<JsonObject> {
  const { url, apiKey, answerField } = endpoint;
  const { default: ky, HTTPError } = await import("ky");
  const withoutKey = (text: string): string => (apiKey ? text.replaceAll(apiKey, "***") : text);
  try {
    const text = await ky
      .post(url, {
        json,
        signal: AbortSignal.any([...(signal ? [signal] : []), AbortSignal.timeout(DEADLINE_MS)]),
        headers: apiKey ? { authorization: `Bearer ${apiKey}` } : {},
        redirect: "manual",
        timeout: false,
        retry: { limit: RETRIES, methods: ["post"], statusCodes: RETRIED, afterStatusCodes: RETRIED },
      })
      .text();
    const reply = objectOf(tryParseJson(text));
    // Gateways report some failures with a status of 200.
    if (reply[answerField]) return reply;
    throw new Refused(200, withoutKey(text));
  } catch (error) {
    // ky's own error holds the request, with its key, so it is not passed on as a cause.
    if (error instanceof HTTPError) throw new Refused(error.response.status, withoutKey(await error.response.text()));
    if (!(error instanceof TypeError)) throw error;
    throw new Unreachable(`${url.origin} could not be reached, or hung up (${messageOf(error.cause ?? error)})`);
  }
}
