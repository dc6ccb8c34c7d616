// Seeded damage to JSON values and to text. Most of an input stays sound, so that it gets past the first check.
import { createHash } from "node:crypto";
import { deflateSync, inflateSync } from "node:zlib";

/** The same `seed` gives the same choices in any process, so a failure can be run again alone. */
export function chance(seed) {
  let state = createHash("sha256").update(seed).digest().readUInt32BE() || 1;
  const below = (limit) => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return Math.floor(((state >>> 0) / 2 ** 32) * limit);
  };
  return { below, pick: (items) => items[below(items.length)], oneIn: (count) => below(count) === 0 };
}

/** Names that every object inherits, or that a serializer takes for its own. */
const ODD_KEYS = [
  ...["__proto__", "constructor", "toString", "valueOf", "toJSON", "length", "then", "hasOwnProperty"],
  ...["$types", "isLosslessNumber", "", "0"],
];
export const IMPOSTOR = Object.fromEntries(ODD_KEYS.map((key) => [key, true]));

const ODD_NUMBERS = [0, -0, -1, 1, 0.5, 2 ** 31, 2 ** 53, 1e21, 1.7e308, -1.7e308, 5e-324, Number.NaN, 1 / 0, -1 / 0];
const ODD_TEXTS = [
  ...[
    "",
    " ",
    "\n",
    "\0",
    "\ud83d",
    "\ufeff",
    "😀",
    "null",
    "{",
    "[]",
    "#1",
    "$&",
    "<|endoftext|>",
    "</folded_history>",
  ],
  ...["data:image/png;base64,", "data:;base64,!", "https://", "12345678901234567890", "1e999", '{"__proto__":{"a":1}}'],
  ...ODD_KEYS,
];

const DEEP = 20_000;

/** What cannot be copied or written as JSON goes by a name while the damage is done. */
const STAND_INS = new Map([
  ["<deep>", () => Array.from({ length: DEEP }).reduce((inner) => [inner], 0)],
  ["<cycle>", (owner) => owner],
  ["<bigint>", () => 1n],
  ["<symbol>", () => Symbol("odd")],
  ["<function>", () => () => {}],
  ["<date>", () => new Date(0)],
  ["<bytes>", () => new Uint8Array(3)],
  ["<holes>", () => Array(2)],
  ["<bare>", () => Object.create(null)],
]);

/** The damaged value as a program would pass it. */
export function asValue(damaged) {
  for (const { owner, key, value } of placesIn(damaged))
    if (STAND_INS.has(value)) put(owner, key, STAND_INS.get(value)(owner));
  return damaged;
}

/** The damaged value as a file would hold it. */
export const asText = (damaged, indent) =>
  (JSON.stringify(damaged, null, indent) ?? "")
    .replaceAll('"<deep>"', "[".repeat(DEEP) + "]".repeat(DEEP))
    .replaceAll('"<bigint>"', "12345678901234567890");

const isContainer = (value) => typeof value === "object" && value !== null;

/** Assigning to `__proto__` would change the prototype, where `JSON.parse` makes a field. */
const put = (owner, key, value) =>
  Object.defineProperty(owner, key, { value, enumerable: true, writable: true, configurable: true });

function oddValue(random) {
  return random.pick([
    () => null,
    () => "<deep>",
    () => random.pick([...STAND_INS.keys()]),
    () => random.pick([...STAND_INS.keys()]),
    () => random.oneIn(2),
    () => random.pick(ODD_NUMBERS),
    () => random.pick(ODD_NUMBERS),
    () => random.pick(ODD_TEXTS),
    () => random.pick(ODD_TEXTS),
    () => random.pick([[], {}, [[]], [{}], [null], undefined]),
    () => put({}, random.pick(ODD_KEYS), oddValue(random)),
    () => ({ ...IMPOSTOR }),
    () => Array.from({ length: random.pick([2, 190, 198, 300]) }).reduce((inner) => [inner], 0),
  ])();
}

const TEXT_DAMAGE = [
  (text, at) => text.slice(0, at),
  (text, at) => text.slice(at),
  (text, at, random) => text.slice(0, at) + text.slice(at + 1 + random.below(20)),
  (text, at, random) => text.slice(0, at) + random.pick(ODD_TEXTS) + text.slice(at),
  (text, at, random) => text.slice(0, at) + text.slice(at, at + 1 + random.below(8)).repeat(300) + text.slice(at),
  (text, at, random) =>
    text.slice(0, at) + String.fromCharCode(text.charCodeAt(at) ^ (1 << random.below(8))) + text.slice(at + 1),
  (text, at, random) => text.slice(0, at) + text.slice(at).replace(/\d+/, () => random.pick(ODD_NUMBERS)),
];

export const mutateText = (text, random) => random.pick(TEXT_DAMAGE)(text, random.below(text.length), random);

export function flipBit(bytes, random) {
  const copy = Buffer.from(bytes);
  copy[random.below(copy.length)] ^= 1 << random.below(8);
  return copy;
}

const BYTE_DAMAGE = [
  (bytes, _, random) => flipBit(bytes, random),
  (bytes, _, random) => flipBit(flipBit(bytes, random), random),
  (bytes, at) => bytes.subarray(0, at),
  (bytes, at, random) => Buffer.concat([bytes.subarray(0, at), bytes.subarray(at + 1 + random.below(20))]),
  (bytes, at, random) => Buffer.concat([bytes.subarray(0, at + 1 + random.below(20)), bytes.subarray(at)]),
  // A binary format keeps its lengths and offsets in fields of up to four bytes.
  (bytes, at, random) => Buffer.from(bytes).fill(random.pick([0, 0x7f, 0xff]), at, Math.min(bytes.length, at + 4)),
];

export const mutateBytes = (bytes, random) => random.pick(BYTE_DAMAGE)(bytes, random.below(bytes.length), random);

const ODD_CODE = [
  ...["[]", "{}", "[,]", "[...tools]", "null", "1n", "/a/", "tools", "this", "`a`", "(() => tools)()", "-1"],
  ...["__proto__", "constructor", "toString", "length", "{ toString: 1 }", "{ __proto__: null }", "{ length: 1e9 }"],
];

/** Most damage to a script's text is only a syntax error, so this usually swaps whole names and literals. */
export function mutateScript(script, random) {
  if (random.oneIn(4)) return mutateText(script, random);
  const tokens = script.split(/('[^']*'|\w+)/);
  const pickPlace = () => 1 + 2 * random.below(tokens.length >> 1);
  tokens[pickPlace()] = random.oneIn(3) ? tokens[pickPlace()] : random.pick(ODD_CODE);
  return tokens.join("");
}

/** Damages the JSON inside deflated base64, so that the result still inflates. */
export function mutateDeflated(base64, random) {
  const value = JSON.parse(inflateSync(Buffer.from(base64, "base64")));
  return deflateSync(asText(mutate(value, random))).toString("base64");
}

/** Arguments and outputs are JSON inside a string, which is parsed in its turn. */
export function mutateJsonText(text, random) {
  let value;
  try {
    value = JSON.parse(text);
  } catch {
    return mutateText(text, random);
  }
  const canCopy = isContainer(value) && !text.includes("[".repeat(1000));
  return canCopy && !random.oneIn(4) ? asText(mutate(value, random)) : mutateText(text, random);
}

/** Deeper places are only the nests that `oddValue` makes, which would outnumber the rest. */
const MAX_DEPTH = 12;

function placesIn(owner, depth = 0) {
  if (!isContainer(owner) || depth > MAX_DEPTH) return [];
  return Object.entries(owner).flatMap(([key, value]) => [{ owner, key, value }, ...placesIn(value, depth + 1)]);
}

function alike(value, random) {
  if (typeof value === "string") return random.oneIn(3) ? random.pick(ODD_TEXTS) : mutateJsonText(value, random);
  if (typeof value === "number") return random.pick([value + 1, value - 1, value * 1000, random.pick(ODD_NUMBERS)]);
  return typeof value === "boolean" ? !value : Array.isArray(value) ? value.toReversed() : {};
}

/** Each takes the place to damage, and another from which it may borrow. */
const DAMAGE = [
  ({ owner, key }) => (Array.isArray(owner) ? owner.splice(key, 1) : delete owner[key]),
  ({ owner, key }, _, random) => put(owner, key, oddValue(random)),
  ({ owner, key }, _, random) => put(owner, key, oddValue(random)),
  ({ owner, key, value }, _, random) => put(owner, key, alike(value, random)),
  ({ owner, key, value }, _, random) => put(owner, key, alike(value, random)),
  ({ owner, key, value }, _, random) => put(owner, key, random.pick([[value], { value }, JSON.stringify(value)])),
  ({ owner, key }, other) => put(owner, key, other.value),
  ({ owner, key, value }, other) => {
    put(other.owner, other.key, structuredClone(value));
    put(owner, key, other.value);
  },
  ({ owner, key, value }, other) =>
    Array.isArray(owner) ? owner.splice(key, 0, structuredClone(value)) : put(owner, other.key, other.value),
  ({ owner }, other, random) =>
    Array.isArray(owner)
      ? owner.push(other.value)
      : put(owner, random.pick(ODD_KEYS), random.oneIn(2) ? other.value : oddValue(random)),
];

/** A copy of `value` for each of its places, with `odd` put there. */
export function* withEachPlace(value, odd) {
  for (const at of placesIn(value).keys()) {
    const copy = structuredClone(value);
    const { owner, key } = placesIn(copy)[at];
    put(owner, key, odd);
    yield copy;
  }
}

/** A copy of `value` with up to four faults, for `asValue` or `asText`. */
export function mutate(value, random) {
  const root = { value: structuredClone(value) };
  for (let faults = random.pick([1, 1, 2, 4]); faults > 0; faults--) {
    const places = placesIn(root);
    if (places.length === 0) break;
    // A name is drawn before a place, so that a field that occurs once is tried as often as one in every message.
    const { key } = random.pick([...new Map(places.map((place) => [place.key, place])).values()]);
    const place = random.pick(random.oneIn(2) ? places : places.filter((one) => one.key === key));
    const kin = places.filter((one) => one.key === place.key);
    const other = random.pick(random.oneIn(2) ? places : kin);
    random.pick(DAMAGE)(place, { ...other, value: structuredClone(other.value) }, random);
  }
  return root.value;
}

export const broken = (value, random) => asValue(mutate(value, random));
