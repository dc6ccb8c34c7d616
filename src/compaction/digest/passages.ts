import { listOf, parseJsonAsWritten, toJsonText, tryParseJson } from "../../core/json.js";
import { abbreviate, head, oneLine } from "../../core/text.js";
import { decay } from "./decay.js";
import { sentenceScore } from "./facts.js";
import type { Source, SourceKind } from "./sources.js";

/** A few lines of folded text that the digest may quote. */
export interface Passage {
  readonly kind: SourceKind;
  readonly handle: string;
  readonly label: string;
  readonly path?: string;
  readonly lines: readonly string[];
  /** What one of its lines is worth, before age is counted. */
  readonly weight: number;
  readonly position: number;
  /** Counts the passages of a whole history, so that neighbours can be told and order restored. */
  readonly order: number;
}

/** How often a later reply copies a line of each kind, relative to code that the assistant wrote. Fitted by replay. */
const LINE_WEIGHTS: Readonly<Record<SourceKind, number>> = {
  written: 1,
  argument: 0.7,
  command: 0.5,
  read: 0.6,
  record: 0.6,
  echo: 0.4,
  user: 0.5,
  prose: 0.1,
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

function sentencesOf(text: string): string[][] {
  return text
    .split(/\n|(?<=[.!?])(?<!\b\d\.) (?=[A-Z])|(?<=[。！？])/)
    .flatMap((sentence) => oneLine(sentence).match(/\S.{0,299}(?= |$)|\S.{0,299}/gu) ?? [])
    .map((sentence) => [sentence]);
}

/** JSON is often one long line, so a list is split between its items. */
function recordsOf(text: string): string[][] {
  const items =
    tryParseJson(text) === undefined
      ? [oneLine(text)]
      : listOf(parseJsonAsWritten(text)).map((item) => toJsonText(item));
  return items.map((item) => [abbreviate(item, MAX_RECORD_CHARS)]);
}

function weightOf({ kind }: Source, [sentence = ""]: readonly string[], index: number): number {
  if (kind !== "user" && kind !== "prose") return LINE_WEIGHTS[kind];
  // A message says what it wants early. Far down a long one is pasted material or boilerplate.
  return (LINE_WEIGHTS[kind] * sentenceScore(sentence)) / (1 + index / 8);
}

export function passagesOf(source: Source, position: number, firstOrder: number): Passage[] {
  const { kind, handle, label, path } = source;
  if (LINE_WEIGHTS[kind] === 0 || source.isDoneWith) return [];
  const split = kind === "user" || kind === "prose" ? sentencesOf : kind === "record" ? recordsOf : blocksOf;
  return split(head(source.text, MAX_SOURCE_CHARS)).map((lines, index) => {
    return {
      kind,
      handle,
      label,
      path,
      lines,
      weight: weightOf(source, lines, index),
      position,
      order: firstOrder + index,
    };
  });
}

/** A line without the indentation that two copies of it may differ in. */
export const lineKey = (line: string): string => line.trim();

export const isSubstantial = (key: string): boolean => key.length >= MIN_LINE_CHARS;

export function estimateTokens({ lines }: Passage): number {
  return lines.reduce((chars, line) => chars + lineKey(line).length + 4, FRAME_CHARS) / CHARS_PER_TOKEN;
}

/** What the lines that the model cannot already see are worth, for each token that the passage costs. */
function valuePerToken(passage: Passage, seen: ReadonlySet<string>, now: number): number {
  let worth = 0;
  for (const line of passage.lines) {
    const key = lineKey(line);
    if (seen.has(key)) continue;
    if (passage.kind === "user" || passage.kind === "prose") worth += 1;
    else if (passage.kind === "record") worth += key.length / (2 * FULL_LINE_CHARS);
    else if (isSubstantial(key)) worth += key.length >= FULL_LINE_CHARS ? 1 : 0.3;
  }
  return (
    (passage.weight * worth * decay(passage.kind === "user" ? "user" : "excerpt", now - passage.position)) /
    estimateTokens(passage)
  );
}

/** Below this, room is better spent on more of the newest exchanges. */
const MIN_VALUE_PER_TOKEN = 0.001;

export interface Choice {
  readonly maxTokens: number;
  readonly now: number;
  /** The lines that the model can see. Those of each chosen passage are added. */
  readonly seen: Set<string>;
  /** What choosing `passage` adds. It is asked only about passages that are about to be chosen. */
  costOf(passage: Passage): number;
  onChosen?(passage: Passage): void;
}

/** Takes the passage with the most unseen value per token, again and again, until the tokens are spent. */
export function choosePassages(
  passages: readonly Passage[],
  { maxTokens, now, seen, costOf, onChosen }: Choice,
): Passage[] {
  const queue = passages
    .map((passage) => ({ passage, value: valuePerToken(passage, seen, now) }))
    .sort((a, b) => a.value - b.value);
  const chosen: Passage[] = [];
  let left = maxTokens;
  for (let next = queue.pop(); next && next.value >= MIN_VALUE_PER_TOKEN; next = queue.pop()) {
    const { passage } = next;
    if (estimateTokens(passage) > 1.3 * left) continue;
    // Values only fall as more is chosen, so one that has not fallen is still the best.
    const value = valuePerToken(passage, seen, now);
    if (value < next.value) {
      if (value >= MIN_VALUE_PER_TOKEN)
        queue.splice(queue.findLastIndex((other) => other.value <= value) + 1, 0, { passage, value });
      continue;
    }
    const cost = costOf(passage);
    if (cost > left) continue;
    left -= cost;
    chosen.push(passage);
    onChosen?.(passage);
    for (const line of passage.lines) seen.add(lineKey(line));
  }
  return chosen;
}
