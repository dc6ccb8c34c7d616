// The local server for one `threadfold run`. It has a proxy for each upstream, and requires the run's secret.
import type { IncomingMessage } from "node:http";
import { HttpError } from "../server/faults.js";
import { createProxy, type ProxyOptions, type ProxyRequest } from "../server/proxy/proxy.js";
import type { Owner } from "../server/proxy/thread-id.js";
import { serve } from "../server/serve.js";
import { createToken, isToken, type Token } from "../server/token.js";
import type { Memory } from "../threads/index.js";
import { parseBaseUrl } from "./base-url.js";
import { SECRET_HEADER, UPSTREAM_HEADER } from "./headers.js";
import { findHttpProxy } from "./http-proxy.js";

const ANY_UPSTREAM = "any";

/** Base URLs that lead to one upstream. */
interface Route {
  readonly secretUrl: string;
  /** This may go on a command line. Its requests must have the secret in a header. */
  readonly publicUrl: string;
}

export interface Gateway {
  readonly secret: string;
  /** A secret base URL, whose requests each name their upstream in a header. */
  readonly anyUpstreamUrl: string;
  openRoute(upstream: URL): Route;
}

export interface GatewayOptions extends Omit<ProxyOptions, "upstream" | "owner" | "agent"> {
  readonly memory: Memory;
  readonly owner: Omit<Owner, "secret">;
}

/** Codex sends the secret at the start of OpenAI's header for a project. The upstream gets only what follows it. */
function takeFromProjectHeader({ headers, headersDistinct }: IncomingMessage, secret: Token): boolean {
  const value = String(headers["openai-project"]);
  if (!isToken(value.slice(0, secret.value.length), secret)) return false;
  const project = value.slice(secret.value.length);
  if (project) headersDistinct["openai-project"] = [project];
  else delete headersDistinct["openai-project"];
  return true;
}

function checkSecret(request: IncomingMessage, inPath: string, secret: Token): void {
  const sent = [inPath, request.headers[SECRET_HEADER]];
  if (takeFromProjectHeader(request, secret) || sent.some((one) => isToken(one, secret))) return;
  throw new HttpError(403, "wrong_token", "This port serves only the program that threadfold run started.");
}

/** Anthropic's clients add the /v1 to ANTHROPIC_BASE_URL themselves, but the AI SDK takes it to be there already. */
const completePath = ({ href }: URL, path: string): string =>
  href === "https://api.anthropic.com/" && path.startsWith("/messages") ? `/v1${path}` : path;

/** Serves on a free port while `job` runs, and then finishes storing the replies that have passed. */
export async function withGateway<T>(options: GatewayOptions, job: (gateway: Gateway) => Promise<T>): Promise<T> {
  const secret = createToken();
  const routes: URL[] = [];
  const proxies = new Map<string, (incoming: ProxyRequest) => Promise<void>>();

  const forward = (incoming: ProxyRequest): Promise<void> => {
    const { request, target } = incoming;
    const [, inPath = "", route = "", path = "/"] = /^\/([^/]*)\/([^/]*)(\/.*)?$/.exec(target.pathname) ?? [];
    checkSecret(request, inPath, secret);
    const named = String(request.headers[UPSTREAM_HEADER]);
    const upstream = route === ANY_UPSTREAM ? parseBaseUrl(named, UPSTREAM_HEADER) : routes[Number(route)];
    if (!upstream)
      throw new HttpError(
        404,
        "not_found",
        "This path is not known. Use the base URL that threadfold run set, unchanged.",
      );
    const proxy =
      proxies.get(upstream.href) ??
      createProxy({ ...options, upstream, agent: findHttpProxy(upstream), owner: { ...options.owner, secret } });
    proxies.set(upstream.href, proxy);
    const pathname = `/threads/${secret.value}${completePath(upstream, path)}`;
    return proxy({ ...incoming, target: Object.assign(new URL(target), { pathname }) });
  };

  const describe = (origin: string): Gateway => ({
    secret: secret.value,
    anyUpstreamUrl: `${origin}/${secret.value}/${ANY_UPSTREAM}`,
    openRoute(upstream) {
      const route = routes.push(upstream) - 1;
      return { secretUrl: `${origin}/${secret.value}/${route}`, publicUrl: `${origin}/-/${route}` };
    },
  });

  let onListening = (_: { origin: string }): void => {};
  const done = new Promise<{ origin: string }>((resolve) => {
    onListening = resolve;
  }).then(({ origin }) => job(describe(origin)));
  const { memory, warn } = options;
  await serve({ memory, warn, proxy: forward, port: 0, stopped: done.catch(() => {}), onListening });
  return done;
}
