import { ThreadfoldError } from "../core/errors.js";
import { objectOf } from "../core/json.js";
import { type Message, textPart } from "../core/message.js";
import { wellFormed } from "../core/values.js";
import type { Envelope, Format } from "../formats/codec.js";
import { CODECS } from "../formats/codecs.js";
import { convertEnvelope, type Omission } from "../formats/convert.js";
import { withModel } from "../formats/model-field.js";
import type { Destination } from "../formats/repair/index.js";
import { bodyRepair, type Repair } from "../formats/repair/repair.js";
import { measuredFields, openRequest, type Request } from "../formats/request.js";

/** Where a request comes from and where it is going: everything about it but its messages. */
export interface Route {
  readonly request: Request;
  /** The envelope of the request as the caller gave it. */
  readonly envelope: Envelope;
  readonly destination: Destination;
  /**
   * A system prompt that was outside the history in the source format, and must be placed where the new format wants
   * it.
   */
  readonly carriedPrompt: readonly Message[];
  readonly repairs: readonly Repair[];
  readonly omissions: readonly Omission[];
}

interface RouteOptions {
  readonly format?: Format;
  readonly to?: Format;
  readonly model?: string;
  /** Whether the history may contain messages in a different format from the body's. */
  readonly isMixed?: boolean;
}

export function findRoute(input: unknown, options: RouteOptions): Route {
  const request = openRequest(input, options.format);
  const fields = measuredFields(request.codec, request.body ?? {});
  const repaired = Object.entries(objectOf(wellFormed(fields))).filter(([key, value]) => value !== fields[key]);
  const repairs = repaired.map(([key]) => bodyRepair(key, "text holds half of a surrogate pair", "replaced it"));
  const given =
    request.body && withModel({ ...request.body, ...Object.fromEntries(repaired) }, options.to && options.model);
  const envelope = request.codec.readEnvelope(given ?? {}, options.model);

  const codec = CODECS[options.to ?? request.codec.format];
  const converted = codec !== request.codec;
  if (converted && envelope.continuesServerState)
    throw new ThreadfoldError(
      "invalid_input",
      `This request continues a conversation that is stored on its provider's server, so it cannot be converted to ${codec.format}. Send the whole history instead.`,
    );
  const omissions: Omission[] = [];
  const carried = converted ? convertEnvelope(envelope, codec, options.model, omissions) : undefined;
  const body = carried
    ? codec.build(carried)
    : (given ?? (options.to && codec.build({ ...envelope, model: options.model })));
  const target = {
    model: options.model ?? (carried ?? envelope).model,
    body,
    converted: converted || options.isMixed === true,
  };
  const texts = carried?.system.filter((text) => text.trim() !== "") ?? [];
  const carriedPrompt: Message[] = texts.length > 0 ? [{ seq: 0, role: "system", parts: texts.map(textPart) }] : [];
  return {
    request,
    envelope,
    destination: { ...target, codec, rules: codec.rules(target) },
    carriedPrompt,
    repairs,
    omissions,
  };
}
