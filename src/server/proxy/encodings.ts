import { PassThrough, type Readable, type Transform } from "node:stream";
import { createBrotliDecompress, createUnzip } from "node:zlib";
import { decodeZstd } from "../../core/zstd.js";

const DECODERS = new Map<string, () => Transform>([
  ["identity", () => new PassThrough()],
  ["gzip", createUnzip],
  ["deflate", createUnzip],
  ["br", createBrotliDecompress],
]);

/** `undefined` for a `Content-Encoding` that cannot be read. */
export const decoderFor = (encoding = "identity"): Transform | undefined => DECODERS.get(encoding.toLowerCase())?.();

/** An `Accept-Encoding` with only those that can be read. */
export function keepDecodable(accepted = ""): string {
  const known = accepted.split(",").filter((one) => DECODERS.has(one.split(";")[0]?.trim().toLowerCase() ?? ""));
  return known.join(",").trim() || "identity";
}

interface BytesRead {
  readonly bytes: Buffer;
  readonly isWhole: boolean;
}

/** Reads until the end, or until more than `maxBytes` have come. The rest can still be read. `onGrowth` may throw. */
export async function readUpTo(
  chunks: Readable,
  maxBytes: number,
  onGrowth?: (bytes: number) => void,
): Promise<BytesRead> {
  const taken: Buffer[] = [];
  let size = 0;
  for await (const chunk of chunks.iterator({ destroyOnReturn: false })) {
    taken.push(chunk);
    size += chunk.length;
    if (size > maxBytes) break;
    onGrowth?.(size);
  }
  return { bytes: Buffer.concat(taken), isWhole: size <= maxBytes };
}

const isZstd = (encoding: string): boolean => encoding.toLowerCase() === "zstd";

/** Whether `decode` reads it. zstd is read only whole, so no reply is asked for in it. */
export const canDecode = (encoding = "identity"): boolean => DECODERS.has(encoding.toLowerCase()) || isZstd(encoding);

/** It throws if the bytes are not in that encoding, or if it cannot be read. */
export async function decode(bytes: Buffer, encoding: string | undefined, maxBytes: number): Promise<BytesRead> {
  if (encoding === undefined) return { bytes, isWhole: true };
  if (isZstd(encoding)) {
    const decoded = await decodeZstd(bytes, maxBytes);
    return { bytes: decoded ?? Buffer.alloc(0), isWhole: decoded !== undefined };
  }
  const decoder = decoderFor(encoding)?.end(bytes);
  if (!decoder) throw new Error("unknown encoding");
  return readUpTo(decoder, maxBytes).finally(() => decoder.destroy());
}
