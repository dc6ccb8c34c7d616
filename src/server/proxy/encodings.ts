import { PassThrough, type Readable, type Transform } from "node:stream";
import { createBrotliDecompress, createUnzip } from "node:zlib";

const DECODERS = new Map<string, () => Transform>([
  ["identity", () => new PassThrough()],
  ["gzip", createUnzip],
  ["deflate", createUnzip],
  ["br", createBrotliDecompress],
]);

/** `undefined` for a `Content-Encoding` that cannot be read. */
export const decoderFor = (encoding = "identity"): Transform | undefined => DECODERS.get(encoding.toLowerCase())?.();

/** An `Accept-Encoding` with only those that can be read. */
export function readable(accepted = ""): string {
  const known = accepted.split(",").filter((one) => DECODERS.has(one.split(";")[0]?.trim().toLowerCase() ?? ""));
  return known.join(",").trim() || "identity";
}

export interface Taken {
  readonly bytes: Buffer;
  readonly isWhole: boolean;
}

/** Reads until the end, or until more than `maxBytes` have come. The rest can still be read. */
export async function take(chunks: Readable, maxBytes: number): Promise<Taken> {
  const taken: Buffer[] = [];
  let size = 0;
  for await (const chunk of chunks.iterator({ destroyOnReturn: false })) {
    taken.push(chunk);
    size += chunk.length;
    if (size > maxBytes) break;
  }
  return { bytes: Buffer.concat(taken), isWhole: size <= maxBytes };
}

/** `undefined` for an encoding that cannot be read. It throws if the bytes are not in that encoding. */
export async function decode(
  bytes: Buffer,
  encoding: string | undefined,
  maxBytes: number,
): Promise<Taken | undefined> {
  if (encoding === undefined) return { bytes, isWhole: true };
  const decoder = decoderFor(encoding)?.end(bytes);
  return decoder && take(decoder, maxBytes).finally(() => decoder.destroy());
}
