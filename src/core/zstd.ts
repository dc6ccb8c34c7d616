// Node reads zstd only from 22.15 on, so this uses the reference decoder, compiled to WebAssembly.

const FRAME_MAGIC = 0xfd2fb528;
const MAX_BLOCK_BYTES = 128 * 1024;
const [RLE_BLOCK, COMPRESSED_BLOCK] = [1, 2];

/**
 * The most bytes that the frames can decode to, from their block headers (RFC 8878, section 3.1). Throws if a frame is
 * truncated.
 */
function findMaxSize(bytes: Buffer): number {
  let [at, size] = [0, 0];
  while (at < bytes.length) {
    const magic = bytes.readUInt32LE(at);
    if (magic >>> 4 === 0x184d2a5) {
      at += 8 + bytes.readUInt32LE(at + 4);
      continue;
    }
    if (magic !== FRAME_MAGIC) throw new Error("unknown frame");
    const flags = bytes.readUInt8(at + 4);
    const isSingleSegment = (flags >> 5) & 1;
    const dictionaryBytes = (1 << (flags & 3)) >> 1;
    const sizeBytes = flags >> 6 ? 1 << (flags >> 6) : isSingleSegment;
    at += 6 - isSingleSegment + dictionaryBytes + sizeBytes;
    for (let isLast = 0; !isLast; ) {
      const header = bytes.readUIntLE(at, 3);
      const [type, length] = [(header >> 1) & 3, header >> 3];
      isLast = header & 1;
      size += type === COMPRESSED_BLOCK ? MAX_BLOCK_BYTES : length;
      at += 3 + (type === RLE_BLOCK ? 1 : length);
    }
    at += flags & 4;
  }
  if (at > bytes.length) throw new RangeError();
  return size;
}

/** Returns `undefined` if the result would be over `maxBytes`. Throws if the bytes are not zstd. */
export async function decodeZstd(bytes: Buffer, maxBytes: number): Promise<Buffer | undefined> {
  let maxSize: number;
  try {
    maxSize = findMaxSize(bytes);
  } catch (error) {
    throw error instanceof RangeError ? new Error("unexpected end of data") : error;
  }
  if (maxSize === 0) return Buffer.alloc(0);
  const { ZSTDDecoder } = await import("zstddec");
  const decoder = new ZSTDDecoder();
  await decoder.init();
  // The decoder never writes more than the size that it is given. It returns nothing both if that is too small and if
  // the data is damaged.
  const decoded = decoder.decode(bytes, Math.min(maxSize, maxBytes));
  if (decoded.length > 0) return Buffer.from(decoded.buffer, decoded.byteOffset, decoded.length);
  if (maxSize > maxBytes) return undefined;
  throw new Error("damaged data");
}
