import { hash } from "node:crypto";
import { isList, isObject, type JsonObject } from "../../core/json.js";
import { MAX_CHARS } from "../../core/limits.js";
import { measure } from "../../core/values.js";
import type { Format } from "../../formats/codec.js";
import { codecFor, readReply } from "../../formats/codecs.js";
import { signOf } from "../../formats/detect.js";
import { expectObject } from "../../formats/expect.js";
import { identityOf } from "../../formats/identity.js";
import { checkLength } from "../../formats/request.js";
import { copyAsStored, encode } from "../log/encoding.js";

/** One message on its way into the log. */
export interface Incoming {
  /** A copy, so that the caller may go on to change theirs. */
  readonly message: JsonObject;
  /** Absent where nothing shows which it is. */
  readonly format: Format | undefined;
  /** Its place in what the caller gave, for errors. */
  readonly path: string;
  readonly at?: number;
  readonly pinned?: boolean;
  readonly metadata?: JsonObject;
}

export interface Batch {
  readonly messages: readonly Incoming[];
  readonly usage?: JsonObject;
}

/** Takes a message, a provider's whole reply, or an array of these. */
export function readBatch(input: unknown, format: Format | undefined, name = "messages"): Batch {
  const items = isList(input) ? input : [input];
  checkLength(items);
  const messages: Incoming[] = [];
  let usage: unknown;
  let chars = 0;
  for (const [at, item] of items.entries()) {
    const path = isList(input) ? `${name}[${at}]` : "message";
    const reply = readReply(item);
    usage = reply?.usage ?? usage;
    checkLength({ length: messages.length + (reply?.messages.length ?? 1) });
    for (const value of reply?.messages ?? [item]) {
      chars += measure(value, path, MAX_CHARS - chars);
      const message = expectObject(copyAsStored(value), path);
      messages.push({ message, format: format ?? reply?.format ?? signOf([message]), path });
    }
  }
  return { messages, usage: isObject(usage) ? usage : undefined };
}

/** `message` without what its provider would refuse to be sent. */
export const sendable = (message: JsonObject, format: Format | undefined): JsonObject =>
  codecFor(format).sendable?.(message) ?? message;

/** 96 bits, which no two histories share by chance. */
const CHAIN_CHARS = 16;

/** The hash of a history, from that of the history before its last message. */
export const chainOf = (before: string, message: JsonObject, format: Format | undefined): string =>
  hash("sha256", before + encode(identityOf(sendable(message, format))), "base64url").slice(0, CHAIN_CHARS);
