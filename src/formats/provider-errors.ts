import { isList, listOf, objectOf, scalarText } from "../core/json.js";
import { head } from "../core/text.js";

/** Why a provider refused a request, as far as that decides what to do next. */
export type Refusal =
  | {
      readonly kind: "overflow";
      /** The provider's own count of the prompt, where it gave a real one. */
      readonly inputTokens?: number;
      readonly limitTokens?: number;
    }
  | { readonly kind: "rate_limit" | "other" };

const RATE_LIMIT = /rate.?limit|too many requests|quota|RESOURCE_EXHAUSTED|tokens per (min|hour|day)|throttl/i;

/** Narrow on purpose: "too long" alone also describes an id. */
const OVERFLOW = [
  /context_length_exceeded|model_context_window_exceeded|exceed_context_size_error|request_too_large/,
  /prompt is too long|input is too long for requested model/i,
  /exceeds? (the )?(model's |available )?context (window|size|limit)/i,
  /input tokens exceed the configured limit/i,
  /input token count.{0,20} exceeds the maximum/i,
  /maximum (context|prompt) length/i,
];

/** vLLM's "at least N input tokens" is worked out from the limit, so no pattern takes it for a count. */
const INPUT_TOKENS = [
  /(\d{1,15}) in the messages/,
  /(?:resulted in|too long:|Prompt contains|request contains|request \() ?(\d+) tokens/,
  /input token count \((\d+)\)/,
];
const LIMIT_TOKENS = [/(?:length is|limit of|allowed \(|context size \() ?(\d+)/, /(\d{1,15}) maximum/];

const STATUS = /^(?:status|statusCode|code)=(\d{3})$/gm;

const NESTING_FIELDS = ["error", "cause", "lastError", "body", "responseBody", "response", "data", "details"];
const WORDING_FIELDS = ["message", "code", "type", "status", "statusCode"];
const MAX_NESTING = 6;
const MAX_WORDING_CHARS = 4000;

/** What an error says, wherever an SDK, a gateway or the provider put it. Never the request that it may echo. */
function wordingOf(error: unknown, depth = 0): string[] {
  if (typeof error === "string") return [head(error, MAX_WORDING_CHARS)];
  if (typeof error !== "object" || depth > MAX_NESTING) return [];
  if (isList(error)) return error.slice(0, 10).flatMap((item) => wordingOf(item, depth + 1));
  const fields = objectOf(error);
  return [
    ...[...WORDING_FIELDS, "retryDelay"].flatMap((key) =>
      listOf(fields[key]).map((value) => `${key}=${head(scalarText(value), MAX_WORDING_CHARS)}`),
    ),
    ...[...NESTING_FIELDS.map((key) => fields[key]), objectOf(fields.metadata).raw].flatMap((inner) =>
      wordingOf(inner, depth + 1),
    ),
  ];
}

function firstNumber(wording: string, patterns: readonly RegExp[]): number | undefined {
  const found = patterns.map((pattern) => pattern.exec(wording)?.[1]).find((digits) => digits !== undefined);
  return found === undefined ? undefined : Number(found);
}

/** Reads an SDK's exception, an error body or a message. Rate limits go first, because some speak of too many tokens. */
export function readRefusal(error: unknown): Refusal {
  const wording = wordingOf(error).join("\n");
  const hasStatus = (status: number) => [...wording.matchAll(STATUS)].some(([, found]) => found === `${status}`);
  if (hasStatus(429) || RATE_LIMIT.test(wording)) return { kind: "rate_limit" };
  if (!hasStatus(413) && !OVERFLOW.some((pattern) => pattern.test(wording))) return { kind: "other" };
  return {
    kind: "overflow",
    inputTokens: firstNumber(wording, INPUT_TOKENS),
    limitTokens: firstNumber(wording, LIMIT_TOKENS),
  };
}

export const isOverflow = (error: unknown): boolean => readRefusal(error).kind === "overflow";
