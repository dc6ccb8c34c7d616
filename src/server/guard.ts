import type { IncomingHttpHeaders } from "node:http";
import { isIPv4 } from "node:net";
import { HttpError } from "./faults.js";
import { isPageFile, isPagePath } from "./page/app.js";
import { hasToken, isToken, TOKEN_HEADER, type Token } from "./token.js";

export const isLoopback = (host: string): boolean =>
  ["localhost", "::1", "[::1]"].includes(host.toLowerCase()) || (isIPv4(host) && host.startsWith("127."));

/**
 * Blocks calls from other web pages, and DNS rebinding. A token that the user gave guards every route, so in that case
 * any host name is allowed.
 */
export function checkCaller({ host = "", origin }: IncomingHttpHeaders, token: Token): void {
  if (token.isGenerated && !isLoopback(host.replace(/:\d+$/, "")))
    throw new HttpError(
      403,
      "wrong_host",
      "The Host header is not a loopback name. Use 127.0.0.1, or serve with --token.",
    );
  if (origin !== undefined && origin !== `http://${host}` && origin !== `https://${host}`)
    throw new HttpError(
      403,
      "wrong_origin",
      "Pages of another origin may not call this server. Call it from a program.",
    );
}

const wrongToken = (remedy: string): HttpError =>
  new HttpError(401, "wrong_token", `This server needs its token. ${remedy}`);

export const METRICS_PATH = "/metrics";

/** A token that the user gave guards every route. A generated one guards only the page's data. */
export function checkToken(headers: IncomingHttpHeaders, { pathname, searchParams }: URL, token: Token): void {
  if (pathname === METRICS_PATH) {
    // Prometheus sends a secret in `Authorization`.
    if (token.isGenerated || hasToken(headers, searchParams, token)) return;
    throw wrongToken(`Send it as a bearer token, or in the ${TOKEN_HEADER} header.`);
  }
  if (!isPagePath(pathname)) {
    // Here `Authorization` and the query are the provider's.
    if (token.isGenerated || isToken(headers[TOKEN_HEADER], token)) return;
    throw wrongToken(`Send it in the ${TOKEN_HEADER} header.`);
  }
  if (hasToken(headers, searchParams, token) || (token.isGenerated && isPageFile(pathname))) return;
  throw wrongToken(
    token.isGenerated
      ? "Open the link that threadfold printed when it started. The token changes each time it starts."
      : `Send it in the ${TOKEN_HEADER} header, or enter it as the password, with any user name, when your browser asks.`,
  );
}
