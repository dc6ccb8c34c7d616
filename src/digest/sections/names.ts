import { basename } from "../../core/file-names.js";
import { groupBy } from "../../core/group-by.js";
import { head } from "../../core/text.js";
import type { Meter } from "../../tokens/meter.js";
import { decay } from "../decay.js";
import { MAX_SOURCE_CHARS } from "../excerpts/passages.js";
import { type Section, shortLine } from "../frame.js";
import type { Source, SourceKind } from "../sources.js";

/** A path, symbol or id: something that a model must copy, because it cannot guess it. */
export interface Name {
  readonly text: string;
  /** The name of the file in which it was last written, or else first read. */
  readonly file: string | undefined;
  /** The total weight of its mentions, as of `position`. */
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

/**
 * Matches a word that may be a name. It skips plain words straight away, because most words are plain and none of those
 * is a name.
 */
const WORD =
  /(?<![\w@./<-])(?![A-Z]?[a-z]{1,30}[^\w@./:-])(?:https?:\/\/|\.{1,2}\/(?:\.\.\/){0,5}\.?|\/\.?|--|[.@])?\w[\w@./-]{3,200}\w(?![\w@])/g;
const NAME_SHAPE = /[_./@]|[a-z][A-Z]|\d[A-Za-z]|[A-Za-z]-?\d|^\d{6}\d*$|^--/;

/** Words that have the shape of a name, but that a model knows already or will never need. */
const NOISE = new RegExp(
  [
    // Memory addresses, colours, and hashes too long to retype.
    /^0x[\da-fA-F]+$|^[\da-f]{6}$|^[\da-f]{41,300}$/,
    // Horizontal rules of underscores, dots or dashes.
    /___|\.\.\.|---/,
    // Quantities, line ranges, timestamps and file modes.
    /^[\d.-]+[a-z]{1,4}$|^[\d.]+[kKMG]i?B$|^\d+\.\d+$|^[\d/]*\/\d+$|^[\d-]+T\d\d$|^[\d.]+Z$|^100(644|755)$/,
    // The end of a chain of calls, and the system's own paths, vendored code and caches.
    /^\.[A-Z]|^\/(dev|bin|usr\/bin)\/|(^|\/)\.git\/|node_modules|site-packages\/|\/pkg\/mod\b|\/var\/folders\/|go-build\//,
    // What a language or its standard library provides.
    /^__\w+__$|^(console|JSON|Math|Object|Array|Promise|Date|Number|String|document|window|React)\.[\w.]+$/,
    /^(fmt|errors|strings|strconv|bytes|bufio|io|os|sys|re|json|time|sort|sync|context|filepath|testing|http|math|t|err)\.[\w.]+$/,
    /\.(length|push|map|filter|slice|join|split|includes|trim|[lr]?strip|append|get|read|write|close|Error|String|Close|Len|Lock|Unlock)$/,
    /^(to(String|Be\w*|Equal|Contain|LowerCase|UpperCase)|(set|clear)(Timeout|Interval)|(add|remove)EventListener)$/,
    /^(getElementById|querySelector(All)?|(starts|ends)With|indexOf|forEach|parse(Int|Float)|className|use(State|Effect|Ref))$/,
    /^(amd64|arm64|x86_64|aarch64|sha(1|256|512)|macOS|in_progress|README(\.md)?|e\.g|i\.e|N\/A|CI\/CD)$/,
    /^((Value|Type|Key|Runtime|Assertion|Attribute)Error|and\/or|u?int(16|32|64)|float(32|64)|python3|utf-?8|base64|Git(Hub|Lab)|(Java|Type)Script)$/,
  ]
    .map((pattern) => pattern.source)
    .join("|"),
);

/** In a sentence, "source/target" is two words and not a path. */
const EITHER_OR = /^[A-Za-z]+\d?(\/[A-Za-z]+\d{0,2}){0,100}\/[A-Za-z]+\d?$/;

/** The keys of a JSON record describe its shape. Its values are what is looked up. */
const JSON_KEY = /"[^"\n]{1,60}": ?/g;

function isName(word: string, kind: SourceKind): boolean {
  if (!NAME_SHAPE.test(word)) return false;
  if ((kind === "prose" || kind === "argument") && EITHER_OR.test(word)) return false;
  // A shell command's flags belong to its program, and the model knows them already.
  if (word.startsWith("--") && (kind === "command" || kind === "output")) return false;
  // In a file or a listing, a bare version number doesn't say what it is the version of.
  if ((kind === "read" || kind === "output") && /^v?\d+\.\d+\.\d+/.test(word)) return false;
  return !NOISE.test(word);
}

/** `s.items` is a field of a local variable, which means little outside its function. */
const LOCAL_FIELD = /^[a-z]{1,2}\.\w{3}|^\.\.?\/.*\.js$/;

/** The names in `text`, including the segments of each path or dotted name. The list may have duplicates. */
export function findNames(text: string): string[] {
  const shown: string[] = [];
  for (const word of text.match(WORD) ?? []) {
    const separator = word.includes("/") ? "/" : word.includes(".") ? "." : undefined;
    if (separator) shown.push(word, ...word.split(separator));
    else if (NAME_SHAPE.test(word)) shown.push(word);
  }
  return shown;
}

function decayedWeight({ weight, position }: Name, now: number): number {
  const share = decay("name", now - position);
  return weight * (share * share);
}

/** Adds the names in `source` to `names`. */
export function noteNames(names: Map<string, Name>, source: Source, position: number): void {
  const { kind, path } = source;
  const file = path && basename(path);
  const text = head(source.text, MAX_SOURCE_CHARS);
  const words = new Set((kind === "record" ? text.replace(JSON_KEY, " ") : text).match(WORD));
  const found = [...words].filter((word) => names.has(word) || isName(word, kind));
  // One name among a thousand in a listing is less likely to matter than one among ten.
  const weight = MENTION_WEIGHTS[kind] / (kind === "output" ? Math.max(1, Math.sqrt(found.length / 30)) : 1);
  for (const word of found) {
    const known = names.get(word);
    const total = weight * (LOCAL_FIELD.test(word) ? 0.3 : 1) + (known ? decayedWeight(known, position) : 0);
    names.set(word, { text: word, file: (kind === "written" ? file : known?.file) ?? file, weight: total, position });
  }
}

/** The most valuable first, allowing for what each costs to list. */
export function rankNames(names: Iterable<Name>, now: number): Name[] {
  return [...names]
    .map((name) => ({ name, value: decayedWeight(name, now) / (8 + name.text.length) }))
    .sort((a, b) => b.value - a.value)
    .map(({ name }) => name);
}

/** A name from a file is listed under that file, which gives it context. The rest can be found by search. */
function writeHeading({ file }: Name): string {
  return file === undefined ? "elsewhere:" : `in ${shortLine(file, 40)}:`;
}

/** Chooses the best of `names` that are not already `shown` elsewhere. */
export function chooseNames(
  names: readonly Name[],
  shown: ReadonlySet<string>,
  maxTokens: number,
  meter: Meter,
): Section {
  const chosen: Name[] = [];
  const files = new Set<string | undefined>();
  let left = maxTokens;
  for (const name of names) {
    if (shown.has(name.text)) continue;
    left -= meter.text(` ${name.text}`) + (files.has(name.file) ? 0 : meter.text(writeHeading(name)) + 1);
    if (left < 0) break;
    files.add(name.file);
    chosen.push(name);
  }
  const groups = [...groupBy(chosen, ({ file }) => file).values()];
  return {
    title: "Names no longer shown",
    lines: groups.map((group) => `${group[0] && writeHeading(group[0])} ${group.map(({ text }) => text).join(" ")}`),
  };
}
