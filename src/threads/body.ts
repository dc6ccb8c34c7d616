import { ThreadfoldError } from "../core/errors.js";
import { isList, type JsonObject, objectOf } from "../core/json.js";
import { copyValue, measure } from "../core/values.js";
import type { Format } from "../formats/codec.js";
import { CODECS } from "../formats/codecs.js";
import { detectFormat, signOf } from "../formats/detect.js";
import { expectObject } from "../formats/expect.js";
import { encode } from "./encoding.js";
import type { RecordOf } from "./records.js";

/** The rest of a request: its model, system prompt, tools and output limit. */
export interface Body {
  /** What goes into the request. It may hold an SDK's live objects. */
  readonly fields: JsonObject;
  /** What is stored. */
  readonly record: Omit<RecordOf<"body">, "at">;
  /** Two bodies are the same if this is. */
  readonly text: string;
}

const textOf = ({ model, body }: Body["record"]): string => encode({ model, body });

/** Checks a body that the caller gave. `threadFormat` is the thread's, if it has one yet. */
export function givenBody(given: unknown, threadFormat: Format | undefined): Body {
  const fields = { ...expectObject(given, "body") };
  const format = threadFormat ?? signOf(fields);
  const codec = CODECS[format ?? detectFormat(fields)];
  const envelope = codec.readEnvelope(fields);
  if (envelope.continuesServerState)
    throw new ThreadfoldError(
      "invalid_input",
      "This request continues a conversation that is stored on OpenAI's server, but a thread sends its own history. Leave out previous_response_id and conversation.",
    );
  for (const { key, messages } of Object.values(CODECS).map(({ history }) => history(fields)))
    if (isList(messages) && messages.length > 0)
      throw new ThreadfoldError(
        "invalid_input",
        `body.${key} holds messages, but a thread fills in its own. Append them, or pass the whole request to thread.fit.`,
      );
  const body = codec.atRest?.(fields) ?? fields;
  measure(body, "body");
  const record = { model: body.model === undefined ? envelope.model : undefined, format, body };
  return { fields, record, text: textOf(record) };
}

export function storedBody({ model, format, body }: Body["record"]): Body {
  const record = { model, format, body };
  return { fields: body, record, text: textOf(record) };
}

/** The fields of a stored body, as a request of `format` takes them. They share nothing with the stored ones. */
export function revive({ record }: Body, format: Format): JsonObject {
  const fields = objectOf(copyValue(record.body));
  return CODECS[format].fromRest?.(fields) ?? fields;
}
