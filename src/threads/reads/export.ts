import type { JsonObject } from "../../core/json.js";
import { CODECS } from "../../formats/codecs.js";
import { convertMessage, type Omission } from "../../formats/convert.js";
import { withoutCredentials } from "../../formats/credentials.js";
import { readMessage } from "../../formats/request.js";
import type { Branch } from "../../log/branch.js";
import { findThreadRoute, resolveOptions } from "../context/thread-settings.js";
import { queryMessages } from "./query.js";

interface Exported {
  /** A request body, or a bare array where the thread has no body. */
  readonly request: JsonObject | readonly JsonObject[];
  /** What could not be written in the thread's format. */
  readonly omissions: readonly Omission[];
}

/** The branch's body with all its messages, none of them cut or repaired. */
export async function exportBranch(branch: Branch): Promise<Exported> {
  const route = findThreadRoute(await resolveOptions(branch), false);
  const { codec } = route.destination;
  // An earlier release stored credentials in the body.
  const body = withoutCredentials(route.destination.body ?? {});
  const omissions = [...route.omissions];
  const history = (await queryMessages(branch, {})).flatMap(({ seq, format, message }) =>
    format === codec.format
      ? [message]
      : codec.write(convertMessage(readMessage(CODECS[format], message, seq, "message"), codec, omissions)),
  );
  if (branch.place.body === undefined) return { request: history, omissions };
  const withPrompt = route.carriedPrompt.length > 0 ? codec.withPrompt?.(body, route.carriedPrompt) : body;
  const opening = withPrompt ? [] : route.carriedPrompt.flatMap(codec.write);
  return { request: { ...(withPrompt ?? body), [codec.history(body).key]: [...opening, ...history] }, omissions };
}
