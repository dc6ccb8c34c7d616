import { hasCode } from "../core/errors.js";
import type { JsonObject } from "../core/json.js";
import type { Message } from "../core/message.js";
import { oncePer } from "../core/once.js";
import type { Codec, Format } from "../formats/codec.js";
import { CODECS } from "../formats/codecs.js";
import { readMessage } from "../formats/request.js";
import type { MessageRecord } from "./records.js";

interface DamageReporter {
  damaged(lane: "message", seq: number, fault: string, cause?: unknown): Error;
}

/**
 * The format for a message that has no format-specific fields: `format` if it parses as that, and otherwise Chat
 * Completions.
 */
export function formatOfPlain(message: JsonObject, format: Format): Format {
  try {
    CODECS[format].read(message, "");
    return format;
  } catch (error) {
    if (!hasCode(error, "invalid_input")) throw error;
    return "openai-chat";
  }
}

/** The codec that reads `record` on its way to a request of `format`. */
export const findCodec = (record: Pick<MessageRecord, "message" | "format">, format: Format = "openai-chat"): Codec =>
  CODECS[record.format ?? formatOfPlain(record.message, format)];

/** Runs `read`. Every message was read before it was stored, so one that cannot be read now is damaged. */
export function readingStored<T>(log: DamageReporter, { seq }: MessageRecord, read: () => T): T {
  try {
    return read();
  } catch (cause) {
    throw hasCode(cause, "invalid_input") ? log.damaged("message", seq, "damaged", cause) : cause;
  }
}

/** The neutral reading of a message as it was appended, with nothing repaired. */
export const toMessage = oncePer(
  (record: MessageRecord, log: DamageReporter): Message =>
    readingStored(log, record, () => readMessage(findCodec(record), record.message, record.seq, "message")),
);
