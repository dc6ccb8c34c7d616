// Texts that make a pattern work hard: a start that it accepts, a piece of it many times over, and an end that it refuses.
import { chance } from "../../test/support/mutate.js";

const TOKEN =
  /\[(?:\\.|[^\]\\])*\]|\\[pP]\{[^}]+\}|\\u[\da-f]{4}|\\.|\((?:\?(?:<?[=!]|:|<\w+>))?|(?:[*+?]|\{\d+,?\d*\})\??|./gsu;
const ALPHABET = [
  ...Array.from({ length: 128 }, (_, code) => String.fromCharCode(code)),
  ..."é漢ー→“\u0301\u200b\u2028😀",
];
const ENDS = ["", "\0", "\n\0", "a", " "];
const TRIES = 200;

function boundsOf(token = "") {
  const [, least, comma, most] = /^\{(\d+)(,?)(\d*)\}/.exec(token) ?? [];
  if (least) return [Number(least), comma ? Number(most || Number.POSITIVE_INFINITY) : Number(least)];
  return { "*": [0, Number.POSITIVE_INFINITY], "+": [1, Number.POSITIVE_INFINITY], "?": [0, 1] }[token[0]];
}

/** Takes tokens up to the end of a group. Returns its alternatives, each a list of terms. */
function parse(tokens, flags) {
  const alternatives = [[]];
  for (let token = tokens.shift(); token !== undefined && token !== ")"; token = tokens.shift()) {
    if (token === "|") {
      alternatives.push([]);
      continue;
    }
    const one = token.startsWith("(") ? undefined : new RegExp(`^(?:${token})$`, flags.replace(/[gym]/g, ""));
    const term = one
      ? { chars: ALPHABET.concat(token).filter((char) => one.test(char)) }
      : { group: parse(tokens, flags), isLook: /[=!]$/.test(token) };
    const bounds = boundsOf(tokens[0]);
    if (bounds) tokens.shift();
    alternatives.at(-1).push({ ...term, bounds: bounds ?? [term.isLook ? 0 : 1, 1] });
  }
  return alternatives;
}

/** One text that the pattern more or less matches, and where each round of a repeat lies in it. */
function sample(tree, random, letters) {
  // Ambiguity needs a character that several classes share, so each class is offered the same few first.
  const favourites = Array.from({ length: 4 }, () => random.pick(letters));
  const rounds = [];
  let text = "";
  const write = (alternatives) => {
    for (const term of random.pick(alternatives)) {
      const { chars, group, bounds } = term;
      const [least, most] = bounds;
      const times = Math.min(most, least + random.below(3));
      for (let time = 1; time <= times; time++) {
        const from = text.length;
        if (group) write(group);
        else text += favourites.find((char) => chars.includes(char)) ?? random.pick(chars) ?? "";
        if (most > 1 && time === times)
          rounds.push({ from, to: text.length, endless: Number.isFinite(most) ? undefined : term });
      }
    }
  };
  write(tree);
  return { text, rounds };
}

/** Each is `{ start, piece, end }`. Where the piece is a round of a repeat with no bound, `endless` stands for that repeat. */
export function hostileTexts({ source, flags }) {
  const random = chance(source);
  const tokens = source.match(TOKEN);
  const letters = [..."aA1 ./-\n", ...tokens.map((token) => token.replace(/^\\(?=\W)/, "")).filter((t) => !t[1])];
  const tree = parse(tokens, flags);
  const found = new Map();
  for (let tries = 0; tries < TRIES; tries++) {
    const { text, rounds } = sample(tree, random, letters);
    const span = (from) => ({ from, to: from + 1 + random.below(text.length - from) });
    // A start that is itself repeated has the search begin again and again, each time running far.
    const starts = rounds.map(({ to }) => ({ from: 0, to }));
    for (const { from, to, endless } of [...rounds, ...starts, span(0), span(random.below(text.length))]) {
      const one = {
        start: text.slice(0, from),
        piece: text.slice(from, to),
        end: random.pick(random.oneIn(2) ? ENDS : letters),
        endless,
      };
      if (one.piece) found.set(JSON.stringify([one.start, one.piece, one.end, !endless]), one);
    }
  }
  return [...found.values()];
}

export const spell = ({ start, piece, end }, chars) => start + piece.repeat(Math.ceil(chars / piece.length)) + end;
