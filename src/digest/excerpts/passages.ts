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
  /** The `lineKey` of each of its lines that says something, and what it is worth before age is counted. */
  readonly worths: readonly { readonly key: number; readonly worth: number }[];
  /** Its size, reckoned from its length. */
  readonly roughTokens: number;
  readonly position: number;
  /** Counts the passages of a whole history, so that neighbours can be told and order restored. */
  readonly order: number;
}

/** How often a later reply copies a line of each kind, relative to code that the assistant wrote. Fitted by replay.
 * Sentences are quoted as notes instead, and free text from a tool never is. */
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

/** One source gives no more than this, so that the work of a fold follows the room and not the largest output. */
export const MAX_SOURCE_CHARS = 200_000;

/** A shorter line, such as a closing brace, tells the model nothing by itself. */
const MIN_LINE_CHARS = 12;
const FULL_LINE_CHARS = 30;
const CHARS_PER_TOKEN = 3.6;

/** A passage's share of a heading. */
const FRAME_CHARS = 24;

function blocksOf(text: string): string[][] {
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
function recordsOf(text: string): string[][] {
  const items =
    tryParseJson(text) === undefined
      ? [oneLine(text)]
      : listOf(parseJsonAsWritten(text)).map((item) => toJsonText(item));
  return items.map((item) => [abbreviate(item, MAX_RECORD_CHARS)]);
}

function worthOf(kind: SourceKind, line: string): number {
  if (kind === "record") return line.length / (2 * FULL_LINE_CHARS);
  return line.length >= FULL_LINE_CHARS ? 1 : isSubstantial(line) ? 0.3 : 0;
}

export function passagesOf(source: Source, position: number, firstOrder: number): Passage[] {
  const { kind, handle, label, path } = source;
  if (LINE_WEIGHTS[kind] === 0 || source.isDoneWith) return [];
  const split = kind === "record" ? recordsOf : blocksOf;
  return split(head(source.text, MAX_SOURCE_CHARS)).map((lines, index) => {
    const worths: Passage["worths"][number][] = [];
    let chars = FRAME_CHARS;
    for (const line of lines.map((indented) => indented.trim())) {
      const worth = LINE_WEIGHTS[kind] * worthOf(kind, line);
      if (worth > 0) worths.push({ key: hashLine(line), worth });
      chars += line.length + 4;
    }
    const roughTokens = chars / CHARS_PER_TOKEN;
    return { kind, handle, label, path, lines, worths, roughTokens, position, order: firstOrder + index };
  });
}

/** The same for two copies of a line, whatever their indentation. */
export const lineKey = (line: string): number => hashLine(line.trim());

export const isSubstantial = (line: string): boolean => line.trim().length >= MIN_LINE_CHARS;
