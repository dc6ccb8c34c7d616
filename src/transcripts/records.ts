import { getBOMEncoding, TextDecoder } from "@exodus/bytes/encoding.js";
import { messageOf, ThreadfoldError } from "../core/errors.js";
import { parseJson, parseJsonAsWritten } from "../core/json.js";
import { MAX_CHARS, tooLong } from "../core/limits.js";
import { oneLine } from "../core/text.js";

/** A JSON value of a file, or a line of it that is not one. */
export type FileRecord = ({ readonly value: unknown } | { readonly damage: string; readonly isUnfinished: boolean }) & {
  readonly line: number;
  /** It has the character that stands for bytes that are not text. */
  readonly isGarbled: boolean;
};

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
    decoder ??= new TextDecoder(getBOMEncoding(chunk) ?? "utf-8");
    const [first = "", ...others] = decoder.decode(chunk, { stream: true }).split("\n");
    pending += first;
    if (pending.length > MAX_CHARS) throw tooLong("One of its lines");
    for (const line of others) {
      yield pending;
      pending = line;
    }
  }
  yield pending;
}

/** A whole file as text, within the limit on a history. */
export async function readText(chunks: AsyncIterable<Uint8Array>): Promise<string> {
  let text = "";
  for await (const line of linesOf(chunks)) {
    text += `${line}\n`;
    if (text.length > MAX_CHARS + 2) throw tooLong("It");
  }
  return text.trimEnd();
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

function positionOf(error: unknown): number | undefined {
  const [, digits] = /at position (\d+)/.exec(messageOf(error)) ?? [];
  return digits === undefined ? undefined : Number(digits);
}

/** Node's parser gives no position for some faults, such as a trailing comma. The exact parser always does. */
function lineOfFault(text: string): number {
  try {
    if (text.includes("\n")) parseJsonAsWritten(text);
    return 0;
  } catch (error) {
    return text.slice(0, positionOf(error) ?? 0).split("\n").length - 1;
  }
}

function recordsIn(text: string, line: number): FileRecord[] {
  const isGarbled = text.includes("\ufffd");
  try {
    return parseValues(text.trim()).map((value) => ({ line, value, isGarbled }));
  } catch (error) {
    const damage = oneLine(messageOf(error).replace(/( in JSON)? at position.*|, (\.\.\.)?".*/s, ""));
    const isUnfinished =
      /^Unexpected end|^Unterminated/.test(messageOf(error)) || positionOf(error) === text.trim().length;
    return [{ line: line + lineOfFault(text), damage, isUnfinished, isGarbled: isGarbled || text.includes("\0") }];
  }
}

/** Streams JSON Lines a record at a time. A file that opens a value and does not close it on one line is one document. */
export async function* readRecords(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<FileRecord> {
  let line = 0;
  let isFirst = true;
  let document: { line: number; text: string } | undefined;
  for await (const text of linesOf(chunks)) {
    line++;
    if (document) {
      document.text += `\n${text}`;
      if (document.text.length > MAX_CHARS) throw tooLong("It");
    } else if (text.trim() !== "") {
      const records = recordsIn(text, line);
      if (isFirst && /^\s*[[{]/.test(text) && records.some((record) => "damage" in record)) document = { line, text };
      else yield* records;
      isFirst = false;
    }
  }
  if (document) yield* recordsIn(document.text, document.line);
}
