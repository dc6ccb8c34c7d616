import { ThreadfoldError } from "../core/errors.js";
import { partHandle } from "../core/handles.js";
import { isList, isObject, type JsonObject, without } from "../core/json.js";
import { MAX_MESSAGES } from "../core/limits.js";
import type { Message } from "../core/message.js";
import { formatCount } from "../core/text.js";
import { measure } from "../core/values.js";
import type { Codec, Format } from "./codec.js";
import { CODECS } from "./codecs.js";
import { detectFormat } from "./detect.js";
import { expectObject, unexpected } from "./expect.js";

/** A caller's input, split into body and history but not yet parsed. */
export interface Request {
  readonly codec: Codec;
  /** `undefined` for a bare array of messages. */
  readonly body: JsonObject | undefined;
  readonly historyKey: string;
  /** A copy of the array, because the caller may add to theirs before the result is ready. */
  readonly history: readonly unknown[];
}

export function checkLength(history: { readonly length: number }): void {
  if (history.length > MAX_MESSAGES)
    throw new ThreadfoldError(
      "too_large",
      `The history has ${formatCount(history.length)} messages, and the limit is ${formatCount(MAX_MESSAGES)}. Split it into several conversations.`,
    );
}

export function openRequest(input: unknown, format: Format | undefined): Request {
  if (!isList(input) && !isObject(input))
    throw unexpected(input, "The input", "Pass a request body, or an array of messages.");
  const codec = CODECS[format ?? detectFormat(input)];
  const body = isList(input) ? undefined : input;
  const { key, messages } = codec.history(body ?? {});
  const history = body ? messages : input;
  if (!isList(history)) {
    const remedy =
      "A request holds its history as an array in messages, input (OpenAI Responses) or contents (Gemini).";
    throw unexpected(history, key, format ? `A request in the ${format} format holds its history there.` : remedy);
  }
  checkLength(history);
  return { codec, body, historyKey: key, history: [...history] };
}

/**
 * The fields of `body`, except its history and live objects. They are checked against the size limits, which
 * `readEnvelope` relies on.
 */
export function measuredFields(codec: Codec, body: JsonObject): JsonObject {
  const fields = without(body, codec.history(body).key, ...(codec.liveFields?.(body) ?? []));
  for (const [key, value] of Object.entries(fields)) measure(value, key);
  return fields;
}

export const pathOf = ({ historyKey }: Request, seq: number): string => `${historyKey}[${seq - 1}]`;

export function readMessage(codec: Codec, value: unknown, seq: number, path: string): Message {
  const raw = expectObject(value, path);
  const { role, parts, name, joins } = codec.read(raw, path);
  const named = parts.length > 1 ? parts.map((part, index) => ({ ...part, handle: partHandle(seq, index) })) : parts;
  return { seq, role, parts: named, name, joins, raw };
}
