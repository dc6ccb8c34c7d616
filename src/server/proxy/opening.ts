import { listOf, objectOf, toJsonText } from "../../core/json.js";
import { CODECS } from "../../formats/codecs.js";
import type { ModelCall } from "../../formats/endpoints/endpoint.js";
import { toIdentity } from "../../formats/identity.js";
import { isSystemMessage } from "../../log/index.js";
import { sha256 } from "../../platform/crypto.js";

/** A question and its reply, which even a history that is cut for the first time has. */
const OPENING_MESSAGES = 2;

/** Tells one caller's conversations apart by how they begin. The prompt is left out, because it may hold a clock. */
export function hashOpening({ request, format }: ModelCall, credentials: readonly string[]): string {
  const history = listOf(CODECS[format].history(request).messages).map(objectOf);
  const opening = history.filter((message) => !isSystemMessage(message)).slice(0, OPENING_MESSAGES);
  return sha256(toJsonText([credentials, opening.map(toIdentity)]), "base64");
}
