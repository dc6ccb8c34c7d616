import { crc32 as checksum, deflateSync, inflateSync } from "node:zlib";

/**
 * Compresses at the fastest level by default. Data compressed with a `dictionary` can be inflated only with the same
 * one.
 */
export const deflate = (text: string, { level = 1, dictionary }: { level?: 1 | 6; dictionary?: string } = {}): Buffer =>
  deflateSync(text, { level, dictionary: dictionary ? Buffer.from(dictionary) : undefined });

/** Throws if `bytes` are damaged or truncated, or inflate to more than `maxBytes`. */
export const inflate = (bytes: Uint8Array, maxBytes: number, dictionary?: string): string =>
  inflateSync(bytes, {
    maxOutputLength: maxBytes,
    dictionary: dictionary ? Buffer.from(dictionary) : undefined,
  }).toString();

export const crc32 = (text: string, seed = 0): number => checksum(text, seed);
