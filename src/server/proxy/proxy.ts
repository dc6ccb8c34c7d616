import type { IncomingMessage, OutgoingHttpHeaders, ServerResponse } from "node:http";
import { pipeline } from "node:stream/promises";
import { messageOf } from "../../core/errors.js";
import { toJsonText } from "../../core/json.js";
import { sameValue } from "../../core/values.js";
import { CODECS } from "../../formats/codecs.js";
import { type Endpoint, endpointAt } from "../../formats/endpoints.js";
import { measuredFields } from "../../formats/request.js";
import type { Memory } from "../../threads/index.js";
import { decode, readable, take } from "./encodings.js";
import { type Attempt, type Settings, statelessAttempt, threadAttempt } from "./fitting.js";
import { type RequestBody, readBody } from "./read-body.js";
import { type Addressed, addressOf } from "./thread-id.js";
import { callUpstream, passedOn, type UpstreamCall, unreachable } from "./upstream.js";
import { watchReply } from "./watch-reply.js";

export interface ProxyOptions extends Omit<Settings, "model"> {
  readonly upstream: URL;
  readonly maxBodyBytes: number;
  readonly memory: Memory;
  warn(message: string): void;
}

interface Visit {
  readonly request: IncomingMessage;
  readonly response: ServerResponse;
  readonly target: URL;
}

/** Each retry about halves the request. */
const MAX_RETRIES = 3;

/** A longer error is passed on unread. */
const MAX_REFUSAL_BYTES = 2 ** 20;

/** Passes on the status and headers at once, and then the bytes as they come. `taken` were read already. */
async function relay(reply: IncomingMessage, response: ServerResponse, more: OutgoingHttpHeaders = {}, taken?: Buffer) {
  // Node re-encodes a header's bytes in `flushHeaders`, and a Content-Disposition that follows the length.
  const { "content-length": length, ...headers } = passedOn(reply);
  response.writeHead(reply.statusCode ?? 502, { ...headers, ...more, ...(length && { "content-length": length }) });
  response.write(taken ?? Buffer.alloc(0));
  await pipeline(reply, response, { end: false });
}

/** The call for `attempt`. A request that needs no change goes as the very bytes that came. */
function callFor(
  call: UpstreamCall,
  { bytes, json }: RequestBody,
  { request, report }: Attempt,
  options: ProxyOptions,
) {
  // What a thread has erased is replaced without a change in the report.
  const isAsGiven = report.changes.length === 0 && !options.policy?.cacheMarkers && sameValue(request, json);
  const body = isAsGiven ? bytes : Buffer.from(toJsonText(request));
  const stale = isAsGiven ? [] : ["content-encoding", "content-md5", "content-digest"];
  const headers = Object.fromEntries(Object.entries(call.headers).filter(([name]) => !stale.includes(name)));
  return { ...call, body, headers: { ...headers, "content-length": body.length } };
}

async function refusalIn({ statusCode: status, headers }: IncomingMessage, bytes: Buffer) {
  const decoded = await decode(bytes, headers["content-encoding"], MAX_REFUSAL_BYTES).catch(() => undefined);
  return { status, body: decoded?.bytes.toString() };
}

/** Sends the request, and after an overflow a smaller one. Gives the reply that the client is to have. */
async function send(call: UpstreamCall, body: RequestBody, first: Attempt, options: ProxyOptions) {
  for (let [attempt, retries] = [first, 0]; ; retries++) {
    const reply = await callUpstream(callFor(call, body, attempt, options));
    if ((reply.statusCode ?? 0) < 400) return { reply, attempt };
    const { bytes, isWhole } = await take(reply, MAX_REFUSAL_BYTES).catch((error) =>
      Promise.reject(unreachable(call.upstream, error)),
    );
    const refusal = isWhole ? await refusalIn(reply, bytes) : undefined;
    if (retries === MAX_RETRIES) await attempt.abandon?.(refusal);
    const smaller = retries < MAX_RETRIES && (await attempt.shrink(refusal));
    if (!smaller) return { reply, attempt, taken: bytes };
    attempt = smaller;
  }
}

async function firstAttempt(
  { json }: RequestBody,
  endpoint: Endpoint,
  { path, thread }: Addressed,
  options: ProxyOptions,
) {
  const settings = { ...options, model: endpoint.path.exec(path)?.[1] };
  if (!thread) return statelessAttempt(json, endpoint, settings);
  const { ttlSeconds } = options;
  const opened = await options.memory.openThread(thread.id, { project: thread.project, ttlSeconds });
  return threadAttempt(json, endpoint, settings, opened);
}

/** A request's body is let go of before its reply is relayed, which may take minutes. */
async function fitAndSend(
  request: IncomingMessage,
  call: UpstreamCall,
  endpoint: Endpoint,
  address: Addressed,
  options: ProxyOptions,
) {
  const body = await readBody(request, options.maxBodyBytes);
  const codec = CODECS[endpoint.format];
  // The provider holds the rest of such a history, so there is nothing to fit or to store.
  if (codec.readEnvelope(measuredFields(codec, body.json)).continuesServerState)
    return { reply: await callUpstream({ ...call, body: body.bytes }) };
  const headers = { ...call.headers, "accept-encoding": readable(request.headers["accept-encoding"]) };
  const first = await firstAttempt(body, endpoint, address, options);
  const { reply, attempt, taken } = await send({ ...call, headers }, body, first, options);
  const { tokensBefore, tokensAfter } = attempt.report;
  const figures = { "x-threadfold-tokens-before": tokensBefore, "x-threadfold-tokens-after": tokensAfter };
  return { reply, taken, figures, record: (reply.statusCode ?? 0) < 300 ? attempt.record : undefined };
}

/** Fits a request that holds a conversation, and forwards any other as it is. */
export async function proxy({ request, response, target }: Visit, options: ProxyOptions): Promise<void> {
  const address = addressOf(target, request.headers);
  const hangUp = new AbortController();
  response.once("close", () => {
    if (response.writableFinished && request.complete) return;
    hangUp.abort();
    // An upload may be answered early, here or upstream, and its client may read nothing until it has sent it all.
    request.unpipe().resume();
  });
  const call: UpstreamCall = {
    upstream: options.upstream,
    method: request.method,
    path: address.path + target.search,
    headers: passedOn(request),
    body: request,
    signal: hangUp.signal,
  };
  const endpoint = request.method === "POST" ? endpointAt(address.path) : undefined;
  if (!endpoint) {
    // Node frames no body of a GET or a DELETE unless it is told to.
    const framing = request.headers["transfer-encoding"] ? { "transfer-encoding": "chunked" } : {};
    await relay(await callUpstream({ ...call, headers: { ...call.headers, ...framing } }), response);
    return void response.end();
  }

  const { reply, taken, figures, record } = await fitAndSend(request, call, endpoint, address, options);
  const watcher = record && watchReply(endpoint, reply.headers);
  const relayed = relay(reply, response, figures, taken);
  if (watcher) reply.on("data", watcher.see);
  await relayed.finally(async () => {
    // The client has its answer, and its next request brings the history again.
    const warn = (error: unknown) => options.warn(`A reply's usage was not stored. ${messageOf(error)}`);
    if (watcher) await record(await watcher.end()).catch(warn);
  });
  response.end();
}
