// FTS5 keeps a deleted term until it next merges, and GIN until it is rebuilt. A term is a short hash, from which its
// word can be guessed. So each index stores its terms under a key of its own, and what outlasts the key means nothing.
import { createCipheriv, randomBytes } from "node:crypto";
import type { Term } from "../search/index-terms.js";

export const BLOCK_BYTES = 16;

export const makeKey = (): string => randomBytes(BLOCK_BYTES).toString("hex");

export const isKey = (value: unknown): value is string => typeof value === "string" && /^[\da-f]{32}$/.test(value);

/** A block of `BLOCK_BYTES` for each term. AES on single blocks serves as a keyed hash, and does them all in one call. */
export function hashTerms(key: string, terms: readonly Term[]): Buffer {
  const view = new DataView(new ArrayBuffer(terms.length * BLOCK_BYTES));
  for (let at = 0; at < terms.length; at++) view.setInt32(at * BLOCK_BYTES, terms[at] ?? 0);
  return createCipheriv("aes-128-ecb", Buffer.from(key, "hex"), null).update(view);
}
