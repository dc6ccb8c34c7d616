import type { IncomingMessage } from "node:http";
import { hasCode } from "../../core/errors.js";
import type { JsonObject } from "../../core/json.js";
import { measure } from "../../core/values.js";
import type { Envelope } from "../../formats/codec.js";
import { CODECS } from "../../formats/codecs.js";
import type { Endpoint, ModelCall } from "../../formats/endpoints/endpoint.js";
import { describeUnfittedRoute, endpointAt, modelInPath } from "../../formats/endpoints/index.js";
import { measuredFields } from "../../formats/request.js";
import { canDecode } from "./encodings.js";
import type { Caller } from "./learned-budgets.js";
import { parseBody } from "./read-body.js";
import type { Unfitted } from "./unfitted.js";

/** How deep a body puts a message: `request.contents[0]`. */
const ENVELOPE_LEVELS = 3;

/** A request that is to be forwarded as it is. */
interface NoCall {
  readonly call?: undefined;
  /** Present if it is a model call. */
  readonly unfitted?: Unfitted;
}

/** The signature covers a hash of the body. It is in the query of a presigned URL. */
const isSignedWithSigV4 = ({ headers }: IncomingMessage, query: URLSearchParams): boolean =>
  /^AWS4-/i.test(headers.authorization ?? "") || [...query.keys()].some((name) => /^x-amz-signature$/i.test(name));

/** Present if a request's route or headers show that it cannot be fitted, so that its body need not be read. */
export function ruleOut(request: IncomingMessage, path: string, query: URLSearchParams): NoCall | undefined {
  if (request.method !== "POST") return {};
  if (!endpointAt(path)) {
    const route = describeUnfittedRoute(path);
    return route ? { unfitted: { reason: "unsupported-route", subject: route } } : {};
  }
  if (isSignedWithSigV4(request, query)) return { unfitted: { reason: "sigv4" } };
  const encoding = request.headers["content-encoding"];
  return canDecode(encoding) ? undefined : { unfitted: { reason: "unknown-encoding", subject: encoding } };
}

/** Fitting checks the nesting of a request. An endpoint that translates the body also walks parts that fitting never sees. */
function readCheckedCall(endpoint: Endpoint, body: JsonObject, model: string | undefined) {
  const checkNesting = () => measure(body, "The body", Number.POSITIVE_INFINITY, ENVELOPE_LEVELS);
  try {
    const call = endpoint.readCall(body, model);
    if (typeof call !== "string" && call.toBody) checkNesting();
    return call;
  } catch (error) {
    if (error instanceof RangeError) checkNesting();
    throw error;
  }
}

export async function readModelCall(
  bytes: Buffer,
  { path, headers }: Caller,
  maxBytes: number,
): Promise<{ readonly call: ModelCall; readonly envelope: Envelope } | NoCall> {
  const endpoint = endpointAt(path);
  if (!endpoint) return {};
  const model = modelInPath(endpoint, path);
  const json = await parseBody(bytes, headers["content-encoding"], maxBytes).catch((error) =>
    endpoint.takesAnyBody && hasCode(error, "invalid_input") ? {} : Promise.reject(error),
  );
  const call = readCheckedCall(endpoint, json, model);
  if (call === "no-model-call") return {};
  if (typeof call === "string") return { unfitted: { reason: call, subject: model } };
  const codec = CODECS[call.format];
  const envelope = codec.readEnvelope(measuredFields(codec, call.request));
  return envelope.continuesServerState ? { unfitted: { reason: "history-on-server" } } : { call, envelope };
}
