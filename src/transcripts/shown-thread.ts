// A thread as `threadfold show --json` prints it, or only its messages, as `thread.messages()` returns them.
import * as z from "zod";
import { isList, isObject, type JsonObject, listOf, objectOf, without } from "../core/json.js";
import { checkOptions, must } from "../core/options.js";
import { formatCount, plural } from "../core/text.js";
import { A_TIME, isTime, type Time, toMilliseconds } from "../core/time.js";
import { measure } from "../core/values.js";
import { FORMATS } from "../formats/codec.js";
import { CODECS } from "../formats/codecs.js";
import { convertMessage, type Omission } from "../formats/convert.js";
import { readMessage } from "../formats/request.js";
import type { Transcript } from "./transcript.js";

const format = z.enum(FORMATS, must(`one of: ${FORMATS.join(", ")}`));
const object = z.custom<JsonObject>(isObject, must("an object"));

const SHOWN = z.object({
  format: format.optional(),
  body: object.optional(),
  metadata: object.optional(),
  messageCount: z.number(must("a number")).optional(),
  messages: z.array(
    z.object(
      {
        seq: z.number(must("a number")),
        at: z.custom<Time>(isTime, must(A_TIME)),
        format,
        message: object,
        metadata: object.optional(),
      },
      must("an object"),
    ),
    must("an array"),
  ),
});

export const isShownMessage = (value: unknown): boolean =>
  isObject(value) && isObject(value.message) && "seq" in value && "format" in value && !("content" in value);

/**
 * An adapter's notes refer to messages by position, and to strings by key order. So they stay valid only if the file
 * has the whole thread, with its keys in their original order.
 */
const keepsAdapterNotes = (given: readonly unknown[], messageCount: number | undefined): boolean =>
  given.length === messageCount && Object.keys(objectOf(given[0]))[0] === "seq";

export function readShownThread(given: JsonObject | readonly unknown[]): Transcript {
  const fields = isList(given) ? { messages: given } : given;
  measure(fields, "The thread", Number.POSITIVE_INFINITY, 3);
  checkOptions(fields, SHOWN, { code: "invalid_input" });
  const shown = SHOWN.parse(fields);
  const { body, messageCount } = shown;
  const keepsNotes = keepsAdapterNotes(listOf(fields.messages), messageCount);
  const sorted = shown.messages.toSorted((a, b) => a.seq - b.seq);
  const codec = CODECS[shown.format ?? sorted[0]?.format ?? "openai-chat"];

  const omissions: Omission[] = [];
  const history = sorted.flatMap(({ seq, format, message }, at) =>
    format === codec.format
      ? [message]
      : codec.write(convertMessage(readMessage(CODECS[format], message, seq, `messages[${at}]`), codec, omissions)),
  );
  const messages = sorted.map(({ at, format, message, metadata }) => ({
    at: toMilliseconds(at),
    format,
    message,
    metadata: keepsNotes || !metadata?.threadfold ? metadata : without(metadata, "threadfold"),
  }));

  const warnings: string[] = [];
  if (messageCount !== undefined && messages.length < messageCount)
    warnings.push(`it has ${formatCount(messages.length)} of its thread's ${plural(messageCount, "message")}`);
  if (omissions.length > 0)
    warnings.push(
      `a request leaves out ${plural(omissions.length, "item")} that cannot be converted to ${codec.format}`,
    );
  return {
    input: body ? { ...body, [codec.history(body).key]: history } : history,
    log: { name: "This thread", format: codec.format },
    thread: { body, metadata: shown.metadata, messages },
    warnings,
  };
}
