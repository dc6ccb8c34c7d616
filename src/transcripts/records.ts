import { getBOMEncoding, TextDecoder } from "@exodus/bytes/encoding.js";
import { messageOf, ThreadfoldError } from "../core/errors.js";
import { parseJson } from "../core/json.js";
import { MAX_CHARS, tooLong } from "../core/limits.js";

/** A JSON value of a file, or a line of it that is not one. */
export type FileRecord =
  { readonly line: number; readonly value: unknown } | { readonly line: number; readonly damage: string };

/** A log also holds snapshots, progress and copies of outputs, so it may be a few times larger than its history. */
export const MAX_FILE_BYTES = 4 * MAX_CHARS;

export const fileTooLarge = (): ThreadfoldError =>
  new ThreadfoldError("too_large", `It is over the limit of ${MAX_FILE_BYTES / 2 ** 30} GB for a file. Split it up.`);

async function* linesOf(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<string> {
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  let pending = "";
  let bytes = 0;
  for await (const chunk of chunks) {
    bytes += chunk.length;
    if (bytes > MAX_FILE_BYTES) throw fileTooLarge();
    decoder ??= new TextDecoder(getBOMEncoding(chunk) ?? "utf-8", { fatal: true });
    let text: string;
    try {
      text = decoder.decode(chunk, { stream: true });
    } catch (cause) {
      throw new ThreadfoldError(
        "invalid_input",
        "It is binary, or text in an old encoding. Save it as JSON in UTF-8.",
        { cause },
      );
    }
    const [first = "", ...others] = text.split("\n");
    pending += first;
    if (pending.length > MAX_CHARS) throw tooLong("One of its lines");
    for (const line of others) {
      yield pending;
      pending = line;
    }
  }
  yield pending;
}

/** Two writers can leave two records on one line, so a value may be followed by another. */
function parseValues(text: string): unknown[] {
  const values: unknown[] = [];
  for (let rest = text; ; ) {
    try {
      return [...values, parseJson(rest)];
    } catch (error) {
      const end = Number(/after JSON at position (\d+)/.exec(messageOf(error))?.[1]);
      if (!end || !/[[{]/.test(rest.charAt(end))) throw error;
      values.push(parseJson(rest.slice(0, end)));
      rest = rest.slice(end);
    }
  }
}

function recordsIn(text: string, line: number): FileRecord[] {
  try {
    return parseValues(text).map((value) => ({ line, value }));
  } catch (error) {
    const position = /at position (\d+)/.exec(messageOf(error))?.[1];
    const linesBefore = position ? text.slice(0, Number(position)).split("\n").length - 1 : 0;
    return [{ line: line + linesBefore, damage: messageOf(error).replace(/( in JSON)? at position.*/, "") }];
  }
}

/** Streams JSON Lines a record at a time. A file whose first line is not a value by itself is read as one document. */
export async function* readRecords(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<FileRecord> {
  let line = 0;
  let isLines = false;
  let document: { line: number; text: string } | undefined;
  for await (const text of linesOf(chunks)) {
    line++;
    if (document) {
      document.text += `\n${text}`;
      if (document.text.length > MAX_CHARS) throw tooLong("It");
    } else if (text.trim() !== "") {
      const records = recordsIn(text, line);
      isLines ||= records.every((record) => "value" in record);
      if (isLines) yield* records;
      else if (/^\s*[[{]/.test(text)) document = { line, text };
      else return yield* records;
    }
  }
  if (document) yield* recordsIn(document.text, document.line);
}
