import { findProgram, mediaIn, type Role } from "../core/message.js";
import { checkOptions } from "../core/options.js";
import { sum } from "../core/sum.js";
import { hasOutput, loadOutputSchema } from "../formats/ai-sdk/output.js";
import { resolveLinks } from "../request/resolve-links.js";
import { findRoute } from "../request/route.js";
import { openConversation } from "./memo.js";
import { COUNT_OPTIONS, type CountOptions } from "./options.js";

/** A request's input tokens. The other fields add up to `total`. */
export interface TokenCount {
  /** The whole request. */
  readonly total: number;
  /** The system prompt, system and developer messages, and the request's own framing. */
  readonly system: number;
  /** Tool definitions, the provider's hidden prompt for them, and any schema for the output. */
  readonly tools: number;
  /** The user's messages. */
  readonly user: number;
  /** The model's replies, with their reasoning and tool calls. */
  readonly assistant: number;
  /** Tool outputs. */
  readonly toolResults: number;
  /** Images, audio and files, in messages of any role. */
  readonly media: number;
}

const FIELDS = {
  system: "system",
  user: "user",
  assistant: "assistant",
  tool: "toolResults",
} as const satisfies Record<Role, string>;

/**
 * Counts the input tokens of a request body or a bare array of messages, as `fit` counts them. Returns the total and
 * its parts. For a model whose tokenizer is not public, the count is an estimate that errs high.
 *
 * @throws {ThreadfoldError} `invalid_input` for a malformed request, `invalid_config` for a wrong option, or
 * `too_large` past 500,000 messages or 256 MB.
 *
 * @example
 * ```ts
 * import { countTokens } from "threadfold";
 *
 * const { total, user } = await countTokens({ model: "gpt-5", messages: [{ role: "user", content: "Hello." }] });
 * console.log(total, user);
 * ```
 * ```text
 * 11 8
 * ```
 */
export async function countTokens(input: object, options: CountOptions = {}): Promise<TokenCount> {
  checkOptions(options, COUNT_OPTIONS);
  if (hasOutput(input)) await loadOutputSchema(input);
  const route = findRoute(input, options);
  const { meter, entries } = await openConversation(route, options.counter);
  const count = { ...meter.envelope(route.envelope), user: 0, assistant: 0, toolResults: 0, media: 0 };
  for (const { original: message } of resolveLinks(entries, route.envelope)) {
    count[FIELDS[message.role]] += meter.message(message) - sum(message.parts, meter.part);
    for (const part of message.parts) {
      const media = findProgram(part) ? 0 : sum(mediaIn(part), meter.media);
      count.media += media;
      count[FIELDS[part.type === "result" ? "tool" : message.role]] += meter.part(part) - media;
    }
  }
  return { total: sum(Object.values(count), Number), ...count };
}
