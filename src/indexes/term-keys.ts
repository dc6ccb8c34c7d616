// FTS5 keeps a deleted term until its next merge, and GIN until it is rebuilt. A term is a short hash, from which its
// word can be guessed. So each thread's index encrypts its terms with its own key. Once the key is deleted, leftover
// terms reveal nothing.
import { createCipheriv, randomBytes } from "node:crypto";
import type { Term } from "../search/index-terms.js";

export const BLOCK_BYTES = 16;

export const makeKey = (): string => randomBytes(BLOCK_BYTES).toString("hex");

export const isKey = (value: unknown): value is string => typeof value === "string" && /^[\da-f]{32}$/.test(value);

/** Returns a block of `BLOCK_BYTES` for each term. */
export type TermHasher = (terms: readonly Term[]) => Buffer;

/** AES on single blocks serves as a keyed hash, and does any number of them in one call. */
export function makeHasher(key: string): TermHasher {
  const cipher = createCipheriv("aes-128-ecb", Buffer.from(key, "hex"), null);
  return (terms) => {
    // A buffer from the pool is several times cheaper than a new one.
    const blocks = Buffer.allocUnsafe(terms.length * BLOCK_BYTES).fill(0);
    for (let at = 0; at < terms.length; at++) blocks.writeInt32BE(terms[at] ?? 0, at * BLOCK_BYTES);
    return cipher.update(blocks);
  };
}
