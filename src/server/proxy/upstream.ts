import { type Agent, request as httpRequest, type IncomingMessage, type OutgoingHttpHeaders } from "node:http";
import { request as httpsRequest } from "node:https";
import type { Readable } from "node:stream";
import { messageOf } from "../../core/errors.js";
import { objectOf } from "../../core/json.js";
import { systemFault } from "../../core/system-fault.js";
import { HttpError } from "../faults.js";

/** These belong to one connection (RFC 9110, section 7.6.1), or are the proxy's own. */
const NOT_PASSED_ON =
  /^(connection|keep-alive|proxy-.*|te|trailer|transfer-encoding|upgrade|host|expect|x-threadfold-.*)$/;

export function passedOn({ headers, headersDistinct }: IncomingMessage): OutgoingHttpHeaders {
  const named = (headers.connection ?? "")
    .toLowerCase()
    .split(",")
    .map((name) => name.trim());
  const isPassedOn = ([name]: [string, unknown]) => !NOT_PASSED_ON.test(name) && !named.includes(name);
  return Object.fromEntries(Object.entries(headersDistinct).filter(isPassedOn));
}

export interface UpstreamCall {
  readonly upstream: URL;
  readonly method: string | undefined;
  /** With its query. It goes after the upstream's own path. */
  readonly path: string;
  readonly headers: OutgoingHttpHeaders;
  readonly body: Buffer | Readable;
  readonly signal: AbortSignal;
  /** Makes the connection. Default: a direct one. */
  readonly agent?: Agent;
}

/**
 * Resolves when the reply's headers have come. `fetch` would decompress the reply, add headers of its own, and give
 * up on a model that thinks for five minutes.
 */
export async function callUpstream({ upstream, path, body, ...options }: UpstreamCall): Promise<IncomingMessage> {
  const send = upstream.protocol === "https:" ? httpsRequest : httpRequest;
  const call = send(upstream, { ...options, path: upstream.pathname.replace(/\/$/, "") + path });
  if (Buffer.isBuffer(body)) call.end(body);
  else body.pipe(call);
  return new Promise((resolve, reject) => {
    call.on("response", resolve);
    call.on("error", (error) => reject(unreachable(upstream, error)));
    call.on("close", () => reject(unreachable(upstream, "it closed the connection")));
  });
}

export function unreachable({ origin }: URL, error: unknown): HttpError {
  const fault = systemFault(error) ?? (messageOf(error) || objectOf(error).code);
  return new HttpError(
    502,
    "upstream_unavailable",
    `${origin} did not answer (${fault}). Check that it is up, and try again.`,
  );
}
