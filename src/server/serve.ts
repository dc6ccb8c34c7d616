import type { IncomingMessage, ServerResponse } from "node:http";
import { getRequestListener } from "@hono/node-server";
import { ThreadfoldError } from "../core/errors.js";
import { quoted } from "../core/text.js";
import { dialectOf } from "../formats/endpoints.js";
import { faultOf, HttpError } from "./faults.js";
import { checkCaller, checkToken, isLoopback } from "./guard.js";
import { type Listening, listen } from "./listen.js";
import { isPagePath, type PageOptions, pageApp } from "./page/app.js";
import { type ProxyOptions, proxy } from "./proxy/proxy.js";

export interface ServeOptions extends Listening, PageOptions {
  /** Without it, there is only the page. */
  readonly proxy?: Omit<ProxyOptions, "memory" | "warn">;
  readonly token?: string;
}

/** Dot segments are resolved here, so no path climbs out of the upstream's prefix. */
function targetOf({ url = "" }: IncomingMessage): URL {
  const target = url.startsWith("/") ? new URL(`http://threadfold${url}`) : undefined;
  if (target && !/(^|\/|%2f|%5c)(\.|%2e){2}(%2f|%5c|\/|;|$)/i.test(target.pathname)) return target;
  throw new HttpError(
    400,
    "invalid_input",
    "The request's target is not a plain path. Use this server as the base URL.",
  );
}

function sendJson(response: ServerResponse, status: number, body: unknown): void {
  const bytes = Buffer.from(JSON.stringify(body));
  const headers = { "content-type": "application/json", "x-content-type-options": "nosniff" };
  response.writeHead(status, { ...headers, "content-length": bytes.length }).end(bytes);
}

export function checkAddress({ host, token }: Pick<ServeOptions, "host" | "token">): void {
  if (token !== undefined && !/^[!-~]+$/.test(token))
    throw new ThreadfoldError("invalid_config", "--token is empty, or cannot go in a header. Use letters and digits.");
  if (host === undefined || isLoopback(host) || token !== undefined) return;
  throw new ThreadfoldError(
    "invalid_config",
    `On ${quoted(host)}, anyone who can reach this machine could read every thread. Give --token, or leave out --host.`,
  );
}

/** Serves the page and the proxy until `stopped` resolves. */
export function serve(options: ServeOptions): Promise<void> {
  const { memory, token, warn } = options;
  const page = getRequestListener(pageApp(options).fetch, { overrideGlobalObjects: false });

  const route = async (request: IncomingMessage, response: ServerResponse): Promise<void> => {
    checkCaller(request.headers, token !== undefined);
    const target = targetOf(request);
    if (target.pathname === "/health") return sendJson(response, 200, { status: "ok" });
    const isForPage = isPagePath(target.pathname);
    if (token !== undefined) checkToken(request.headers, token, isForPage);
    if (isForPage) return page(request, response);
    if (options.proxy) return proxy({ request, response, target }, { ...options.proxy, memory, warn });
    throw new HttpError(
      404,
      "not_found",
      "This server has no upstream. Start it with --upstream to use it as a proxy.",
    );
  };

  return listen(async (request, response) => {
    await route(request, response).catch((error) => {
      // A client that has gone is nobody's fault, and one with half a reply must not take it for a whole one.
      if (response.destroyed || response.headersSent) return response.destroy();
      const fault = faultOf(error);
      const [path = ""] = (request.url ?? "").split("?");
      if (fault.status >= 500) warn(fault.message);
      if (fault.status === 401 && isPagePath(path)) response.setHeader("www-authenticate", 'Basic realm="threadfold"');
      const body = dialectOf(path, request.headers).errorBody({ ...fault, message: `threadfold: ${fault.message}` });
      return sendJson(response, fault.status, body);
    });
  }, options);
}
