import { pipeline, Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import { messageOf, ThreadfoldError } from "../core/errors.js";
import { systemFault } from "../core/system-fault.js";
import { decodeZstd } from "../core/zstd.js";
import { CHUNK_BYTES, fileTooLarge, MAX_FILE_BYTES } from "./text.js";

type Chunks = AsyncIterable<Uint8Array>;

/** Returns the first `length` bytes without consuming them: `chunks` still yields the whole input. */
export async function peek(source: Chunks, length: number): Promise<{ start: Buffer; chunks: Chunks }> {
  const rest = (async function* () {
    yield* source;
  })();
  let taken: Buffer = Buffer.alloc(0);
  while (taken.length < length) {
    const { done, value } = await rest.next();
    if (done) break;
    taken = Buffer.concat([taken, value]);
  }
  async function* chunks() {
    try {
      if (taken.length > 0) yield taken;
      yield* rest;
    } finally {
      await rest.return();
    }
  }
  return { start: taken.subarray(0, length), chunks: chunks() };
}

/** zstd is decoded in one piece, so the size limit applies both before and after. */
async function* unzstd(chunks: Chunks): AsyncGenerator<Uint8Array> {
  const compressed: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of chunks) {
    size += chunk.length;
    if (size > MAX_FILE_BYTES) throw fileTooLarge();
    compressed.push(chunk);
  }
  const bytes = await decodeZstd(Buffer.concat(compressed), MAX_FILE_BYTES);
  if (!bytes) throw fileTooLarge();
  for (let at = 0; at < bytes.length; at += CHUNK_BYTES) yield bytes.subarray(at, at + CHUNK_BYTES);
}

const gunzip = (chunks: Chunks): Chunks => pipeline(Readable.from(chunks), createGunzip(), () => {});

/** The first bytes of a zip, as Latin-1. */
export const ZIP_START = "PK\x03\x04";

const METHODS = [
  { name: "zstd", magic: "28b52ffd", read: unzstd },
  { name: "gzip", magic: "1f8b08", read: gunzip },
];

/** The bytes as they are, unless they start as zstd or gzip does. Codex compresses its older rollouts. */
export async function* decompress(source: Chunks): AsyncGenerator<Uint8Array> {
  const { start, chunks } = await peek(source, 4);
  // A zip is read from its end, so it cannot be read as a stream.
  if (start.toString("latin1").startsWith(ZIP_START))
    throw new ThreadfoldError("invalid_input", "It is a zip. Unpack it, and give the file that is inside.");
  const method = METHODS.find(({ magic }) => start.toString("hex").startsWith(magic));
  try {
    yield* method ? method.read(chunks) : chunks;
  } catch (cause) {
    const isOfFile = cause instanceof ThreadfoldError || ("syscall" in Object(cause) && systemFault(cause));
    if (!method || isOfFile) throw cause;
    throw new ThreadfoldError("invalid_input", `It is damaged ${method.name} (${messageOf(cause)}). Copy it again.`, {
      cause,
    });
  }
}
