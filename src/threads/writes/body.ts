import { ThreadfoldError } from "../../core/errors.js";
import { isList, type JsonObject, objectOf } from "../../core/json.js";
import { oncePer } from "../../core/once.js";
import { copyValue, measure, sameValue } from "../../core/values.js";
import type { Format } from "../../formats/codec.js";
import { CODECS } from "../../formats/codecs.js";
import { withoutCredentials } from "../../formats/credentials.js";
import { detectFormat, findCertainFormat, findToolFormat } from "../../formats/detect.js";
import { namedModel, withModel } from "../../formats/model-field.js";
import { measuredFields } from "../../formats/request.js";
import { hashField, listFieldsAndItems } from "../../log/bodies.js";
import type { Branch } from "../../log/branch.js";
import { encode } from "../../log/encoding.js";
import type { BodyContent } from "../../log/log.js";
import { valueAt, withValueAt } from "../../log/pieces.js";

/** The rest of a request: its model, system prompt, tools and output limit. */
export interface Body {
  /** What goes into the request. It may hold credentials, and an SDK's live objects. */
  readonly fields: JsonObject;
  /** What is stored. */
  readonly content: BodyContent;
  /** The stored content as text, for comparing two bodies. */
  readonly text: string;
}

export const bodyText = oncePer(({ model, body }: BodyContent): string => encode({ model, body }));

/**
 * Checks a body that the caller gave. `threadFormat` is the thread's, if it has one yet. `storable` may leave out more.
 */
export function readBody(fields: JsonObject, threadFormat: Format | undefined, storable = fields): Body {
  const format = threadFormat ?? findCertainFormat(fields);
  const codec = CODECS[format ?? detectFormat(fields)];
  measuredFields(codec, fields);
  const envelope = codec.readEnvelope(fields);
  if (envelope.continuesServerState)
    throw new ThreadfoldError(
      "invalid_input",
      "This request continues a conversation that is stored on its provider's server, but a thread sends its own history. Leave out previous_response_id, conversation or thread.",
    );
  for (const { key, messages } of Object.values(CODECS).map(({ history }) => history(fields)))
    if (isList(messages) && messages.length > 0)
      throw new ThreadfoldError(
        "invalid_input",
        `body.${key} holds messages, but a thread fills in its own. Append them, or pass the whole request to thread.fit.`,
      );
  const data = codec.atRest?.(storable) ?? storable;
  measure(data, "body");
  const body = withoutCredentials(data);
  const content = { model: namedModel(body) === undefined ? envelope.model : undefined, format, body };
  return { fields, content, text: bodyText(content) };
}

/**
 * Checks a body that is passed without its history. The thread adds messages in its own format, so tools in another
 * would make a request that no provider accepts.
 */
export function checkToolFormat(fields: JsonObject, threadFormat: Format | undefined): void {
  const toolFormat = findToolFormat(fields);
  if (threadFormat && toolFormat && toolFormat !== threadFormat)
    throw new ThreadfoldError(
      "invalid_input",
      `body.tools is in the format "${toolFormat}", but the thread's format is "${threadFormat}". Pass a body in that format, or switch the thread first with thread.update({ format: "${toolFormat}" }).`,
    );
}

/** Converts a stored body to the shape of one that a caller passed. */
export const toBody = (content: BodyContent): Body => ({ fields: content.body, content, text: bodyText(content) });

/** Returns `live` if it still matches the stored body, allowing for a model that `update` has changed since. */
export function matchLiveBody(live: Body | undefined, stored: BodyContent | undefined): Body | undefined {
  if (!live || !stored) return undefined;
  if (live.text === bodyText(stored)) return live;
  const model = namedModel(stored.body);
  const text = model !== undefined && bodyText({ ...live.content, body: withModel(live.content.body, model) });
  return text === bodyText(stored) ? { fields: withModel(live.fields, model), content: stored, text } : undefined;
}

/** The fields of a stored body, as a request of `format` takes them. They share nothing with the stored ones. */
export function reviveBody({ body }: BodyContent, format: Format): JsonObject {
  const fields = objectOf(copyValue(body));
  return CODECS[format].fromRest?.(fields) ?? fields;
}

/** If a client resends a field or list item that has since been erased, replaces it with its erased form. */
export async function withoutErased({ log, head }: Branch, given: Body): Promise<Body> {
  const erased = (await log.erasures(head))?.fields;
  let { fields, content } = given;
  for (const keys of erased ? listFieldsAndItems(content.body) : []) {
    const stored = await log.body(erased?.[hashField(head.salt, content.body, keys)]);
    if (!stored) continue;
    const value = valueAt(stored.body, keys);
    if (sameValue(valueAt(fields, keys), valueAt(content.body, keys)))
      fields = withValueAt(fields, keys, copyValue(value));
    content = { ...content, body: withValueAt(content.body, keys, value) };
  }
  return content === given.content ? given : { fields, content, text: bodyText(content) };
}
