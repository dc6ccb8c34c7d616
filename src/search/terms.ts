import { stemmer } from "stemmer";
import { detach } from "../core/text.js";
import { CACHE_SHARE } from "../platform/cache-share.js";

/** English words that are too common to distinguish one text from another. */
const STOP_WORDS = new Set(
  `a about after again all also am an and any are as at be because been before being both but by can could d did do does
  doing don during each for from had has have having he her here hers herself him himself his how i if in into is it its
  itself just ll m me more most my myself of on once or other our ours re s same she should so some such t than that the
  their theirs them themselves then there these they this those through to too until us ve very was we were what when
  where which while who whom why will with would you your yours yourself`.split(/\s+/),
);

/** A longer run is encoded data, which nobody searches for. */
const MAX_WORD_CHARS = 100;

/**
 * A word, or several joined as in a path, an id or an address. The lengths are bounded so that V8's stack cannot
 * overflow.
 */
export const COMPOUND = /[\p{L}\p{N}\p{M}]{1,20000}(?:[-_./@:\\]{1,3}[\p{L}\p{N}\p{M}]{1,20000}){0,30}/gu;
const PLAIN_WORD = /^[A-Za-z][a-z]*$/;
const JOINT = /[-_./@:\\]+/;
const HUMP = /(?<=\p{Ll})(?=\p{Lu})/u;

/** These scripts put no spaces between words, so they are indexed by each character and each pair. */
const UNSPACED = /([\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}ー]{1,20000})/u;

/** Lower case, with no accents on Latin letters. */
const normalizeWord = (word: string): string =>
  word
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "")
    .toLowerCase();

function addWord(terms: string[], word: string): void {
  if (word !== "" && word.length <= MAX_WORD_CHARS && !STOP_WORDS.has(word)) terms.push(stemmer(word));
}

function addPiece(terms: string[], piece: string): void {
  for (const [at, run] of piece.split(UNSPACED).entries()) {
    if (at % 2 === 1) {
      const chars = [...run];
      for (const [index, char] of chars.entries()) terms.push(char, ...(index > 0 ? [chars[index - 1] + char] : []));
    } else if (run.length <= MAX_WORD_CHARS) {
      const humps = run.split(HUMP);
      for (const word of humps.length > 1 ? [run, ...humps] : humps) addWord(terms, normalizeWord(word));
    }
  }
}

/**
 * Adds the terms of one match of `COMPOUND`. For a path or an id, those are the whole of it, its last segment, and each
 * word.
 */
export function addCompound(terms: string[], compound: string): void {
  if (PLAIN_WORD.test(compound)) {
    addWord(terms, compound.toLowerCase());
    return;
  }
  const pieces = compound.split(JOINT);
  if (pieces.length > 1) {
    const last = compound.split(/[/\\]/).at(-1) ?? "";
    for (const whole of new Set([compound, last]))
      if (JOINT.test(whole) && whole.length <= 3 * MAX_WORD_CHARS) terms.push(normalizeWord(whole));
  }
  for (const piece of pieces) addPiece(terms, piece);
}

const MAX_REMEMBERED_WORDS = 100_000 * CACHE_SHARE;

/** Caches what `read` returns for each word. Most words have been seen before, and reading them is most of the work. */
export function rememberWords<T>(read: (compound: string) => T): (compound: string) => T {
  const remembered = new Map<string, T>();
  return (compound) => {
    const known = remembered.get(compound);
    if (known) return known;
    const copy = detach(compound);
    const reading = read(copy);
    if (remembered.size >= MAX_REMEMBERED_WORDS) remembered.clear();
    if (copy.length <= MAX_WORD_CHARS) remembered.set(copy, reading);
    return reading;
  };
}

const termsOfCompound = rememberWords((compound) => {
  const terms: string[] = [];
  addCompound(terms, compound);
  return terms;
});

export function extractTerms(text: string): string[] {
  const terms: string[] = [];
  for (const compound of text.match(COMPOUND) ?? []) for (const term of termsOfCompound(compound)) terms.push(term);
  return terms;
}
