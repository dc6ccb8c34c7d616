import { isList, isObject, type JsonObject, listOf, objectOf, scalarText } from "../core/json.js";
import { head } from "../core/text.js";
import { type OverflowFigures, readFigures, saysOverflow } from "./overflow-wordings.js";

/** Why a provider refused a request, as far as that decides what to do next. */
export type Refusal = ({ readonly kind: "overflow" } & OverflowFigures) | { readonly kind: "rate_limit" | "other" };

const RATE_LIMIT =
  /rate.?limit|too many requests|quota|RESOURCE_EXHAUSTED|tokens? per (sec|min|hour|day)|\bTP[MD]\b|throttl/i;

const STATUS = /^(?:status|statusCode|status_code|httpStatusCode|code)=(\d{3})$/gm;

/** Where SDKs and gateways nest an error. `$metadata` is the AWS SDK's, and `base_resp` MiniMax's. */
const NESTING_FIELDS = "error cause lastError body responseBody response data details detail $metadata base_resp".split(
  " ",
);
const WORDING_FIELDS = [
  ...["message", "code", "type", "name", "status_msg", "retryDelay"],
  ...["status", "statusCode", "status_code", "httpStatusCode"],
  ...["n_prompt_tokens", "n_ctx"],
];

/** Where a whole reply, or the event that ends a stream, says why it stopped. `raw` is in the AI SDK's `finishReason`. */
const STOP_FIELDS = ["stop_reason", "stopReason", "finish_reason", "native_finish_reason", "rawFinishReason", "raw"];
const STOP_NESTING_FIELDS = ["choices", "delta", "messageStop", "finishReason", "response_metadata"];
export const WINDOW_STOP_REASON = "model_context_window_exceeded";

const MAX_NESTING = 6;
const MAX_ITEMS = 10;
const MAX_WORDING_CHARS = 4000;

/**
 * The text of an error, wherever an SDK, a gateway or the provider put it. It leaves out any request that the error
 * echoes.
 */
function collectErrorText(error: unknown, depth = 0): string[] {
  if (typeof error === "string") return [head(error, MAX_WORDING_CHARS)];
  if (typeof error !== "object" || depth > MAX_NESTING) return [];
  if (isList(error)) return error.slice(0, MAX_ITEMS).flatMap((item) => collectErrorText(item, depth + 1));
  const fields = objectOf(error);
  return [
    ...WORDING_FIELDS.flatMap((key) =>
      listOf(fields[key]).map((value) => `${key}=${head(scalarText(value), MAX_WORDING_CHARS)}`),
    ),
    ...[...NESTING_FIELDS.map((key) => fields[key]), objectOf(fields.metadata).raw].flatMap((inner) =>
      collectErrorText(inner, depth + 1),
    ),
  ];
}

/** In a body that is still JSON text, Go's and Google's servers have escaped `<`, `>` and `'`. */
const unescapeAscii = (text: string): string =>
  text.replace(/\\{1,4}u00([2-7][\da-f])/gi, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)));

/** Whether a reply, or an event of its stream, stopped because the model's window was full. */
export function stoppedAtWindow(reply: JsonObject, depth = 0): boolean {
  if (STOP_FIELDS.some((key) => reply[key] === WINDOW_STOP_REASON)) return true;
  const inner = depth < 2 ? STOP_NESTING_FIELDS.flatMap((key) => listOf(reply[key]).slice(0, MAX_ITEMS)) : [];
  return inner.filter(isObject).some((one) => stoppedAtWindow(one, depth + 1));
}

/**
 * Classifies an SDK's exception, an error body, a message or a whole reply. Rate limits are checked first, because some
 * mention too many tokens.
 */
export function readRefusal(error: unknown): Refusal {
  if (stoppedAtWindow(objectOf(error))) return { kind: "overflow" };
  const wording = unescapeAscii(collectErrorText(error).join("\n"));
  const hasStatus = (status: number) => [...wording.matchAll(STATUS)].some(([, found]) => found === `${status}`);
  if (hasStatus(429) || RATE_LIMIT.test(wording)) return { kind: "rate_limit" };
  return hasStatus(413) || saysOverflow(wording) ? { kind: "overflow", ...readFigures(wording) } : { kind: "other" };
}

export const isOverflow = (error: unknown): boolean => readRefusal(error).kind === "overflow";
