// The web's own compression API works only on streams, so this uses pako.
import CRC32 from "crc-32";
import { deflate as compress, Inflate } from "pako";
import type * as node from "./zlib.js";

const encode = (text: string): Uint8Array => new TextEncoder().encode(text);

export const deflate: typeof node.deflate = (text, { level = 1, dictionary } = {}) =>
  Buffer.from(compress(encode(text), { level, ...(dictionary && { dictionary: encode(dictionary) }) }));

export const inflate: typeof node.inflate = (bytes, maxBytes, dictionary) => {
  const inflater = new Inflate(dictionary ? { dictionary: encode(dictionary) } : {});
  const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  let [text, length, isWhole] = ["", 0, false];
  inflater.onData = (chunk) => {
    length += chunk.byteLength;
    if (length > maxBytes) throw new RangeError(`It inflates to more than ${maxBytes} bytes.`);
    text += decoder.decode(chunk, { stream: true });
  };
  inflater.onEnd = (status) => {
    isWhole = status === 0;
  };
  inflater.push(bytes, true);
  if (!isWhole) throw new Error("The compressed data is damaged or cut short.");
  return text + decoder.decode();
};

export const crc32: typeof node.crc32 = (text, seed = 0) => CRC32.buf(encode(text), seed) >>> 0;
