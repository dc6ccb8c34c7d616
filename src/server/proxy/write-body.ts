import { ERASED } from "../../core/erase-text.js";
import { objectOf, toJsonText } from "../../core/json.js";
import { sameValue } from "../../core/values.js";
import type { ModelCall } from "../../formats/endpoints/endpoint.js";
import type { Attempt } from "./attempt.js";

/** A model call, with the bytes that it came as. */
export interface Received {
  readonly call: ModelCall;
  readonly bytes: Buffer;
}

/** An empty report is not enough, because it lists neither erased text nor added cache markers. */
function needsNoChange(call: ModelCall, { request, report: { changes } }: Attempt): boolean {
  if (changes.length === 0) return sameValue(request, call.request);
  const isOnlyRepaired = changes.every(({ kind }) => kind === "repair");
  return call.acceptsAnyHistory === true && isOnlyRepaired && !toJsonText(request).includes(ERASED);
}

/** A request that needs no change is forwarded byte for byte. */
export function writeBody({ call, bytes }: Received, attempt: Attempt): { body: Buffer; isAsGiven: boolean } {
  if (needsNoChange(call, attempt)) return { body: bytes, isAsGiven: true };
  const body = Buffer.from(toJsonText(call.toBody?.(objectOf(attempt.request)) ?? attempt.request));
  return { body, isAsGiven: false };
}
