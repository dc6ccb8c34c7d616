import { ThreadfoldError } from "../../core/errors.js";
import { isList, type JsonObject, objectOf, stringOf } from "../../core/json.js";
import { copyValue, measure } from "../../core/values.js";
import type { Format } from "../../formats/codec.js";
import { CODECS } from "../../formats/codecs.js";
import { detectFormat, signOf } from "../../formats/detect.js";
import { measuredFields } from "../../formats/request.js";
import type { Draft } from "../log/draft.js";
import { encode } from "../log/encoding.js";
import type { Head, RecordOf } from "../log/records.js";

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

/** Checks a body that the caller gave. `threadFormat` is the thread's, if it has one yet. `storable` may leave out more. */
export function givenBody(fields: JsonObject, threadFormat: Format | undefined, storable = fields): Body {
  const format = threadFormat ?? signOf(fields);
  const codec = CODECS[format ?? detectFormat(fields)];
  measuredFields(codec, fields);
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
  const body = codec.atRest?.(storable) ?? storable;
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

export const modelOf = (record: Body["record"] | undefined): string | undefined =>
  record?.model ?? stringOf(record?.body.model);

/** A body that is about to become the thread's. */
export interface NewBody {
  readonly record: Body["record"];
  /** The one that it replaces. Left out where that is known to have the same tokens. */
  readonly old?: Body["record"];
  /** How many more tokens it has than `old`. The last usage still applies, by that many more. */
  readonly addedTokens?: number;
}

/** What a new body changes in the head. What was learnt about one model does not hold for the next. */
export function withBody(head: Head, { record, old, addedTokens = 0 }: NewBody): Partial<Head> {
  const { anchor, ceiling, settings } = head;
  const isNewModel = modelOf(old) !== undefined && modelOf(record) !== modelOf(old);
  const model = isNewModel && settings.model === modelOf(old) ? undefined : settings.model;
  return {
    settings: { ...settings, model, format: settings.format ?? record.format },
    anchor: anchor && !isNewModel ? { ...anchor, inputTokens: anchor.inputTokens + addedTokens } : undefined,
    ceiling: isNewModel ? undefined : ceiling,
    recovery: undefined,
  };
}

export function addBody(draft: Draft, body: NewBody): void {
  draft.set({ ...withBody(draft.head, body), body: draft.add("body", { at: Date.now(), ...body.record }) });
}
