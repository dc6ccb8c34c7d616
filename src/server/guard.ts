import { createHash, timingSafeEqual } from "node:crypto";
import type { IncomingHttpHeaders } from "node:http";
import { isIPv4 } from "node:net";
import { HttpError } from "./faults.js";

const TOKEN_HEADER = "x-threadfold-token";

export const isLoopback = (host: string): boolean =>
  ["localhost", "::1", "[::1]"].includes(host.toLowerCase()) || (isIPv4(host) && host.startsWith("127."));

/**
 * Any web page can send to a port on loopback, and through a name of its own it could read the answer too. With a
 * token it gets nothing that way, so the server may then go by any name.
 */
export function checkCaller({ host = "", origin }: IncomingHttpHeaders, hasToken: boolean): void {
  if (!hasToken && !isLoopback(host.replace(/:\d+$/, "")))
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

/** A browser asks its user for the token, and sends it as the password. */
function tokenInAuthorization(header = ""): string {
  const [, scheme = "", value = ""] = /^(\S+) +(.*)$/s.exec(header) ?? [];
  return scheme.toLowerCase() === "basic"
    ? Buffer.from(value, "base64")
        .toString()
        .replace(/^[^:]*:/, "")
    : value;
}

const digestOf = (text: string): Buffer => createHash("sha256").update(text).digest();

/** In a request for the proxy, `Authorization` is the provider's. */
export function checkToken(headers: IncomingHttpHeaders, token: string, isForPage: boolean): void {
  const given = headers[TOKEN_HEADER] ?? (isForPage ? tokenInAuthorization(headers.authorization) : "");
  if (timingSafeEqual(digestOf(String(given)), digestOf(token))) return;
  const remedy = `Send it in the ${TOKEN_HEADER} header${isForPage ? ", or as the password with any name" : ""}.`;
  throw new HttpError(401, "wrong_token", `This server needs its token. ${remedy}`);
}
