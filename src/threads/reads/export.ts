import type { JsonObject } from "../../core/json.js";
import { CODECS } from "../../formats/codecs.js";
import { convertMessage, type Omission } from "../../formats/convert.js";
import { readMessage } from "../../formats/request.js";
import { briefFor } from "../context/brief.js";
import { routeFor } from "../context/scene.js";
import type { Session } from "../sessions.js";
import { queryMessages } from "./query.js";

export interface Exported {
  /** A request body, or a bare array where the thread has no body. */
  readonly request: JsonObject | readonly JsonObject[];
  /** What could not be written in the thread's format. */
  readonly omissions: readonly Omission[];
}

/** The thread's body with every live message, none of them cut or repaired. */
export async function exportThread({ log, window }: Session): Promise<Exported> {
  const head = await log.head();
  const route = routeFor(await briefFor(window, head, {}), false);
  const { codec, body = {} } = route.destination;
  const omissions = [...route.omissions];
  const history = (await queryMessages(log, head, {})).flatMap(({ seq, format, message }) =>
    format === codec.format
      ? [message]
      : codec.write(convertMessage(readMessage(CODECS[format], message, seq, "message"), codec, omissions)),
  );
  if (head.body === undefined) return { request: history, omissions };
  const withPrompt = route.carriedPrompt.length > 0 ? codec.withPrompt?.(body, route.carriedPrompt) : body;
  const opening = withPrompt ? [] : route.carriedPrompt.flatMap(codec.write);
  return { request: { ...(withPrompt ?? body), [codec.history(body).key]: [...opening, ...history] }, omissions };
}
