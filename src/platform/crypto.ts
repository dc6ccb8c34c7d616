import { hash, randomBytes } from "node:crypto";

export { randomUUID } from "node:crypto";

export type ByteEncoding = "hex" | "base64" | "base64url";

/** A string is hashed as UTF-8. */
export const sha256 = (data: string | Uint8Array, encoding: ByteEncoding): string => hash("sha256", data, encoding);

export const randomText = (bytes: number, encoding: ByteEncoding): string => randomBytes(bytes).toString(encoding);
