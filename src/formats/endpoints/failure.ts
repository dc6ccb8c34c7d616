import { type JsonObject, objectOf } from "../../core/json.js";
import { stoppedAtWindow, WINDOW_STOP_REASON } from "../provider-errors.js";

/** The error in `event`, if the reply failed after a status of 200. `event` may be the whole reply. */
export function failureIn(event: JsonObject): unknown {
  const { type, object, error, response, base_resp, ...rest } = event;
  if (stoppedAtWindow(event)) return { stop_reason: WINDOW_STOP_REASON };
  // MiniMax has this in every reply, with a code of 0 for success.
  if (objectOf(base_resp).status_code) return base_resp;
  return error ?? objectOf(response).error ?? (type === "error" || object === "error" ? rest : undefined);
}
