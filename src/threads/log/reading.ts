import { hasCode } from "../../core/errors.js";
import type { JsonObject } from "../../core/json.js";
import type { Message } from "../../core/message.js";
import { oncePer } from "../../core/once.js";
import type { Codec, Format } from "../../formats/codec.js";
import { CODECS } from "../../formats/codecs.js";
import { readMessage } from "../../formats/request.js";
import { liveRuns, pagesOf, recordsBack, runsThrough } from "./branch.js";
import type { Log } from "./log.js";
import type { Head, MessageRecord } from "./records.js";

/** A message with no mark of any format is of `format` if it can be. Otherwise it is of the commonest. */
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
export const codecOf = (record: MessageRecord, format: Format = "openai-chat"): Codec =>
  CODECS[record.format ?? formatOfPlain(record.message, format)];

/** Runs `read`. Every message was read before it was stored, so one that cannot be read now is damaged. */
export function readingStored<T>(log: Log, { seq }: MessageRecord, read: () => T): T {
  try {
    return read();
  } catch (cause) {
    throw hasCode(cause, "invalid_input") ? log.damaged("message", seq, "damaged", cause) : cause;
  }
}

/** The neutral reading of a message as it was appended, with nothing mended. */
export const readingOf = oncePer(
  (record: MessageRecord, log: Log): Message =>
    readingStored(log, record, () => readMessage(codecOf(record), record.message, record.seq, "message")),
);

/** The live messages up to the seq `through`, newest first. */
export async function* messagesBack(log: Log, head: Head, through?: number): AsyncGenerator<Message> {
  for await (const record of recordsBack(log, head, through)) yield readingOf(record, log);
}

/** The live messages after the seq `after`, up to `through`, oldest first. */
export async function* messagesBetween(log: Log, head: Head, after: number, through: number): AsyncGenerator<Message> {
  for await (const page of pagesOf(log, runsThrough(await liveRuns(log, head, after), through), { order: "asc" }))
    for (const record of page) yield readingOf(record, log);
}
