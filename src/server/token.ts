import { createHash, randomBytes, timingSafeEqual } from "node:crypto";
import type { IncomingHttpHeaders } from "node:http";
import { ThreadfoldError } from "../core/errors.js";

export const TOKEN_HEADER = "x-threadfold-token";
const TOKEN_PARAMETER = "token";

/** 192 bits, which cannot be guessed. */
const TOKEN_BYTES = 24;

/** The secret that a server asks of its callers. */
export interface Token {
  readonly value: string;
  /** The user gave none. Only a generated token is ever printed. */
  readonly isGenerated: boolean;
}

/** Takes the user's token, or generates one that lasts as long as the process. */
export function createToken(given?: string): Token {
  if (given === undefined) return { value: randomBytes(TOKEN_BYTES).toString("hex"), isGenerated: true };
  if (/^[!-~]+$/.test(given)) return { value: given, isGenerated: false };
  throw new ThreadfoldError(
    "invalid_config",
    "--token is empty, or has characters that cannot go in an HTTP header. Use letters and digits.",
  );
}

/** The link to print for `url`, which has no query. */
export const linkWithToken = (url: string, { value, isGenerated }: Token): string =>
  isGenerated ? `${url}?${TOKEN_PARAMETER}=${value}` : url;

/** A browser asks its user for the token, and sends it as the password. */
function readAuthorization(header = ""): string {
  const [, scheme = "", value = ""] = /^(\S+) +(.*)$/s.exec(header) ?? [];
  return scheme.toLowerCase() === "basic"
    ? Buffer.from(value, "base64")
        .toString()
        .replace(/^[^:]*:/, "")
    : value;
}

const hash = (text: string): Buffer => createHash("sha256").update(text).digest();

export const isToken = (sent: unknown, { value }: Token): boolean =>
  typeof sent === "string" && timingSafeEqual(hash(sent), hash(value));

/** For the server's own routes. There is no cookie, because a browser would send it to every port of the host. */
export const hasToken = (headers: IncomingHttpHeaders, query: URLSearchParams, token: Token): boolean =>
  [headers[TOKEN_HEADER], readAuthorization(headers.authorization), query.get(TOKEN_PARAMETER)].some((sent) =>
    isToken(sent, token),
  );

/** Keeps the token from the upstream, and leaves any other query byte for byte. */
export function withoutToken(target: URL, token: Token): URL {
  if (!isToken(target.searchParams.get(TOKEN_PARAMETER), token)) return target;
  const url = new URL(target);
  url.searchParams.delete(TOKEN_PARAMETER);
  return url;
}
