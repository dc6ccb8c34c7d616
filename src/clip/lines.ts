import { sum } from "../core/sum.js";
import { head, tail } from "../core/text.js";
import { marker, type Shortener } from "./plain.js";
import { findSizeCap, type Piece } from "./size-cap.js";
import { findStandouts } from "./standouts.js";

/** Only this much of a line is tested against patterns. A longer line keeps more only if there is space left over. */
const MAX_LINE_CHARS = 400;
const GAP_CHARS = 25;
const MIN_LINES = 6;
const END_LINES = 3;
const MAX_RECORD_LINES = 30;

const FRAME = /^\s+(at \S|File ".+", line \d|from \S+:\d|\S+\.(go|rs):\d|\d+: +\S+::)|^#\d+ +0x/;
const CAUSE = /^\s*(Caused by|During handling|The above exception|goroutine \d)|^[\w.$]*(Error|Exception)\b/;
const LOG_LINE =
  /^\W{0,2}(\d{4}-\d\d-\d\d|\d\d:\d\d:\d\d|\w{3} +\d+ \d\d:)|\b(TRACE|DEBUG|INFO|PASS(ED)?)\b|^\s*(ok\b|✓|=== RUN|\[\d+\/\d+\])/;
const SURE_ERROR =
  /\b(ERROR|FATAL|FAIL(ED|URE)?|CRITICAL|SEVERE)\b|npm ERR!|\b(error|fatal|panic)(:| TS\d|\[\w+\]:)|\[error\]|\w(Error|Exception):|^Error\b|^E {3}|^Traceback|[✗✖×] |"level": ?"(error|fatal)/;
const LIKELY_ERROR = /\b(errors?|fail(s|ed|ure)?|fatal|exception|denied|refused|timed out|not found)\b/i;
const WARNING = /\b(warn(ing)?|deprecated)\b/i;
const SURE_WARNING = /\bWARN(ING)?\b|\b[Ww]arn(ing)?:/;

const matches = (pattern: RegExp) => (line: string) => pattern.test(head(line, MAX_LINE_CHARS));
const shareMatching = (lines: readonly string[], pattern: RegExp): number =>
  lines.filter(matches(pattern)).length / lines.length;

export const isErrorLine = matches(SURE_ERROR);
export const isWarningLine = matches(SURE_WARNING);
export const mayBeErrorLine = matches(LIKELY_ERROR);

/**
 * The threshold is low because Python and Go print two lines for each frame, and only one of them looks like a frame.
 */
export const isStackTrace = (lines: readonly string[]): boolean =>
  lines.length >= MIN_LINES && shareMatching(lines, FRAME) >= 0.3;

export function isLog(lines: readonly string[]): boolean {
  if (lines.length < MIN_LINES) return false;
  return lines.some(isErrorLine) || lines.some(isWarningLine) || shareMatching(lines, LOG_LINE) >= 0.3;
}

/**
 * One pass of choosing lines: their indexes in order of preference, and the share of the total length at which to stop.
 */
type Pass = readonly [order: Iterable<number>, share: number];

function* backward(lines: readonly string[]): Generator<number> {
  for (let at = lines.length - 1; at >= 0; at--) yield at;
}

/**
 * The matching lines, from both ends inwards. A line that differs from an earlier match only in its numbers is a
 * repeat.
 */
function findMatchingLines(
  lines: readonly string[],
  isMatch: (line: string) => boolean,
): { distinct: number[]; repeats: number[] } {
  const found = [...lines.keys()].filter((at) => isMatch(lines[at] ?? ""));
  const wordings = new Set<string>();
  const groups: { distinct: number[]; repeats: number[] } = { distinct: [], repeats: [] };
  for (const step of found.keys()) {
    const at = found[step % 2 ? found.length - (step + 1) / 2 : step / 2] ?? 0;
    const wording = head(lines[at] ?? "", MAX_LINE_CHARS).replace(/\d+/g, "");
    groups[wordings.has(wording) ? "repeats" : "distinct"].push(at);
    wordings.add(wording);
  }
  return groups;
}

const shortenLine = (line: string, chars: number): string =>
  line.length <= chars ? line : `${head(line, chars * 0.7)}…${tail(line, chars * 0.3)}`;

function keepLines(
  lines: readonly string[],
  passes: readonly Pass[],
  chars: number,
  handle: string | undefined,
): string {
  const least = Math.min(MAX_LINE_CHARS, Math.max(80, chars / 4));
  const kept = new Map<number, Piece>();
  let used = GAP_CHARS * 2;
  for (const [order, share] of passes) {
    for (const at of order) {
      if (kept.has(at) || at >= lines.length) continue;
      const size = lines[at]?.length ?? 0;
      const isAlone = kept.size > 0 && !kept.has(at - 1) && !kept.has(at + 1);
      const cost = Math.min(size, least) + 1 + (isAlone ? GAP_CHARS : 0);
      if (used + cost > chars * share) break;
      kept.set(at, { size, floor: Math.min(size, least) });
      used += cost;
    }
  }
  // Long lines share whatever is left.
  const pieces = [...kept.values()];
  const lineChars = Math.max(least, findSizeCap(pieces, chars - used + sum(pieces, ({ floor }) => floor)));
  const shortened: string[] = [];
  let next = 0;
  let source = handle;
  for (const at of [...kept.keys(), lines.length].sort((a, b) => a - b)) {
    if (at > next) {
      shortened.push(marker(at - next, "line", source));
      source = undefined;
    }
    if (at < lines.length) shortened.push(shortenLine(lines[at] ?? "", lineChars));
    next = at + 1;
  }
  if (source) shortened.push(`[… long lines clipped from ${source}]`);
  return shortened.join("\n");
}

/** Keeps a log's end, its errors and warnings with the lines that explain them, whatever else stands out, and its start. */
export function logShortener(lines: readonly string[], handle: string | undefined): Shortener {
  const errors = findMatchingLines(lines, isErrorLine);
  const warnings = findMatchingLines(lines, matches(WARNING));
  const suspects = findMatchingLines(lines, mayBeErrorLine);
  const standouts = findStandouts(lines);
  const explanations = errors.distinct.flatMap((at) => [at + 1, at + 2, at + 3]);
  const last = lines.findLastIndex((line) => line.trim() !== "");
  return (chars) => {
    const passes: Pass[] = [
      [[last], 1],
      [errors.distinct, 0.6],
      [warnings.distinct, 0.7],
      [standouts, 0.7],
      [backward(lines), 0.25],
      [lines.keys(), 0.35],
      [errors.repeats, 0.65],
      [explanations, 0.7],
      [suspects.distinct, 0.75],
      [warnings.repeats, 0.8],
      [[0], 0.9],
      [backward(lines), 1],
    ];
    return keepLines(lines, passes, chars, handle);
  };
}

/** Keeps both ends of a trace, because languages differ on which end has the error, and the causes between them. */
export function stackShortener(lines: readonly string[], handle: string | undefined): Shortener {
  const causes = findMatchingLines(lines, matches(CAUSE)).distinct.flatMap((at) => [at, at + 1]);
  const ends = [0, lines.findLastIndex((line) => line.trim() !== "")];
  return (chars) => {
    const passes: Pass[] = [
      [ends, 1],
      [causes, 0.4],
      [lines.keys(), 0.6],
      [backward(lines), 1],
    ];
    return keepLines(lines, passes, chars, handle);
  };
}

/** For an indented field, as in YAML, the line that starts its record. */
function recordStart(lines: readonly string[], at: number): number[] {
  const indentOf = (line = ""): number => line.search(/\S|$/);
  const from = Math.max(0, at - MAX_RECORD_LINES);
  const start = lines.slice(from, at).findLastIndex((line) => indentOf(line) < indentOf(lines[at]));
  return start < 0 ? [] : [from + start];
}

/**
 * Keeps the lines that break the pattern of a listing or a table, and then both ends. Returns `undefined` if no line
 * does.
 */
export function listingShortener(lines: readonly string[], handle: string | undefined): Shortener | undefined {
  const standouts = findStandouts(lines);
  // A table's header and total stand out, but they are at the ends, which are kept anyway.
  if (standouts.every((at) => at < END_LINES || at >= lines.length - END_LINES)) return undefined;
  const ends = [0, lines.findLastIndex((line) => line.trim() !== "")];
  return (chars) => {
    const passes: Pass[] = [
      [ends, 1],
      [standouts.flatMap((at) => [at, ...recordStart(lines, at)]), 0.6],
      [lines.keys(), 0.8],
      [backward(lines), 1],
    ];
    return keepLines(lines, passes, chars, handle);
  };
}
