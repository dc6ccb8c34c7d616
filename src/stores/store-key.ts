import { sha256 } from "../platform/crypto.js";

const MAX_CHARS = 200;

const escaped = (unit: string): string => `%${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;

/** Any string as a short, safe key that no other string shares. A plain id stays as it is. */
export function storeKey(text: string): string {
  const key = text.length <= MAX_CHARS ? text.replace(/[^\w.-]/g, escaped) : "";
  if (key !== "" && key.length <= MAX_CHARS) return key;
  return `~${sha256(Buffer.from(text, "utf16le"), "base64url")}`;
}

/** The text that `key` was made from, for an error to name. One that was too long is known only by its hash. */
export const textOfKey = (key: string): string =>
  key.replace(/%([\da-f]{4})/g, (_, code) => String.fromCharCode(Number.parseInt(code, 16)));
