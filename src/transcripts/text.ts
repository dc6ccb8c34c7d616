// Bytes to text: UTF-8, or UTF-16 with a byte-order mark. Any other encoding would be a guess, so it is refused.
import { getBOMEncoding, TextDecoder } from "@exodus/bytes/encoding.js";
import { ThreadfoldError } from "../core/errors.js";
import { MAX_CHARS, tooLong } from "../core/limits.js";
import { toBuffer } from "../core/values.js";

/** A log also holds snapshots, progress and copies of outputs, so it may be a few times larger than its history. */
export const MAX_FILE_BYTES = 4 * MAX_CHARS;

export const CHUNK_BYTES = 2 ** 20;

export const fileTooLarge = (): ThreadfoldError =>
  new ThreadfoldError("too_large", `It is over the limit of ${MAX_FILE_BYTES / 2 ** 30} GB for a file. Split it up.`);

export const notText = (subject: string): ThreadfoldError =>
  new ThreadfoldError(
    "invalid_input",
    `${subject} is not UTF-8: it is in another encoding, such as Windows-1252, or is not text. Save it as UTF-8, as in: iconv -f WINDOWS-1252 -t UTF-8 FILE`,
  );

const openDecoder = (start: Uint8Array) => new TextDecoder(getBOMEncoding(start) ?? "utf-8", { fatal: true });

type Decoder = ReturnType<typeof openDecoder>;

/** `undefined` if `bytes` are not text. With none, it checks that the text did not end inside a character. */
function decode(decoder: Decoder, bytes?: Uint8Array): string | undefined {
  try {
    return decoder.decode(bytes, { stream: bytes !== undefined });
  } catch {
    return undefined;
  }
}

/** A file as text, a piece at a time. */
export async function* readPieces(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<string> {
  let decoder: Decoder | undefined;
  let size = 0;
  for await (const chunk of chunks) {
    size += chunk.length;
    if (size > MAX_FILE_BYTES) throw fileTooLarge();
    decoder ??= openDecoder(chunk);
    const piece = decode(decoder, chunk);
    if (piece === undefined) throw notText("It");
    yield piece;
  }
  if (decoder && decode(decoder) === undefined) throw notText("It");
}

/** A whole file as text, within the limit on a history. */
export async function readText(chunks: AsyncIterable<Uint8Array>): Promise<string> {
  let text = "";
  for await (const piece of readPieces(chunks)) {
    text += piece;
    if (text.length > MAX_CHARS) throw tooLong("It");
  }
  return text;
}

/** One or more lines of a file. */
export interface Line {
  /** The first line's number, counted from 1. */
  readonly number: number;
  text: string;
  /**
   * The number of the first line with undecodable bytes. If set, `text` is only good for testing whether it is JSON.
   */
  undecodable?: number;
}

const NEWLINE = 0x0a;

/** Splits after each newline, so that bytes which are not text spoil only their own line. */
function* splitBytes(chunk: Uint8Array): Generator<Uint8Array> {
  for (let start = 0, end = 0; start < chunk.length; start = end) {
    end = chunk.indexOf(NEWLINE, start) + 1 || chunk.length;
    yield chunk.subarray(start, end);
  }
}

/** A file a line at a time. The last may have been cut off, even inside a character. */
export async function* readLines(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Line> {
  let decoder: Decoder | undefined;
  let line: Line = { number: 1, text: "" };
  let size = 0;
  for await (const chunk of chunks) {
    size += chunk.length;
    if (size > MAX_FILE_BYTES) throw fileTooLarge();
    for (const bytes of splitBytes(chunk)) {
      decoder ??= openDecoder(chunk);
      const text = decode(decoder, bytes);
      if (text === undefined) {
        // In UTF-16 a line need not end at that byte, so there is no place to go on from.
        if (decoder.encoding !== "utf-8")
          throw new ThreadfoldError(
            "invalid_input",
            `Line ${line.number} is damaged UTF-16. Correct or remove that line.`,
          );
        line.undecodable = line.number;
      }
      const [first = "", next] = (text ?? toBuffer(bytes).toString("latin1")).split("\n");
      line.text += first;
      if (line.text.length > MAX_CHARS) throw tooLong("One of its lines");
      if (next === undefined) continue;
      yield line;
      line = { number: line.number + 1, text: next };
    }
  }
  yield line;
}
