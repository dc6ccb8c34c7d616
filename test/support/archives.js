// Compressed files, written without the code that reads them.
import { crc32, deflateRawSync } from "node:zlib";

/** Each file with its header, then the central directory, then its end record. */
export function zip(files) {
  const words = (...values) => Buffer.from(Uint32Array.from(values).buffer);
  const [entries, directory] = [[], []];
  for (const [name, content] of Object.entries(files)) {
    const [bytes, data] = [Buffer.from(content), deflateRawSync(content)];
    const header = Buffer.concat([
      Buffer.of(20, 0, 0, 0, 8, 0),
      words(0, crc32(bytes), data.length, bytes.length, name.length),
    ]);
    const offset = words(Buffer.concat(entries).length);
    directory.push(words(0x02014b50), Buffer.of(20, 0), header, Buffer.alloc(10), offset, Buffer.from(name));
    entries.push(words(0x04034b50), header, Buffer.from(name), data);
  }
  const [start, middle] = [Buffer.concat(entries), Buffer.concat(directory)];
  const counts = Object.keys(files).length * 0x10001;
  return Buffer.concat([start, middle, words(0x06054b50, 0, counts, middle.length, start.length), Buffer.alloc(2)]);
}

/** One zstd frame, with `content` in one uncompressed block (RFC 8878, section 3.1.1). */
export function zstd(content) {
  const [bytes, header] = [Buffer.from(content), Buffer.alloc(3)];
  header.writeUIntLE((bytes.length << 3) | 1, 0, 3);
  return Buffer.concat([Buffer.from("28b52ffd0058", "hex"), header, bytes]);
}
