import type { IncomingMessage, ServerResponse } from "node:http";
import { getRequestListener } from "@hono/node-server";
import { LRUCache } from "lru-cache";
import { ThreadfoldError } from "../core/errors.js";
import { quoted } from "../core/text.js";
import { findDialect } from "../formats/endpoints/index.js";
import { HttpError, toHttpFault } from "./faults.js";
import { checkCaller, checkToken, isLoopback, METRICS_PATH } from "./guard.js";
import { type Listening, listen } from "./listen.js";
import type { Metrics } from "./metrics.js";
import { isPagePath, type PageOptions, pageApp } from "./page/app.js";
import { createProxy, type ProxyOptions, type ProxyRequest } from "./proxy/proxy.js";
import { createReadinessCheck } from "./readiness.js";
import { createToken, isToken, linkWithToken, type Token, withoutToken } from "./token.js";

/** Long enough for a queue to move, and short enough that a client's two or three retries do not feel like a hang. */
const RETRY_AFTER_SECONDS = 2;

const REPEAT_AFTER_MS = 10_000;

/** Nginx's status for a request whose client went before it was answered. */
const HUNG_UP = 499;

export interface Addresses {
  readonly origin: string;
  /** The page, with the token if that was generated. */
  readonly link: string;
  /** Redirects to `link`, once. It is for a browser's command line, which other users of the machine can read. */
  readonly singleUseLink: string;
}

interface ServeOptions extends Omit<Listening, "onListening">, Omit<PageOptions, "isProxy"> {
  /** Without it, there is only the page. */
  readonly proxy?: Omit<ProxyOptions, "metrics" | "warn"> | ((visit: ProxyRequest) => Promise<void>);
  /** Guards every route. Default: a generated one, which guards only the page's data. */
  readonly token?: Token;
  /** With them, it also serves `/metrics` and `/ready`. */
  readonly metrics?: Metrics;
  onListening(addresses: Addresses): void;
}

/** Dot segments are resolved here, so no path climbs out of the upstream's prefix. */
function parseTarget({ url = "" }: IncomingMessage): URL {
  const target = url.startsWith("/") ? new URL(`http://threadfold${url}`) : undefined;
  if (target && !/(^|\/|%2f|%5c)(\.|%2e){2}(%2f|%5c|\/|;|$)/i.test(target.pathname)) return target;
  throw new HttpError(
    400,
    "invalid_input",
    "The request's target is not a plain path: it is a full URL, or contains \"..\". Use this server as the client's base URL, not as an HTTP proxy.",
  );
}

function sendJson(response: ServerResponse, status: number, body: unknown): void {
  const bytes = Buffer.from(JSON.stringify(body));
  const headers = { "content-type": "application/json", "x-content-type-options": "nosniff" };
  response.writeHead(status, { ...headers, "content-length": bytes.length }).end(bytes);
}

/** An overload or an outage fails many requests with the same message, so repeats are suppressed for a while. */
function withoutRepeats(warn: (message: string) => void): (message: string) => void {
  const said = new LRUCache<string, true>({ max: 100, ttl: REPEAT_AFTER_MS });
  return (message) => {
    if (said.has(message)) return;
    said.set(message, true);
    warn(message);
  };
}

export function checkAddress(host: string | undefined, token: Token): void {
  if (host === undefined || isLoopback(host) || !token.isGenerated) return;
  throw new ThreadfoldError(
    "invalid_config",
    `On ${quoted(host)}, anyone who can reach this machine could use the proxy and write to its threads. Give --token, or leave out --host.`,
  );
}

/** Serves the page and the proxy until `stopped` resolves. */
export function serve(options: ServeOptions): Promise<void> {
  const { memory, metrics, token = createToken(), warn } = options;
  const ticket = createToken();
  let isTicketUsed = false;
  const app = pageApp({ ...options, isProxy: options.proxy !== undefined });
  const page = getRequestListener(app.fetch, { overrideGlobalObjects: false });
  const proxy = typeof options.proxy === "object" ? createProxy({ ...options.proxy, metrics, warn }) : options.proxy;
  const warnOfFault = withoutRepeats(warn);
  const checkStore = createReadinessCheck(memory, { mustWrite: proxy !== undefined });

  /** The answer needs no token, so the store's address and the reason go only to the log. */
  const answerReadiness = (response: ServerResponse): Promise<void> =>
    checkStore().then(
      () => sendJson(response, 200, { status: "ok" }),
      (error) => {
        const { code, message } = toHttpFault(error);
        warnOfFault(`Not ready. ${message}`);
        sendJson(response, 503, { status: code });
      },
    );

  const route = async (request: IncomingMessage, response: ServerResponse): Promise<void> => {
    checkCaller(request.headers, token);
    const target = parseTarget(request);
    if (target.pathname === "/health") return sendJson(response, 200, { status: "ok" });
    if (metrics && target.pathname === "/ready") return answerReadiness(response);
    if (!isTicketUsed && isToken(target.searchParams.get("ticket"), ticket)) {
      isTicketUsed = true;
      return void response.writeHead(303, { location: linkWithToken("/", token) }).end();
    }
    checkToken(request.headers, target, token);
    if (metrics && target.pathname === METRICS_PATH) {
      const text = await metrics.read();
      return void response.writeHead(200, { "content-type": metrics.contentType }).end(text);
    }
    if (isPagePath(target.pathname)) return page(request, response);
    // Codex falls back to HTTP only on this status.
    if (proxy && request.headers.upgrade?.toLowerCase() === "websocket")
      throw new HttpError(426, "no_websocket", "The proxy does not pass WebSockets. Send the request over HTTP.");
    if (proxy) return proxy({ request, response, target: withoutToken(target, token) });
    throw new HttpError(
      404,
      "not_found",
      "This server has no upstream. Start it with --upstream to use it as a proxy.",
    );
  };

  const handle = async (request: IncomingMessage, response: ServerResponse): Promise<void> => {
    const [path = ""] = (request.url ?? "").split("?");
    if (!["/health", "/ready", METRICS_PATH].includes(path))
      response.once("close", () =>
        metrics?.countRequest(
          isPagePath(path) ? "page" : "proxy",
          response.headersSent ? response.statusCode : HUNG_UP,
        ),
      );
    await route(request, response).catch((error) => {
      // A client that disconnected needs no error. One that has half a reply must see the connection break.
      if (response.destroyed || response.headersSent) return response.destroy();
      const fault = toHttpFault(error);
      metrics?.countError(fault.code);
      if (fault.status >= 500) warnOfFault(fault.message);
      if (fault.status === 503) response.setHeader("retry-after", RETRY_AFTER_SECONDS);
      // Nobody could type a generated token, so the browser asks for a password only if the user chose the token.
      if (fault.status === 401 && isPagePath(path) && !token.isGenerated)
        response.setHeader("www-authenticate", 'Basic realm="threadfold"');
      const reply = findDialect(path, request.headers).writeError({
        ...fault,
        message: `threadfold: ${fault.message}`,
      });
      for (const [name, value] of Object.entries(reply.headers ?? {})) response.setHeader(name, value);
      return sendJson(response, fault.status, reply.body);
    });
  };
  const onListening = (origin: string): void =>
    options.onListening({
      origin,
      link: linkWithToken(`${origin}/`, token),
      singleUseLink: `${origin}/?ticket=${ticket.value}`,
    });
  return listen(handle, { ...options, onListening });
}
