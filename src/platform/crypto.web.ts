// Web Crypto's digest is asynchronous and planning is not, so this uses a JavaScript implementation.
import { sha256 as digest } from "@noble/hashes/sha2.js";
import { Buffer } from "./bytes.web.js";
import type * as node from "./crypto.js";

function encode(bytes: Uint8Array, encoding: node.ByteEncoding): string {
  if (encoding !== "base64url") return Buffer.from(bytes).toString(encoding);
  return encode(bytes, "base64").replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

export const randomUUID: typeof node.randomUUID = () => crypto.randomUUID();

export const sha256: typeof node.sha256 = (data, encoding) =>
  encode(digest(typeof data === "string" ? new TextEncoder().encode(data) : data), encoding);

export const randomText: typeof node.randomText = (bytes, encoding) =>
  encode(crypto.getRandomValues(new Uint8Array(bytes)), encoding);
