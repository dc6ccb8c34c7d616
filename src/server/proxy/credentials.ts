// Finds the parts of a request that identify its caller. A gateway can name its header anything, so names are matched
// by keywords. Missing one would let two callers share a thread. Including one that varies would split a thread.

import type { IncomingHttpHeaders } from "node:http";
import { REDACTED, redact } from "../../core/redact.js";

type Field = readonly [name: string, value: string];

/** Every header of Portkey's has "key" in it. Its config may hold a provider's key, and `vk` is a virtual key. */
const KEY_NAME =
  /(?:(?<!port)key|token|secret|credentials?|auth(?:n|z|orization|entication)?|jwt|assertion|\bpass|password|\bvk|portkey-config)(?![a-z])/i;

const SESSION_COOKIE = /sess|sid$/i;

/** Headers that a gateway adds after authenticating a user. They are ignored if the request has a key. */
const IDENTITY_NAME = /user|email|tenant|account|consumer|principal|identity|session|(?:client|app)[-_]?(?:id|cert)/i;

/** These sound like a key or a user, but belong to one request, to the client's software or to this server. */
const NOT_THE_CALLERS =
  /idempoten|cache|[cx]srf|nonce|timestamp|signature|request[-_]?id|\bcount\b|^dpop$|user-agent|^sec-|^x-threadfold-/i;

/** A load balancer sets these in its replies, and a client with a cookie jar sends them back. */
const BALANCER_COOKIE = /^(?:AWSALB(?:TG)?(?:CORS)?|AWSELB(?:CORS)?|GCLB|INGRESSCOOKIE|route)$|^_+cf|affinity/i;

const isKey = ([name, value]: Field): boolean =>
  KEY_NAME.test(name) || /^(?:Bearer|Basic) +\S+$/i.test(value) || redact(value) === REDACTED;

const isCallers = ([name]: Field): boolean => !NOT_THE_CALLERS.test(name);

function readCookies(header = ""): Field[] {
  const cookies = [...header.matchAll(/(?<![^\s;])([^\s;=]+)=([^;]*)/g)].map(
    ([, name = "", value = ""]): Field => [name, value],
  );
  return cookies.filter((cookie) => isCallers(cookie) && !BALANCER_COOKIE.test(cookie[0]));
}

/**
 * Every key that a request shows to its provider or gateway, however it is sent. A request with no key is known by
 * its cookies, and by the headers that name a user. Stored thread ids are hashes of the result.
 */
export function findCredentials({ cookie, ...headers }: IncomingHttpHeaders, query: URLSearchParams): string[] {
  const cookies = readCookies(cookie);
  const fields = [...Object.entries(headers).map(([name, value]): Field => [name, String(value)]), ...query].filter(
    isCallers,
  );
  const keys = [...fields.filter(isKey), ...cookies.filter((one) => isKey(one) || SESSION_COOKIE.test(one[0]))];
  const found = keys.length > 0 ? keys : [...fields.filter(([name]) => IDENTITY_NAME.test(name)), ...cookies];
  return [...new Set(found.map(([, value]) => value.replace(/^Bearer +/i, "")))].sort();
}
