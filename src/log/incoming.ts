import { isList, isObject, type JsonObject } from "../core/json.js";
import { MAX_CHARS } from "../core/limits.js";
import { measure } from "../core/values.js";
import type { Format } from "../formats/codec.js";
import { codecFor, readReply } from "../formats/codecs.js";
import { findCertainFormat } from "../formats/detect.js";
import { expectObject } from "../formats/expect.js";
import { checkLength } from "../formats/request.js";
import { copyAsStored } from "./encoding.js";
import type { RequestStamp } from "./records.js";

/** One message on its way into the log. */
export interface Incoming {
  /** A copy, so that the caller may go on to change theirs. */
  readonly message: JsonObject;
  /** `undefined` if the message could be of any format. */
  readonly format: Format | undefined;
  /** Its path in the caller's input, such as `messages[3]`, for errors. */
  readonly path: string;
  /** Its size, toward the limit on one history. */
  readonly chars?: number;
  readonly at?: number;
  readonly pinned?: boolean;
  readonly metadata?: JsonObject;
  /** The request that it answers. Default: the last request that was built at its parent. */
  readonly request?: RequestStamp;
  readonly fromProvider?: true;
}

export interface Batch {
  readonly messages: readonly Incoming[];
  readonly usage?: JsonObject;
  readonly hasWholeReply: boolean;
}

/** Takes a message, a provider's whole reply, or an array of these. An item that is `known` at its index is not read again. */
export function readBatch(
  input: unknown,
  format: Format | undefined,
  name = "messages",
  known: readonly (Incoming | undefined)[] = [],
): Batch {
  const items = isList(input) ? input : [input];
  checkLength(items);
  const messages: Incoming[] = [];
  let usage: unknown;
  let hasWholeReply = false;
  let total = 0;
  for (const [at, item] of items.entries()) {
    const same = known[at];
    if (same) {
      messages.push(same);
      total += same.chars ?? 0;
      continue;
    }
    const path = isList(input) ? `${name}[${at}]` : "message";
    const reply = readReply(item);
    usage = reply?.usage ?? usage;
    hasWholeReply ||= reply !== undefined;
    checkLength({ length: messages.length + (reply?.messages.length ?? 1) });
    for (const value of reply?.messages ?? [item]) {
      const chars = measure(value, path, MAX_CHARS - total);
      total += chars;
      const message = expectObject(copyAsStored(value), path);
      messages.push({ message, format: format ?? reply?.format ?? findCertainFormat([message]), path, chars });
    }
  }
  return { messages, usage: isObject(usage) ? usage : undefined, hasWholeReply };
}

/** `message` without what its provider would refuse to be sent. */
export const sendable = (message: JsonObject, format: Format | undefined): JsonObject =>
  codecFor(format).sendable?.(message) ?? message;
