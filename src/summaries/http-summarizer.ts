import { type JsonObject, listOf, objectOf, stringOf } from "../core/json.js";
import { checkOptions, object, options } from "../core/options.js";
import { tokens } from "../fit/options.js";
import { EMPTY_ENVELOPE } from "../formats/codec.js";
import { openaiChat } from "../formats/openai-chat/index.js";
import { makeEndpoint, post, Refused, SERVER_OPTIONS } from "./http-client.js";
import type { Summarizer, SummaryReply, SummaryRequest } from "./summarizer.js";

export interface HttpSummarizerOptions {
  /** The part of the URL before `/chat/completions`, such as `https://api.openai.com/v1`. */
  readonly baseUrl: string;
  /** The model that writes the summaries. */
  readonly model: string;
  /** Sent as a bearer token. Defaults to none: no key is ever read from the environment. */
  readonly apiKey?: string;
  /** The model's context window in tokens. Defaults to the model's known window. */
  readonly window?: number;
  /** More fields for each request, such as `{ reasoning_effort: "low" }`. Defaults to none. */
  readonly body?: object;
}

const OPTIONS = options({ ...SERVER_OPTIONS, window: tokens.optional(), body: object });

const TEMPERATURE = 0.3;

/** Some servers leave a model's reasoning at the start of its text. An answer may speak of these tags too. */
function withoutReasoning(text: string): string {
  const [reasoning = "", ...answer] = text.split("</think>");
  if (reasoning.trimStart().startsWith("<think>")) return answer.join("</think>");
  // The opening tag may have been part of their prompt. Then the closing one ends a line, outside any code.
  const isClosed =
    answer[0]?.startsWith("\n") && !reasoning.includes("<think>") && reasoning.split("```").length % 2 === 1;
  return isClosed ? answer.join("</think>") : text;
}

function readReply({ choices, usage }: JsonObject): SummaryReply {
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
 * Returns a summarizer that calls any server with OpenAI's Chat Completions API. Pass it to `openMemory` or
 * `thread.compact`. It retries a busy server three times, obeys `Retry-After`, and follows no redirects.
 *
 * @throws {ThreadfoldError} `invalid_config` for a wrong option.
 *
 * @example
 * ```ts
 * import { httpSummarizer, openMemory } from "threadfold";
 *
 * const summarizer = httpSummarizer({
 *   baseUrl: process.env.OPENAI_BASE_URL ?? "https://api.openai.com/v1",
 *   apiKey: process.env.OPENAI_API_KEY,
 *   model: "gpt-4.1-mini",
 * });
 * const memory = await openMemory();
 * const thread = await memory.createThread({ budget: 8000 });
 * for (let day = 1; day <= 30; day++)
 *   await thread.append([
 *     { role: "user", content: `What about day ${day}?` },
 *     { role: "assistant", content: `Day ${day} is planned.` },
 *   ]);
 * const { handle, turnsRemoved } = await thread.compact({ summarizer });
 * console.log(`Summarized ${turnsRemoved} turns (${handle}).`);
 * ```
 * ```text
 * Summarized 25 turns (#1-50).
 * ```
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
      return readReply(await post(endpoint, json, signal));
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
