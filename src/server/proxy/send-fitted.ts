import type { IncomingMessage } from "node:http";
import { decode, readUpTo } from "./encodings.js";
import type { ErrorReply, Fitted } from "./fitter.js";
import type { OpenCall } from "./open-call.js";
import { callUpstream, type UpstreamCall, unreachable } from "./upstream.js";

/** Each retry about halves the request. */
const MAX_RETRIES = 3;

/** A longer error is passed on unread. */
const MAX_REFUSAL_BYTES = 2 ** 20;

/** These headers describe the original body, so they are dropped when the body changes. */
const STALE_HEADERS = ["content-encoding", "content-md5", "content-digest", "x-amz-content-sha256"];

interface Sent extends Pick<Fitted, "report"> {
  readonly reply: IncomingMessage;
  /** What has been read of the reply already. */
  readonly taken?: Buffer;
}

function withBody(upstream: UpstreamCall, { body, isAsGiven }: Fitted): UpstreamCall {
  const kept = Object.entries(upstream.headers).filter(([name]) => isAsGiven || !STALE_HEADERS.includes(name));
  return { ...upstream, body, headers: Object.fromEntries(kept) };
}

async function readErrorReply({ statusCode: status, headers }: IncomingMessage, bytes: Buffer): Promise<ErrorReply> {
  const decoded = await decode(bytes, headers["content-encoding"], MAX_REFUSAL_BYTES).catch(() => undefined);
  return { status, body: decoded?.bytes.toString() };
}

/** Sends the request, and after an overflow a smaller one. Returns the reply that the client is to have. */
export async function sendFitted(upstream: UpstreamCall, call: OpenCall, first: Fitted): Promise<Sent> {
  for (let [fitted, retries] = [first, 0]; ; retries++) {
    const reply = await callUpstream(withBody(upstream, fitted));
    const { report } = fitted;
    if ((reply.statusCode ?? 0) < 400) return { reply, report };
    const { bytes, isWhole } = await readUpTo(reply, MAX_REFUSAL_BYTES).catch((error) =>
      Promise.reject(unreachable(upstream.upstream, error)),
    );
    const refusal = isWhole ? await readErrorReply(reply, bytes) : undefined;
    if (retries === MAX_RETRIES) await call.abandon(refusal);
    const smaller = retries < MAX_RETRIES && (await call.shrink(refusal));
    if (!smaller) return { reply, report, taken: bytes };
    fitted = smaller;
  }
}
