/** What makes a sentence worth quoting, and how much: the things that nobody could guess or would want to repeat. */
const FACTS: readonly (readonly [RegExp, number])[] = [
  // Codes, ids, addresses and long numbers.
  [/\b(?=[\w-]{0,40}\d)(?=[\w-]{0,40}[A-Za-z])[\w-]{5,40}\b|\w@\w|\d{5}|\d{3}[ -]\d{3}/g, 3],
  // Who the user is, and what they cannot have.
  [/\b(my name|i am called|call me|i live|i work|allerg\w+|remember that)\b/gi, 3],
  // What they want.
  [
    /\b(prefer\w*|my favou?rite|i need|i want|never(?! give)|must(?! ?(have|'ve|be\b))|i don't|please don't|do not|instead|only)\b/gi,
    1,
  ],
  [/\b(my|our) (?!own\b)[a-z]{3}/gi, 0.5],
  // Numbers, dates and times.
  [
    /(?<!\d)\d+(?!\d|%)|\b(yesterday|tomorrow|tonight|(mon|tues|wednes|thurs|fri|satur|sun)day|(last|next) (week|month|year)|ago)\b/gi,
    1,
  ],
  // Proper names: a capital in mid-sentence.
  [/(?<=[a-z] ["“]?|- )[A-Z][A-Za-z]{2}/g, 1],
];

/** "Thanks Mel!" has a name in it, but says nothing. */
const PLEASANTRY = /^(\w{1,10}, )?(hey|hi|hello|thanks|thank you|wow|yeah|oh|cool|great|sure|bye)\b( \w{1,20})?[,!.]?/i;

/** Beyond this many of one kind, a sentence is a list and no more memorable. */
const MAX_OF_A_KIND = 3;

/** What a sentence is worth: a little for its length, because long sentences say more, and most for its facts. */
export function sentenceScore(sentence: string): number {
  const said = sentence.replace(PLEASANTRY, "");
  const substance = Math.min(2, Math.max(0, said.length - 8) / 60);
  return FACTS.reduce(
    (score, [pattern, weight]) => score + weight * Math.min(MAX_OF_A_KIND, said.match(pattern)?.length ?? 0),
    substance,
  );
}
