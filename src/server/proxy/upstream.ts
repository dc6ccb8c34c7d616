import { once } from "node:events";
import {
  Agent,
  type ClientRequest,
  request as httpRequest,
  type IncomingMessage,
  type OutgoingHttpHeaders,
} from "node:http";
import { Agent as HttpsAgent, request as httpsRequest } from "node:https";
import type { Readable } from "node:stream";
import { setImmediate } from "node:timers/promises";
import { messageOf } from "../../core/errors.js";
import { objectOf } from "../../core/json.js";
import { systemFault } from "../../core/system-fault.js";
import { HttpError } from "../faults.js";

/** These belong to one connection (RFC 9110, section 7.6.1), or are the proxy's own. */
const NOT_FORWARDED =
  /^(connection|keep-alive|proxy-.*|te|trailer|transfer-encoding|upgrade|host|expect|x-threadfold-.*)$/;

export function pickForwardedHeaders({ headers, headersDistinct }: IncomingMessage): OutgoingHttpHeaders {
  const named = (headers.connection ?? "")
    .toLowerCase()
    .split(",")
    .map((name) => name.trim());
  const isForwarded = ([name]: [string, unknown]) => !NOT_FORWARDED.test(name) && !named.includes(name);
  return Object.fromEntries(Object.entries(headersDistinct).filter(isForwarded));
}

export interface UpstreamCall {
  readonly upstream: URL;
  readonly method: string | undefined;
  /** With its query. It goes after the upstream's own path. */
  readonly path: string;
  readonly headers: OutgoingHttpHeaders;
  readonly body: Uint8Array | Readable;
  readonly signal: AbortSignal;
  /** Makes a new connection for each call. Default: a direct one. */
  readonly agent?: Agent;
}

/**
 * If the upstream closes an idle connection just as we send on it, we cannot tell whether the request was processed. So
 * the proxy closes idle connections first. Many servers close after 5 seconds, which is Node's default, and some after
 * 2.
 */
const KEPT_ALIVE = { keepAlive: true, timeout: 1500 };
const AGENTS = { http: new Agent(KEPT_ALIVE), https: new HttpsAgent(KEPT_ALIVE) };

/** Lets the event loop poll its sockets. It waits two turns, because the current one may be past its poll phase. */
async function poll(): Promise<void> {
  await setImmediate();
  await setImmediate();
}

/** Resolves with the reply when its headers have come, or with the reason why none will. */
const awaitReply = (call: ClientRequest): Promise<IncomingMessage | Error> =>
  new Promise((resolve) => {
    call.on("response", resolve);
    call.on("error", resolve);
    call.on("close", () => resolve(new Error("it closed the connection")));
  });

const write = (call: ClientRequest, bytes: Uint8Array): Promise<unknown> =>
  new Promise((resolve) => call.write(bytes, resolve));

/**
 * Sends the request, and returns false if a reused connection turns out to be closed. The last byte (or all of a
 * streamed body) is held back during that check, so the upstream never sees a whole request, and a retry is safe.
 */
async function sendUnlessClosed(call: ClientRequest, body: UpstreamCall["body"], reply: Promise<unknown>) {
  const isBytes = body instanceof Uint8Array;
  const sentEarly = isBytes && call.reusedSocket ? Math.max(0, body.length - 1) : 0;
  if (call.reusedSocket) {
    const begun = isBytes && sentEarly > 0 ? write(call, body.subarray(0, sentEarly)) : once(call, "socket");
    if ((await Promise.race([reply, begun.then(poll, poll)])) instanceof Error) return false;
  }
  if (isBytes) call.end(body.subarray(sentEarly));
  else body.pipe(call);
  return true;
}

/**
 * Resolves when the reply's headers have come. `fetch` would decompress the reply, add headers of its own, and give
 * up on a model that thinks for five minutes.
 */
export async function callUpstream({ upstream, path, body, agent, ...given }: UpstreamCall): Promise<IncomingMessage> {
  const [send, kept] = upstream.protocol === "https:" ? [httpsRequest, AGENTS.https] : [httpRequest, AGENTS.http];
  const headers = { ...given.headers, ...(body instanceof Uint8Array && { "content-length": body.length }) };
  const options = { ...given, headers, path: upstream.pathname.replace(/\/$/, "") + path };
  // The second try is on a new connection, so there is no third.
  for (let through: Agent | false = agent ?? kept; ; through = agent ?? false) {
    given.signal.throwIfAborted();
    const call = send(upstream, { ...options, agent: through });
    const reply = awaitReply(call);
    if (!(await sendUnlessClosed(call, body, reply))) continue;
    const outcome = await reply;
    if (outcome instanceof Error) throw unreachable(upstream, outcome);
    return outcome;
  }
}

export function unreachable({ origin }: URL, error: unknown): HttpError {
  const fault = systemFault(error) ?? (messageOf(error) || objectOf(error).code);
  return new HttpError(
    502,
    "upstream_unavailable",
    `${origin} did not answer (${fault}). Check that it is up, and try again.`,
  );
}
