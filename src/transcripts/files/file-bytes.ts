import { open } from "node:fs/promises";
import { CHUNK_BYTES, fileTooLarge, MAX_FILE_BYTES } from "../text.js";

/** Called with the size of each chunk that is read. */
export type OnBytes = (count: number) => void;

export async function* readBytes(path: string, onBytes?: OnBytes): AsyncGenerator<Uint8Array> {
  const file = await open(path);
  try {
    if ((await file.stat()).size > MAX_FILE_BYTES) throw fileTooLarge();
    for await (const chunk of file.createReadStream({ highWaterMark: CHUNK_BYTES, autoClose: false })) {
      onBytes?.(chunk.length);
      yield chunk;
    }
  } finally {
    await file.close();
  }
}
