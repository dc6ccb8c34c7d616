import { head } from "../core/text.js";

/** With fewer entries than this, there is no telling what is usual. */
const MIN_ENTRIES = 20;

/** What is usual is learnt from about this many entries, spread over the whole. */
const SAMPLE_SIZE = 200;

/** Only this much of an entry is compared. */
const ENTRY_CHARS = 400;

/** A word is part of the pattern if this share of the entries has it. */
const USUAL_SHARE = 0.1;

/** An entry stands out if no more than this share have its shape, or at most two. */
const RARE_SHARE = 0.01;

/** Where more than this share would stand out, as in prose or code, there is no pattern to stand out from. */
const MAX_SHARE = 0.1;

/** A word, but not an id. And what is not a number's own digits: a minus sign, or a symbol such as ✗. */
const WORD = /(?<![\p{L}\p{N}_-])(?:\p{L}{1,30}(?![\p{L}\p{N}_])|-(?=\d)|\p{So})/gu;

const wordsIn = (entry: string): string[] => head(entry, ENTRY_CHARS).match(WORD) ?? [];

function countEach(values: Iterable<string>): Map<string, number> {
  const counts = new Map<string, number>();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  return counts;
}

/** A quick look, which rules out most prose and code: no word comes back in a third of their lines. */
function isVaried(entries: readonly string[]): boolean {
  const step = entries.length / MIN_ENTRIES;
  const probes = Array.from({ length: MIN_ENTRIES }, (_, at) => new Set(wordsIn(entries[Math.floor(at * step)] ?? "")));
  const counts = countEach(probes.flatMap((words) => [...words]));
  return counts.size > MIN_ENTRIES && Math.max(...counts.values()) < MIN_ENTRIES / 3;
}

/** The indexes of the shapes that few others share. `undefined` if there are too many for them to stand out. */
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
  // The offset varies, so that a pattern which repeats every few entries is seen whole.
  const sample = entries.filter((_, at) => at % step === Math.floor(at / step) % step).map(wordsIn);
  const counts = countEach(sample.flatMap((words) => [...new Set(words)]));
  const isUsual = (word: string): boolean => (counts.get(word) ?? 0) >= USUAL_SHARE * sample.length;
  const shapeOf = (words: readonly string[]): string => `${words.filter(isUsual).join(" ")} ${words.every(isUsual)}`;
  if (!rareAmong(sample.map(shapeOf))) return [];
  const rare = rareAmong(entries.map((entry) => shapeOf(wordsIn(entry)))) ?? [];
  return rare.filter((at) => entries[at]?.trim());
}
