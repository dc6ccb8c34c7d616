// This path selects the npm package `buffer`, and not Node's module. The package lacks the encoding "base64url", and
// its UTF-8 differs from Node's for text that is not well formed.
export { Buffer } from "buffer/index.js";

export function isUtf8(bytes: Uint8Array): boolean {
  try {
    new TextDecoder("utf-8", { fatal: true }).decode(bytes);
    return true;
  } catch {
    return false;
  }
}
