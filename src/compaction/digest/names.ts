import { head } from "../../core/text.js";
import { decay } from "./decay.js";
import { MAX_SOURCE_CHARS } from "./passages.js";
import type { Source, SourceKind } from "./sources.js";

/** A path, symbol or id: something that a model must copy, because it cannot guess it. */
export interface Name {
  readonly text: string;
  /** Where it mattered most. */
  readonly handle: string;
  readonly label: string;
  readonly origin: SourceKind;
  /** The weight of its mentions, as of `position`. */
  readonly weight: number;
  readonly position: number;
}

/** A name that the assistant or the user has used is likelier to come again than one that only scrolled past. */
const MENTION_WEIGHTS: Readonly<Record<SourceKind, number>> = {
  user: 2,
  command: 1.5,
  argument: 1.2,
  prose: 1.2,
  written: 1,
  record: 1,
  read: 0.5,
  echo: 0.2,
  output: 0.25,
};

const WORD = /(?<![\w@./-])[./@-]{0,3}\w[\w@./-]{3,200}\w(?![\w@])/g;
const NAME_SHAPE = /[_./@]|[a-z][A-Z]|\d[A-Za-z]|[A-Za-z]-?\d|^\d{6,}$|^--/;

const NOISE = new RegExp(
  [
    // Memory addresses, colours, hashes too long to retype, and short ones that label a chunk of output.
    "^0x[\\da-fA-F]+$|^[\\da-f]{6}$|^[\\da-f]{41,}$",
    // Rules of underscores, dots or dashes.
    "___|\\.\\.\\.|---|^__\\w+__$",
    // Quantities, timings, times of day, and file modes.
    "^[\\d.-]+(m?s|px|r?em|[kKMG]i?B|ns/op|st|nd|rd|th)$|^\\d+([./]\\d+)$|^[\\d-]+T\\d\\d$|^[\\d.]+Z$|^100(644|755)$",
    // What a language or its standard library provides, which every model knows.
    "^(console|JSON|Math|Object|Array|Promise|Date|Number|String|document|window|React|fmt|errors|strings|strconv|bytes|bufio|io|os|sys|re|json|time|sort|sync|context|filepath|testing|http|math|t|b|err)\\.[\\w.]+$",
    "^(to(String|Be\\w*|Equal|Contain|LowerCase|UpperCase)|(set|clear)(Timeout|Interval)|(add|remove)EventListener|getElementById|querySelector(All)?|(starts|ends)With|indexOf|forEach|parse(Int|Float)|className|use(State|Effect|Ref)|(Value|Type|Key|Runtime|Assertion)Error|u?int(16|32|64)|float(32|64)|node_modules|utf-?8|base64|and/or|dev/null|GitHub|(Java|Type)Script)$",
    "\\.(length|push|map|filter|slice|join|includes|trim|append|get|Error|String|Close)$",
  ].join("|"),
);

/** Vendored code and caches: long paths that nobody types. */
const FOREIGN_PATH = /node_modules\/|site-packages\/|\/pkg\/mod\/|\/var\/folders\/|go-build\//;

const isName = (word: string): boolean => NAME_SHAPE.test(word) && !NOISE.test(word) && !FOREIGN_PATH.test(word);

/** Every word of `text` that could be a name. */
export const wordsIn = (text: string): Set<string> => new Set(text.match(WORD));

const worthOf = (name: Name, now: number): number => name.weight * decay(now - name.position) ** 2;

/** Adds the names in `source` to `names`. */
export function noteNames(names: Map<string, Name>, source: Source, position: number): void {
  const { kind, handle, label } = source;
  const found = [...wordsIn(head(source.text, MAX_SOURCE_CHARS))].filter((word) => names.has(word) || isName(word));
  // One name among a thousand in a listing is less likely to matter than one among ten.
  const weight = MENTION_WEIGHTS[kind] / (kind === "output" ? Math.max(1, Math.sqrt(found.length / 30)) : 1);
  for (const text of found) {
    const known = names.get(text);
    const origin =
      known && MENTION_WEIGHTS[known.origin] > MENTION_WEIGHTS[kind] ? known : { handle, label, origin: kind };
    const total = weight + (known ? worthOf(known, position) : 0);
    names.set(text, {
      text,
      handle: origin.handle,
      label: origin.label,
      origin: origin.origin,
      weight: total,
      position,
    });
  }
}

/** The most valuable first, allowing for what each costs to list. */
export function rankNames(names: Iterable<Name>, now: number): Name[] {
  return Array.from(names, (name) => ({ name, value: worthOf(name, now) / (8 + name.text.length) }))
    .sort((a, b) => b.value - a.value)
    .map(({ name }) => name);
}
