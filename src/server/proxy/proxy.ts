import type { IncomingMessage, OutgoingHttpHeaders, ServerResponse } from "node:http";
import { pipeline } from "node:stream/promises";
import { NO_BUDGET } from "../../core/limits.js";
import type { Usage } from "../../formats/usage.js";
import type { Metrics } from "../metrics.js";
import type { Fitters, Opened } from "../workers/fitters.js";
import { findCredentials } from "./credentials.js";
import { keepDecodable } from "./encodings.js";
import type { Fitted } from "./fitter.js";
import { createHangUpFlag } from "./hang-up.js";
import type { OpenCall } from "./open-call.js";
import { ruleOut } from "./read-model-call.js";
import { sendFitted } from "./send-fitted.js";
import { createThrashingNotifier } from "./thrashing-notice.js";
import { type Owner, resolveAddress, type ThreadAddress } from "./thread-id.js";
import { createUnfittedNotifier, UNFITTED_HEADER, type Unfitted } from "./unfitted.js";
import { callUpstream, pickForwardedHeaders, type UpstreamCall } from "./upstream.js";

export interface FinishedCall extends Pick<Fitted, "report" | "opening"> {
  /** Absent if the call was not stored. */
  readonly thread?: ThreadAddress;
  readonly usage?: Usage;
}

export interface ProxyOptions {
  readonly upstream: URL;
  /** Several proxies may share them. */
  readonly fitters: Fitters;
  readonly owner?: Owner;
  readonly agent?: UpstreamCall["agent"];
  readonly metrics?: Metrics;
  /** Called for each fitted call that the upstream accepted, once its reply has ended. */
  onCall?(call: FinishedCall): void;
  warn(message: string): void;
}

/** The options, with what the proxy keeps between requests. */
interface RunningProxy extends ProxyOptions {
  notify(unfitted: Unfitted): void;
  notifyOfThrashing(report: Fitted["report"]): void;
}

export interface ProxyRequest {
  readonly request: IncomingMessage;
  readonly response: ServerResponse;
  readonly target: URL;
}

/** The upstream's reply, and what the proxy does with it. */
interface UpstreamReply {
  readonly reply: IncomingMessage;
  /** What has been read of the reply already. */
  readonly taken?: Buffer;
  readonly ownHeaders?: OutgoingHttpHeaders;
  /** Present if the upstream took a fitted call. */
  readonly accepted?: FinishedCall & { readonly call: OpenCall };
}

/** Passes on the status and headers at once, and then the bytes as they come. */
async function relay({ reply, ownHeaders, taken }: UpstreamReply, response: ServerResponse): Promise<void> {
  // Node re-encodes a header's bytes in `flushHeaders`, and a Content-Disposition that follows the length.
  const { "content-length": length, ...headers } = pickForwardedHeaders(reply);
  const all = { ...headers, ...ownHeaders, ...(length && { "content-length": length }) };
  response.writeHead(reply.statusCode ?? 502, all);
  response.write(taken ?? Buffer.alloc(0));
  await pipeline(reply, response, { end: false });
}

function signalHangUp({ request, response }: ProxyRequest): AbortSignal {
  const hangUp = new AbortController();
  response.once("close", () => {
    if (response.writableFinished && request.complete) return;
    hangUp.abort();
    // An upload may be answered early, here or upstream, and its client may read nothing until it has sent it all.
    request.unpipe().resume();
  });
  return hangUp.signal;
}

async function forward(
  upstream: UpstreamCall,
  unfitted: Unfitted | undefined,
  proxy: RunningProxy,
): Promise<UpstreamReply> {
  if (unfitted) proxy.notify(unfitted);
  return { reply: await callUpstream(upstream), ownHeaders: unfitted && { [UNFITTED_HEADER]: unfitted.reason } };
}

async function send(
  upstream: UpstreamCall,
  { call, first, thread }: Opened,
  proxy: RunningProxy,
): Promise<UpstreamReply> {
  if (!first.report) return forward({ ...upstream, body: first.body }, first.unfitted, proxy);
  if (first.report.budget === NO_BUDGET) proxy.notify({ reason: "unknown-model", subject: first.report.model });
  proxy.notifyOfThrashing(first.report);
  const encodings = keepDecodable(upstream.headers["accept-encoding"]?.toString());
  const headers = { ...upstream.headers, "accept-encoding": encodings };
  const { reply, report, taken } = await sendFitted({ ...upstream, headers }, call, first);
  const ownHeaders = {
    "x-threadfold-tokens-before": report.tokensBefore,
    "x-threadfold-tokens-after": report.tokensAfter,
    ...(report.budget === NO_BUDGET && { [UNFITTED_HEADER]: "unknown-model" }),
  };
  const accepted = { call, report, opening: first.opening, thread: first.isStored ? thread : undefined };
  return { reply, taken, ownHeaders, accepted: (reply.statusCode ?? 0) < 300 ? accepted : undefined };
}

/** A separate function, so that the request's body is freed before the reply is relayed, which may take minutes. */
async function askUpstream(
  { request, target }: ProxyRequest,
  signal: AbortSignal,
  proxy: RunningProxy,
): Promise<UpstreamReply> {
  const { path, thread } = resolveAddress(target, request.headers, proxy.owner);
  const { method, headers } = request;
  const upstream: UpstreamCall = {
    upstream: proxy.upstream,
    agent: proxy.agent,
    method,
    path: path + target.search,
    headers: pickForwardedHeaders(request),
    body: request,
    signal,
  };
  const ruledOut = ruleOut(request, path, target.searchParams);
  if (ruledOut) {
    // Node frames no body of a GET or a DELETE unless it is told to.
    const framing = headers["transfer-encoding"] ? { "transfer-encoding": "chunked" } : {};
    return forward({ ...upstream, headers: { ...upstream.headers, ...framing } }, ruledOut.unfitted, proxy);
  }

  const credentials = findCredentials(headers, target.searchParams);
  const caller = { upstream: proxy.upstream.href, path, headers, credentials };
  const opened = await proxy.fitters.open(request, { ...caller, thread, hangUp: createHangUpFlag(signal) });
  let answer: UpstreamReply | undefined;
  try {
    answer = await send(upstream, opened, proxy);
    return answer;
  } finally {
    if (!answer?.accepted) void opened.call.finish();
  }
}

async function finish(
  { call, ...finished }: NonNullable<UpstreamReply["accepted"]>,
  proxy: RunningProxy,
): Promise<void> {
  const { usage, fault } = await call.finish();
  if (fault !== undefined && finished.thread) {
    // The client has its answer, and its next request brings the history again.
    proxy.warn(`A reply was not stored. ${fault}`);
    proxy.metrics?.countError("reply_not_stored");
  }
  proxy.onCall?.({ ...finished, usage });
  proxy.metrics?.countCall(finished);
}

async function handle(incoming: ProxyRequest, proxy: RunningProxy): Promise<void> {
  const answer = await askUpstream(incoming, signalHangUp(incoming), proxy);
  const { reply, accepted } = answer;
  const relayed = relay(answer, incoming.response);
  accepted?.call.watch(reply);
  // A streamed reply ends only once it is stored. Other replies do not wait for their worker, which may be busy. With a
  // Content-Length, waiting would not delay this client, only the next request on its connection.
  const endsWhenStored = accepted?.thread !== undefined && reply.headers["content-length"] === undefined;
  try {
    await relayed;
    if (!endsWhenStored) incoming.response.end();
  } finally {
    if (accepted) await finish(accepted, proxy);
  }
  if (endsWhenStored) incoming.response.end();
}

/** Returns a handler that fits a request which holds a conversation, and forwards any other as it is. */
export function createProxy(options: ProxyOptions): (incoming: ProxyRequest) => Promise<void> {
  const warnOnce = createUnfittedNotifier(options.warn);
  const proxy = {
    ...options,
    notify(unfitted: Unfitted) {
      warnOnce(unfitted);
      options.metrics?.countUnfitted(unfitted.reason);
    },
    notifyOfThrashing: createThrashingNotifier(options.warn),
  };
  return (incoming) => handle(incoming, proxy);
}
