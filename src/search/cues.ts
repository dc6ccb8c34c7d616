import { CUE_WORDS, type CueWords, ENGLISH_PATTERNS } from "./cue-words.js";

export type Cue = keyof CueWords | keyof typeof ENGLISH_PATTERNS;

/**
 * These scripts put no spaces between words, or attach endings to them, so their cues match without word boundaries.
 */
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}]/u;
const NOT_ASCII = /[^ -~]/;

function patternFor(words: readonly string[], isAscii: boolean): RegExp {
  const escaped = (word: string): string => word.replaceAll(".", "\\.");
  const letter = isAscii ? "[a-z\\d_]" : "[\\p{L}\\p{M}\\d_]";
  const spaced = words.filter((word) => !UNSPACED.test(word));
  const whole = spaced.filter((word) => !word.endsWith("*")).map(escaped);
  const stems = spaced.filter((word) => word.endsWith("*")).map((word) => escaped(word.slice(0, -1)));
  const bounded = `${isAscii ? "\\b" : `(?<!${letter})`}(?:${[`(?:${whole.join("|")})(?!${letter})`, ...stems].join("|")})`;
  return new RegExp(
    [bounded, ...words.filter((word) => UNSPACED.test(word)).map(escaped)].join("|"),
    isAscii ? "" : "u",
  );
}

const patterns = new Map<string, RegExp>();

/** Most sentences are plain ASCII, for which a much smaller pattern will do. Each is compiled on first use. */
function wordsPattern(cue: keyof CueWords, isAscii: boolean): RegExp {
  const key = isAscii ? cue : `${cue}*`;
  let pattern = patterns.get(key);
  if (!pattern) {
    const words = Object.values(CUE_WORDS).flatMap((language) => language[cue].split("|"));
    pattern = patternFor(
      words.filter((word) => !(isAscii && NOT_ASCII.test(word))),
      isAscii,
    );
    patterns.set(key, pattern);
  }
  return pattern;
}

/** Arabic's vowel marks are optional. */
const VOWEL_MARKS = /[\u064b-\u0652]/g;

const isEnglishOnly = (cue: Cue): cue is Exclude<Cue, keyof CueWords> =>
  cue !== "preference" && cue in ENGLISH_PATTERNS;

export type HasCue = (cue: Cue) => boolean;

/** Returns a test for whether `sentence` has a cue of some kind. */
export function cuesIn(sentence: string): HasCue {
  const text = sentence.toLowerCase().replaceAll("’", "'").replace(VOWEL_MARKS, "");
  const isAscii = !NOT_ASCII.test(text);
  return (cue) => {
    if (isEnglishOnly(cue)) return ENGLISH_PATTERNS[cue].test(text);
    return (cue === "preference" && ENGLISH_PATTERNS.preference.test(text)) || wordsPattern(cue, isAscii).test(text);
  };
}
