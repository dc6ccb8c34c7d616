export type CountText = (text: string) => number;

// o200k splits a text where the kind of character changes, and no token spans a split. So the counts of the words
// between such splits add up to the count of the whole. Combining marks and surrogate halves are `UNCERTAIN`, and never
// split a word here.
const [LETTER, DIGIT, SPACE, NEWLINE, APOSTROPHE, SIGN, UNCERTAIN] = [1, 2, 4, 8, 16, 32, 64];
const PATTERNS: readonly (readonly [RegExp, number])[] = [
  [/\p{L}/u, LETTER],
  [/\p{N}/u, DIGIT],
  [/[\r\n]/, NEWLINE],
  [/\p{White_Space}/u, SPACE],
  [/'/, APOSTROPHE],
  [/[\p{P}\p{S}]/u, SIGN],
];
const AFTER_LETTERS = DIGIT | SPACE | NEWLINE | SIGN;
const AFTER_DIGITS = LETTER | SPACE | NEWLINE | APOSTROPHE | SIGN;

const kinds = new Uint8Array(2 ** 16);

function learnKind(code: number): number {
  const kind = PATTERNS.find(([pattern]) => pattern.test(String.fromCharCode(code)))?.[1] ?? UNCERTAIN;
  kinds[code] = kind;
  return kind;
}

const classifyCharacter = (code: number): number => kinds[code] || learnKind(code);

/** Whether the space at `at` starts a word. In a run of spaces, the last belongs to what follows it. */
const opensWord = (text: string, at: number): boolean =>
  at + 1 < text.length && (classifyCharacter(text.charCodeAt(at + 1)) & (SPACE | NEWLINE)) === 0;

/** A row holds a word's length, its count and its characters, and fills one CPU cache line. The table takes 4 MB. */
const ROW_BITS = 16;
const ROW_LENGTH = 32;
const MAX_WORD_CHARS = ROW_LENGTH - 2;

/**
 * Wraps the o200k counter `count`, so that a recently seen word is not encoded again. The counts are the same. The
 * planner counts most text several times: in its message, as an excerpt, and in each digest. The table holds only
 * numbers, so it creates no garbage and keeps no caller's string alive.
 */
export function cachingWords(count: CountText): CountText {
  const table = new Uint16Array(ROW_LENGTH << ROW_BITS);

  function countWord(text: string, from: number, to: number, hash: number): number {
    const length = to - from;
    if (length > MAX_WORD_CHARS) return count(text.slice(from, to));
    const row = (hash >>> (32 - ROW_BITS)) * ROW_LENGTH;
    let same = 0;
    if (table[row] === length) while (same < length && table[row + 2 + same] === text.charCodeAt(from + same)) same++;
    if (same < length) {
      table[row + 1] = count(text.slice(from, to));
      table[row] = length;
      for (let at = 0; at < length; at++) table[row + 2 + at] = text.charCodeAt(from + at);
    }
    return table[row + 1] ?? 0;
  }

  return (text) => {
    let tokens = 0;
    let from = 0;
    let hash = 0;
    let enders = 0;
    for (let at = 0; at < text.length; at++) {
      const code = text.charCodeAt(at);
      const kind = classifyCharacter(code);
      if (kind & enders || (kind === SPACE && at > from && opensWord(text, at))) {
        tokens += countWord(text, from, at, hash);
        from = at;
        hash = 0;
      }
      // Fibonacci hashing, whose high bits are the well-mixed ones.
      hash = Math.imul(hash + code, 0x9e3779b1);
      enders = kind === LETTER ? AFTER_LETTERS : kind === DIGIT ? AFTER_DIGITS : 0;
    }
    return text === "" ? 0 : tokens + countWord(text, from, text.length, hash);
  };
}
