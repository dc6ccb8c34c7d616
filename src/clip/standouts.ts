import { head, tail } from "../core/text.js";

/** With fewer entries than this, there is no telling what is usual. */
const MIN_ENTRIES = 20;

/** What is usual is learnt from about this many entries, spread over the whole. */
const SAMPLE_SIZE = 200;

/** Only this much of each end of an entry is compared. */
const ENTRY_CHARS = 400;

/** A word is part of the pattern if this share of the entries has it. */
const USUAL_SHARE = 0.1;

/** An entry stands out if its shape is shared by no more than this share of the entries, or by at most two. */
const RARE_SHARE = 0.01;

/**
 * If more than this share of the entries would stand out, as in prose or code, there is no pattern to stand out from.
 */
const MAX_SHARE = 0.1;

/** A word with no digit in it, a number, a minus sign, or a symbol such as ✗. Some scripts put no space around a word. */
const WORD =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]{1,30}|(?<![a-zA-Z\d_-])(?:[\p{L}_]{1,40}(?![\p{L}\p{N}_])|-(?=\d)|\d{1,20}(?!\w)|\p{So})/gu;

/**
 * Most numbers differ from entry to entry. A number that this share of the entries has is a status code, such as 200.
 */
const CODE_SHARE = 0.8;

const isNumber = (word: string): boolean => word.charCodeAt(0) >= 48 && word.charCodeAt(0) <= 57;

const wordsIn = (entry: string): string[] =>
  (entry.length > 2 * ENTRY_CHARS ? `${head(entry, ENTRY_CHARS)} ${tail(entry, ENTRY_CHARS)}` : entry).match(WORD) ??
  [];

const mostDigits = (words: readonly string[]): number =>
  words.reduce((most, word) => (isNumber(word) ? Math.max(most, word.length) : most), 0);

function countEach(values: Iterable<string>): Map<string, number> {
  const counts = new Map<string, number>();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  return counts;
}

/** A quick test that rules out most prose and code, in which no word appears in a third of the lines. */
function isVaried(entries: readonly string[]): boolean {
  const step = entries.length / MIN_ENTRIES;
  const probes = Array.from({ length: MIN_ENTRIES }, (_, at) => new Set(wordsIn(entries[Math.floor(at * step)] ?? "")));
  const counts = countEach(probes.flatMap((words) => [...words].filter((word) => !isNumber(word))));
  return counts.size > MIN_ENTRIES && Math.max(...counts.values()) < MIN_ENTRIES / 3;
}

/** The indexes of the entries with a rare shape. `undefined` if there are too many of them to stand out. */
function rareAmong(shapes: readonly string[]): number[] | undefined {
  const counts = countEach(shapes);
  const most = Math.max(2, RARE_SHARE * shapes.length);
  const rare = [...shapes.keys()].filter((at) => (counts.get(shapes[at] ?? "") ?? 0) <= most);
  return rare.length > MAX_SHARE * shapes.length ? undefined : rare;
}

/**
 * The indexes of the few lines or items that break the pattern of the rest, such as the one row that is not "ok". It
 * needs no list of alarming words, so it suits any tool and any language.
 */
export function findStandouts(entries: readonly string[]): number[] {
  if (entries.length < MIN_ENTRIES || isVaried(entries)) return [];
  const step = Math.ceil(entries.length / SAMPLE_SIZE);
  // The offset varies, so that the sample covers a pattern that repeats every few entries.
  const sample = entries.filter((_, at) => at % step === Math.floor(at / step) % step).map(wordsIn);
  const counts = countEach(sample.flatMap((words) => [...new Set(words)]));
  const isUsual = (word: string): boolean =>
    (counts.get(word) ?? 0) >= (isNumber(word) ? CODE_SHARE : USUAL_SHARE) * sample.length;
  const usualDigits = sample.map(mostDigits).sort((a, b) => a - b)[Math.floor(CODE_SHARE * sample.length)] ?? 0;
  const shapeOf = (words: readonly string[]): string => {
    const hasOddWord = words.some((word) => !isNumber(word) && !isUsual(word));
    // A code may also turn up by chance, as an id.
    return `${[...new Set(words.filter(isUsual))].sort().join(" ")} ${hasOddWord} ${mostDigits(words) > usualDigits + 1}`;
  };
  if (!rareAmong(sample.map(shapeOf))) return [];
  const rare = rareAmong(entries.map((entry) => shapeOf(wordsIn(entry)))) ?? [];
  return rare.filter((at) => entries[at]?.trim());
}
