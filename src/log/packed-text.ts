// A text that mostly repeats another is stored as the lines that it copies from that, and those that it adds.
import * as z from "zod";
import { MAX_CHARS } from "../core/limits.js";
import { deflate, inflate } from "../platform/zlib.js";

/** Both are deflated JSON, in base64. */
interface PackedText {
  readonly copied: string;
  readonly added: string;
}

/** A shorter line is cheaper to add than to point at. */
const MIN_COPIED_CHARS = 20;

/** zlib's default. These are small and are kept for good, so they are worth its time. */
const LEVEL = 6;

/** How many lines are added before the run, its first line in the base, and its length. */
const RUNS = z.array(z.tuple([z.int(), z.int(), z.int()]));
const LINES = z.array(z.string());

type Runs = z.infer<typeof RUNS>;

/** Many an added line is a changed form of one that was not copied, so those make the best dictionary. */
function makeDictionary(base: readonly string[], runs: Runs): string {
  const rest: (string | undefined)[] = [...base];
  for (const [, from, length] of runs) rest.fill(undefined, from, from + length);
  return JSON.stringify(rest.filter(Boolean));
}

const pack = (value: unknown, dictionary?: string): string =>
  deflate(JSON.stringify(value), { level: LEVEL, dictionary }).toString("base64");

const unpack = (base64: string, dictionary?: string): unknown =>
  JSON.parse(inflate(Buffer.from(base64, "base64"), MAX_CHARS, dictionary));

export function packText(text: string, baseText: string): PackedText {
  const base = baseText.split("\n");
  const places = new Map(base.map((line, at) => [line, at]));
  const [runs, added]: [Runs, string[]] = [[], []];
  let addedSinceRun = 0;
  for (const line of text.split("\n")) {
    const run = addedSinceRun === 0 ? runs.at(-1) : undefined;
    const from = line.length >= MIN_COPIED_CHARS ? places.get(line) : undefined;
    if (run && base[run[1] + run[2]] === line) run[2]++;
    else if (from === undefined) {
      added.push(line);
      addedSinceRun++;
    } else {
      runs.push([addedSinceRun, from, 1]);
      addedSinceRun = 0;
    }
  }
  return { copied: pack(runs), added: pack(added, makeDictionary(base, runs)) };
}

/** Throws if `packed` is damaged. */
export function unpackText(packed: PackedText, baseText: string): string {
  const [base, runs] = [baseText.split("\n"), RUNS.parse(unpack(packed.copied))];
  const added = LINES.parse(unpack(packed.added, makeDictionary(base, runs)));
  let next = 0;
  const lines = runs.flatMap(([addedBefore, from, length]) => {
    next += addedBefore;
    return [...added.slice(next - addedBefore, next), ...base.slice(from, from + length)];
  });
  return [...lines, ...added.slice(next)].join("\n");
}
