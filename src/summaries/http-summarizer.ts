import * as z from "zod";
import { messageOf } from "../core/errors.js";
import { type JsonObject, listOf, objectOf, stringOf, tryParseJson } from "../core/json.js";
import { checkOptions, must, object, options } from "../core/options.js";
import { abbreviate, oneLine } from "../core/text.js";
import { model, tokens } from "../fit/options.js";
import { EMPTY_ENVELOPE } from "../formats/codec.js";
import { openaiChat } from "../formats/openai-chat/index.js";
import type { Summarizer, SummaryReply, SummaryRequest } from "./summarizer.js";

export interface HttpSummarizerOptions {
  /** What comes before `/chat/completions`, such as `https://api.openai.com/v1`. */
  readonly baseUrl: string;
  readonly model: string;
  /** Sent as a bearer token. No key is ever taken from the environment. */
  readonly apiKey?: string;
  /** The model's context window, where the built-in one is missing or wrong. */
  readonly window?: number;
  /** More fields for each request, such as `{ reasoning_effort: "low" }`. */
  readonly body?: object;
}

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

const OPTIONS = options({ ...SERVER_OPTIONS, window: tokens.optional(), body: object });

const TEMPERATURE = 0.3;

/** What OpenAI's and Anthropic's own clients try again. */
const RETRIED = [408, 409, 429, 500, 502, 503, 504, 529];
const RETRIES = 3;

/** The last resort for a caller whose signal never aborts. */
const DEADLINE_MS = 600_000;

/** A server's refusal. `recover`'s reader finds an overflow in its message. */
export class Refused extends Error {
  constructor(
    readonly status: number,
    text: string,
  ) {
    super(`the server answered ${status}${text && `: ${abbreviate(oneLine(text), 400)}`}`);
  }
}

/** Its message holds nothing of the request. */
export class Unreachable extends Error {}

export interface Endpoint {
  readonly url: URL;
  readonly apiKey: string;
  /** The field that every good answer has. */
  readonly answerField: string;
}

/** `baseUrl` may end with `path` already. */
export function makeEndpoint(
  { baseUrl, apiKey = "" }: Pick<HttpSummarizerOptions, "baseUrl" | "apiKey">,
  path: string,
  answerField: string,
): Endpoint {
  const url = new URL(baseUrl);
  const base = url.pathname.replace(/\/$/, "");
  url.pathname = base.endsWith(`/${path}`) ? base : `${base}/${path}`;
  return { url, apiKey: apiKey.trim(), answerField };
}

/** No error that it throws holds the key. */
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

/** Some servers leave a model's reasoning at the start of its text. An answer may speak of these tags too. */
function withoutReasoning(text: string): string {
  const [reasoning = "", ...answer] = text.split("</think>");
  if (reasoning.trimStart().startsWith("<think>")) return answer.join("</think>");
  // The opening tag may have been part of their prompt. Then the closing one ends a line, outside any code.
  const isClosed =
    answer[0]?.startsWith("\n") && !reasoning.includes("<think>") && reasoning.split("```").length % 2 === 1;
  return isClosed ? answer.join("</think>") : text;
}

function replyOf({ choices, usage }: JsonObject): SummaryReply {
  const { message, finish_reason, error } = objectOf(listOf(choices)[0]);
  const { content, refusal } = objectOf(message);
  const text = listOf(content)
    .map((part) => stringOf(part) ?? stringOf(objectOf(part).text) ?? "")
    .join("");
  return {
    text: withoutReasoning(text),
    finishReason: error ? "error" : refusal ? "refusal" : stringOf(finish_reason),
    usage: openaiChat.readUsage(objectOf(usage)),
  };
}

/**
 * A summarizer for any server that speaks OpenAI's Chat Completions. It tries a busy server three more times, waiting as
 * long as `Retry-After` says, and follows no redirect.
 *
 * @throws {ThreadfoldError} `invalid_config`.
 */
export function httpSummarizer(given: HttpSummarizerOptions): Summarizer {
  checkOptions(given, OPTIONS, { showsValues: false });
  const { model, window } = given;
  const endpoint = makeEndpoint(given, "chat/completions", "choices");
  const more = { ...given.body };
  let takesTemperature = true;

  async function ask(request: SummaryRequest): Promise<SummaryReply> {
    const { system, prompt, maxOutputTokens, signal } = request;
    const messages = [
      { role: "system", content: system },
      { role: "user", content: prompt },
    ];
    const sampling = takesTemperature ? { temperature: TEMPERATURE } : undefined;
    const json = { ...openaiChat.build({ ...EMPTY_ENVELOPE, model, maxOutputTokens }), messages, ...sampling, ...more };
    try {
      return replyOf(await post(endpoint, json, signal));
    } catch (error) {
      const refusesTemperature =
        error instanceof Refused && [400, 422].includes(error.status) && /temperature/i.test(error.message);
      if (!sampling || !refusesTemperature) throw error;
      takesTemperature = false;
      return ask(request);
    }
  }
  return Object.assign(ask, { model, window });
}
