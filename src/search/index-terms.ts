// Turns a text into the terms that it is indexed by. Terms are chosen here and passed on as numbers. So every back end
// finds the same things in every language, and no text can act as an operator in a query.
import { fnv1a } from "../core/hash-line.js";
import { addCompound, COMPOUND, rememberWords } from "./terms.js";

/** Raise it whenever a message would be indexed differently. Stored indexes are then rebuilt. */
export const INDEX_VERSION = 2;

/**
 * A 32-bit hash, never 0. An odd term is a whole word. An even term is a fragment of a word, which matches the word's
 * other forms without a stemmer for each language.
 */
export type Term = number;

export const isFragment = (term: Term): boolean => (term & 1) === 0;

const wordTerm = (word: string): Term => (fnv1a(word) << 1) | 1;
const fragmentTerm = (fragment: string): Term => fnv1a(fragment) << 1 || 2;

/** In Latin script, a word's start matches its inflections, and its end matches the last part of a compound. */
const LATIN = /^[a-z]+$/;
const START_LETTERS = 5;
const END_LETTERS = 6;

/** Other scripts inflect at both ends, so every run of this many letters is a fragment. */
const GRAM_LETTERS = 4;
const OTHER_SCRIPT = /^(?:(?![\p{sc=Latin}\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}])[\p{L}\p{M}]){3,40}$/u;

/** Spellings that writers use interchangeably, and marks that they may leave out. */
const VARIANTS: readonly (readonly [RegExp, string])[] = [
  [/[ßẞ]/g, "ss"],
  [/ı/g, "i"],
  [/[łŁ]/g, "l"],
  [/[øØ]/g, "o"],
  [/[đĐ]/g, "d"],
  [/[æÆ]/g, "ae"],
  [/[œŒ]/g, "oe"],
  [/ς/g, "σ"],
  [/[\u0591-\u05bd\u064b-\u065f\u0670\u0640]/g, ""],
  [/[أإآٱ]/g, "ا"],
  [/[ىی]/g, "ي"],
  [/ة/g, "ه"],
  [/(?<!\p{L})(?:[وبفك]?ال|لل)(?=\p{L}{2})/gu, ""],
];

/** "Häuser" is too short to share a fragment with "Haus". */
const UMLAUT_PLURAL = /^(\p{L}{0,3}[äöü]\p{L}{1,3}?)(?:ern|er|en|e)$/iu;

const ASCII = /^[ -~]*$/;

function readCompound(compound: string): Term[] {
  const plain = ASCII.test(compound)
    ? compound
    : VARIANTS.reduce((text, [from, to]) => text.replace(from, to), compound);
  const words: string[] = [];
  addCompound(words, plain);
  const singular = UMLAUT_PLURAL.exec(plain.normalize())?.[1];
  if (singular) addCompound(words, singular);
  const terms = words.map(wordTerm);
  for (const word of words)
    if (LATIN.test(word)) {
      if (word.length >= START_LETTERS) terms.push(fragmentTerm(`<${word.slice(0, START_LETTERS)}`));
      if (word.length >= END_LETTERS) terms.push(fragmentTerm(`${word.slice(-END_LETTERS)}>`));
    } else if (OTHER_SCRIPT.test(word))
      for (let at = 0, marked = `<${word}>`; at + GRAM_LETTERS <= marked.length; at++)
        terms.push(fragmentTerm(marked.slice(at, at + GRAM_LETTERS)));
  return terms;
}

const termsOfCompound = rememberWords(readCompound);

/**
 * Vietnamese writes each syllable separately, and its accents distinguish words. So syllables are also indexed with
 * their accents, and in pairs.
 */
const VIETNAMESE = /[ơưƠƯ\u1ea0-\u1ef9]/;
const isVietnamese = (text: string): boolean => VIETNAMESE.test(text.slice(0, 1000).normalize());

/** Calls `visit` with the terms of each word of `text`, and with where the word starts and ends. */
export function visitWords(text: string, visit: (terms: readonly Term[], start: number, end: number) => void): void {
  const hasSyllables = isVietnamese(text);
  let previous = "";
  for (const { 0: compound, index } of text.matchAll(COMPOUND)) {
    let terms = termsOfCompound(compound);
    if (hasSyllables) {
      const syllable = compound.normalize().toLowerCase();
      terms = [...terms, wordTerm(`=${syllable}`), fragmentTerm(`${previous} ${syllable}`)];
      previous = syllable;
    }
    visit(terms, index, index + compound.length);
  }
}

/** The distinct terms of a text, in the order in which they first come. */
export function indexTerms(text: string): Set<Term> {
  const found = new Set<Term>();
  const add = (terms: readonly Term[]): void => {
    for (const term of terms) found.add(term);
  };
  if (isVietnamese(text)) visitWords(text, add);
  // Most words of a long text are repeats, and their positions do not matter here.
  else for (const compound of new Set(text.match(COMPOUND))) add(termsOfCompound(compound));
  return found;
}
