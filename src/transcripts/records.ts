import { messageOf, ThreadfoldError } from "../core/errors.js";
import { parseJson, parseJsonAsWritten } from "../core/json.js";
import { MAX_CHARS, tooLong } from "../core/limits.js";
import { abbreviate, oneLine, plural } from "../core/text.js";
import { type Line, notText, readLines, readPieces } from "./text.js";

export interface Damage {
  readonly line: number;
  readonly damage: string;
  readonly isUnfinished: boolean;
  /** It has bytes that are not text. */
  readonly isBinary: boolean;
}

/** A JSON value of a file, or a line of it that is not one. */
type FileRecord = { readonly line: number; readonly value: unknown } | Damage;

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

function findErrorPosition(error: unknown): number | undefined {
  const [, digits] = /at position (\d+)/.exec(messageOf(error)) ?? [];
  return digits === undefined ? undefined : Number(digits);
}

/**
 * The line, from 1, at which `text` stops being JSON. It uses the exact parser, because Node's reports no position for
 * some errors, such as a trailing comma.
 */
export function findJsonErrorLine(text: string): number {
  try {
    if (text.includes("\n")) parseJsonAsWritten(text);
    return 1;
  } catch (error) {
    return text.slice(0, findErrorPosition(error) ?? 0).split("\n").length;
  }
}

function recordsIn({ text, number: line, undecodable }: Line): FileRecord[] {
  let values: unknown[];
  try {
    values = parseValues(text.trim());
  } catch (error) {
    const damage = oneLine(messageOf(error).replace(/( in JSON)? at position.*|, (\.\.\.)?".*/s, ""));
    const isUnfinished =
      /^Unexpected end|^Unterminated/.test(messageOf(error)) || findErrorPosition(error) === text.trim().length;
    const isBinary = undecodable !== undefined || text.includes("\0");
    return [{ line: line + findJsonErrorLine(text) - 1, damage, isUnfinished, isBinary }];
  }
  // A crash can tear a line in the middle of a character, but a line that is whole was saved in another encoding.
  if (undecodable !== undefined) throw notText(`Line ${undecodable}`);
  return values.map((value) => ({ line, value }));
}

/** `opencode export` prints this before the session, and people redirect both to one file. */
const OPENCODE_NOTICE = /^Exporting session: \w*/;

/** Streams JSON Lines a record at a time. A file that opens a value and does not close it on one line is one document. */
export async function* readRecords(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<FileRecord> {
  let isFirst = true;
  let document: Line | undefined;
  for await (const line of readLines(chunks)) {
    if (isFirst) line.text = line.text.replace(OPENCODE_NOTICE, "");
    if (document) {
      document.text += `\n${line.text}`;
      document.undecodable ??= line.undecodable;
      if (document.text.length > MAX_CHARS) throw tooLong("It");
    } else if (line.text.trim() !== "") {
      const records = recordsIn(line);
      if (isFirst && /^\s*[[{]/.test(line.text) && records.some((record) => "damage" in record)) document = line;
      else yield* records;
      isFirst = false;
    }
  }
  if (document) yield* recordsIn(document);
}

/** Streams the items of a file that is one array. Those before a fault are all given. */
export async function* readArrayItems(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<FileRecord> {
  const { JSONParser } = await import("@streamparser/json");
  // The buffer keeps a long string from being built a character at a time.
  const parser = new JSONParser({ paths: ["$.*"], keepStack: false, stringBufferSize: 2 ** 16, separator: "" });
  const items: FileRecord[] = [];
  let count = 0;
  let fault: Error | undefined;
  parser.onValue = ({ value }) => {
    count++;
    items.push({ line: 1, value });
  };
  parser.onError = (error) => {
    fault ??= error;
  };
  for await (const piece of readPieces(chunks)) {
    parser.write(piece);
    yield* items.splice(0);
    if (fault) break;
  }
  const problem = fault ? `is not JSON (${abbreviate(oneLine(fault.message), 60)})` : "is cut off";
  if (!fault) parser.end();
  if (fault)
    throw new ThreadfoldError(
      "invalid_input",
      `It ${problem} after ${plural(count, "conversation")}. Export it again.`,
    );
}
