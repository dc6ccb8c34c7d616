import { crc32 as checksum, deflateSync, inflateSync } from "node:zlib";

/** At the fastest level. */
export const deflate = (text: string): Buffer => deflateSync(text, { level: 1 });

/** Throws if `bytes` are damaged or cut short, or hold more than `maxBytes`. */
export const inflate = (bytes: Uint8Array, maxBytes: number): string =>
  inflateSync(bytes, { maxOutputLength: maxBytes }).toString();

export const crc32 = (text: string, seed = 0): number => checksum(text, seed);
