import { hashLine } from "../../core/hash-line.js";
import { listOf, parseJsonAsWritten, toJsonText, tryParseJson } from "../../core/json.js";
import { abbreviate, head, oneLine } from "../../core/text.js";
import type { Source, SourceKind } from "../sources.js";

/** A few lines of folded text that the digest may quote. */
export interface Passage {
  readonly kind: SourceKind;
  readonly handle: string;
  readonly label: string;
  readonly path?: string;
  readonly lines: readonly string[];
  /** For each line that is worth quoting: its `lineKey`, and its worth before age is counted. */
  readonly worths: readonly { readonly key: number; readonly worth: number }[];
  /** Its tokens, estimated from its length. */
  readonly roughTokens: number;
  readonly position: number;
  /** Its number among all the history's passages. This is used to sort passages, and to tell which are adjacent. */
  readonly order: number;
}

/**
 * How often a later reply copies a line of each kind, relative to code that the assistant wrote. Fitted by replaying
 * sessions. Prose is 0 because it is quoted as notes instead, and free text from a tool is 0 because it is never
 * quoted.
 */
const LINE_WEIGHTS: Readonly<Record<SourceKind, number>> = {
  written: 1,
  argument: 0.7,
  command: 0.5,
  read: 0.6,
  record: 0.6,
  echo: 0.4,
  user: 0,
  prose: 0,
  output: 0,
};

const MIN_BLOCK_LINES = 6;
const MAX_BLOCK_LINES = 20;
const MAX_LINE_CHARS = 300;
const MAX_RECORD_CHARS = 1200;

/** Only this much of a source is read, so that the work of a fold depends on the room and not on the largest output. */
export const MAX_SOURCE_CHARS = 200_000;

/** A shorter line, such as a closing brace, tells the model nothing by itself. */
const MIN_LINE_CHARS = 12;
const FULL_LINE_CHARS = 30;
const CHARS_PER_TOKEN = 3.6;

/** A passage's share of the characters of a heading. */
const HEADING_CHARS = 24;

function splitAtBlankLines(text: string): string[][] {
  const blocks: string[][] = [[]];
  for (const line of text.split("\n")) {
    const block = blocks.at(-1) ?? [];
    const isBlank = line.trim() === "";
    if (!isBlank || block.length > 0) block.push(abbreviate(line.trimEnd(), MAX_LINE_CHARS));
    if (block.length >= (isBlank ? MIN_BLOCK_LINES : MAX_BLOCK_LINES)) blocks.push([]);
  }
  return blocks;
}

/** JSON is often one long line, so a list is split between its items. */
function splitRecords(text: string): string[][] {
  const items =
    tryParseJson(text) === undefined
      ? [oneLine(text)]
      : listOf(parseJsonAsWritten(text)).map((item) => toJsonText(item));
  return items.map((item) => [abbreviate(item, MAX_RECORD_CHARS)]);
}

function scoreLine(kind: SourceKind, line: string): number {
  if (kind === "record") return line.length / (2 * FULL_LINE_CHARS);
  return line.length >= FULL_LINE_CHARS ? 1 : isSubstantial(line) ? 0.3 : 0;
}

export function splitPassages(source: Source, position: number, firstOrder: number): Passage[] {
  const { kind, handle, label, path } = source;
  if (LINE_WEIGHTS[kind] === 0 || source.isDoneWith) return [];
  const split = kind === "record" ? splitRecords : splitAtBlankLines;
  return split(head(source.text, MAX_SOURCE_CHARS)).map((lines, index) => {
    const worths: Passage["worths"][number][] = [];
    let chars = HEADING_CHARS;
    for (const line of lines.map((indented) => indented.trim())) {
      const worth = LINE_WEIGHTS[kind] * scoreLine(kind, line);
      if (worth > 0) worths.push({ key: hashLine(line), worth });
      chars += line.length + 4;
    }
    const roughTokens = chars / CHARS_PER_TOKEN;
    return { kind, handle, label, path, lines, worths, roughTokens, position, order: firstOrder + index };
  });
}

/** A hash of a line that ignores its indentation. */
export const lineKey = (line: string): number => hashLine(line.trim());

export const isSubstantial = (line: string): boolean => line.trim().length >= MIN_LINE_CHARS;
