/** What makes a sentence worth quoting, and how much: the things that nobody could guess or would want to repeat. */
const FACTS: readonly (readonly [RegExp, number])[] = [
  // Codes, ids, addresses and long numbers.
  [/\b(?=[\w-]{0,40}\d)(?=[\w-]{0,40}[A-Za-z])[\w-]{5,40}\b|\w@\w|\d{5}|\d{3}[ -]\d{3}/g, 3],
  // Who the user is, and what they want or cannot have.
  [
    /\b(my name|i am called|call me|i live|i work|allerg\w+|prefer\w*|favou?rite|remember|never|always|must|don't|do not|instead)\b/gi,
    1.5,
  ],
  [/\b(my|our) (?!own\b)[a-z]{3}/gi, 0.5],
  // Numbers, dates and times.
  [
    /\d+|\b(yesterday|tomorrow|tonight|(mon|tues|wednes|thurs|fri|satur|sun)day|(last|next) (week|month|year)|ago)\b/gi,
    1,
  ],
  // Proper names: a capital in mid-sentence, but not the name by which one speaker addresses the other.
  [/(?<=[a-z] ["“]?)[A-Z][A-Za-z]{2}/g, 1],
];

/** Beyond this many of one kind, a sentence is a list and no more memorable. */
const MAX_OF_A_KIND = 3;

export function factScore(sentence: string): number {
  return FACTS.reduce(
    (score, [pattern, weight]) => score + weight * Math.min(MAX_OF_A_KIND, sentence.match(pattern)?.length ?? 0),
    0,
  );
}
