// The path names the package of that name, and not Node's module. It lacks the encoding "base64url", and its UTF-8
// differs from Node's for text that is not well formed.
export { Buffer } from "buffer/index.js";

export function isUtf8(bytes: Uint8Array): boolean {
  try {
    new TextDecoder("utf-8", { fatal: true }).decode(bytes);
    return true;
  } catch {
    return false;
  }
}
