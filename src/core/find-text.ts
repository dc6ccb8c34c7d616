/** A range of UTF-16 units. `end` is exclusive. */
export interface TextRange {
  readonly start: number;
  readonly end: number;
}

interface Encoding {
  /** A global pattern that matches one escaped character. */
  readonly escapes: RegExp;
  decode(spelling: string): string;
  appliesTo(source: string): boolean;
}

const ENCODINGS: readonly Encoding[] = [
  {
    escapes: /\\(?:u[\da-fA-F]{4}|["\\/bfnrt])/g,
    decode: (spelling) => String(JSON.parse(`"${spelling}"`)),
    appliesTo: (source) => source.includes("\\"),
  },
  {
    escapes: /%[0-7][\da-f]|%[c-f][\da-f](?:%[89ab][\da-f]){1,3}/gi,
    decode: (spelling) => Buffer.from(spelling.replaceAll("%", ""), "hex").toString(),
    appliesTo: (source) => source.includes("%"),
  },
  // A plus means a space only in a URL's query.
  { escapes: /\+/g, decode: () => " ", appliesTo: (source) => /[?&][\w.-]{1,100}=/.test(source) },
];

/** Enough for a URL in JSON in JSON. Each level multiplies the work on text that has escapes. */
const MAX_ENCODINGS = 3;

function findLiteral(source: string, text: string): TextRange[] {
  const ranges: TextRange[] = [];
  for (let start = source.indexOf(text); start >= 0; start = source.indexOf(text, start + text.length))
    ranges.push({ start, end: start + text.length });
  return ranges;
}

/** For each position in the decoded text, and for its end, the position in `source`. */
function mapPositions(source: string, { escapes, decode }: Encoding, decodedLength: number): Uint32Array {
  const positions = new Uint32Array(decodedLength + 1);
  let [from, to] = [0, 0];
  for (const { 0: spelling, index } of source.matchAll(escapes)) {
    while (from < index) positions[to++] = from++;
    for (let units = decode(spelling).length; units > 0; units--) positions[to++] = index;
    from += spelling.length;
  }
  while (to <= decodedLength) positions[to++] = from++;
  return positions;
}

function findEncoded(source: string, texts: readonly string[], levels: number): TextRange[] {
  const literal = texts.flatMap((text) => findLiteral(source, text));
  if (levels === 0) return literal;
  const encoded = ENCODINGS.flatMap((encoding) => {
    const decoded = encoding.appliesTo(source) ? source.replace(encoding.escapes, encoding.decode) : source;
    const ranges = decoded === source ? [] : findEncoded(decoded, texts, levels - 1);
    if (ranges.length === 0) return [];
    const positions = mapPositions(source, encoding, decoded.length);
    return ranges.map(({ start, end }) => ({ start: positions[start] ?? 0, end: positions[end] ?? 0 }));
  });
  return [...literal, ...encoded];
}

/**
 * Finds each of `texts` in `source`: as it is, in NFC or NFD, JSON-escaped or percent-encoded. Encoders differ in which
 * characters they escape, so this decodes `source` instead of encoding the texts. The ranges may overlap.
 */
export function findText(source: string, texts: readonly string[]): TextRange[] {
  const spellings = new Set(texts.flatMap((text) => [text, text.normalize("NFC"), text.normalize("NFD")]));
  spellings.delete("");
  return findEncoded(source, [...spellings], MAX_ENCODINGS);
}

/** Sorts `ranges`, and joins those that overlap. */
export function mergeRanges(ranges: readonly TextRange[]): TextRange[] {
  const merged: { start: number; end: number }[] = [];
  for (const { start, end } of ranges.toSorted((a, b) => a.start - b.start)) {
    const last = merged.at(-1);
    if (last && start < last.end) last.end = Math.max(last.end, end);
    else merged.push({ start, end });
  }
  return merged;
}
