// Usage: node bench/patterns/index.js [PART-OF-A-PATH]
// Tries every regular expression in the source on hostile text. It fails for one whose time grows faster than the text, or that
// runs out of stack.
import { runInNewContext } from "node:vm";
import { cpuNow, sum, verdict } from "../measure.js";
import { buildModules } from "../modules.js";
import { findPatterns } from "./find-patterns.js";
import { hostileTexts, spell } from "./hostile-texts.js";

const SIFT_CHARS = 2000;
const SUSPECTS = 4;

/** Both are past the largest bound in any pattern, under which a bounded repeat looks like an endless one. */
const [SMALL, LARGE] = [40_000, 320_000];

/** For eight times the text, linear work takes 8 times as long and quadratic work 64. */
const MAX_GROWTH = 24;
const NOISE_MS = 15;

/** Five microseconds a character is too slow however it grows. */
const MAX_SMALL_MS = 200;
const TIMEOUT_MS = 15_000;

/** V8's stack for backtracking holds 64 MB, which a repeat that leaves a mark on each round fills well before this. */
const DEEP_CHARS = 20_000_000;

/** Only a timeout of `vm` can stop a running match. The time until then is still a lower bound. */
function stoppable(work) {
  try {
    runInNewContext("work()", { work }, { timeout: TIMEOUT_MS });
    return true;
  } catch (error) {
    if (error.code !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
    return false;
  }
}

const show = ({ start, piece, end }) => [start, piece, end].map((text) => JSON.stringify(text.slice(0, 60))).join(" ");

/** Finds every match and keeps none, so that the time is the pattern's and not the garbage collector's. */
function scan(regex, text) {
  regex.lastIndex = 0;
  // An empty match is stepped over, by enough to clear a surrogate pair.
  for (let at = 0; regex.test(text); at = regex.lastIndex) if (regex.lastIndex <= at) regex.lastIndex = at + 2;
}

function slowness({ source, flags }, texts) {
  // Whatever its flags, a pattern that is given to `split` is run along the whole text.
  const regex = new RegExp(source, /[gy]/.test(flags) ? flags : `${flags}g`);
  const cost = (one, chars) => {
    const text = spell(one, chars);
    const started = cpuNow();
    scan(regex, text);
    return cpuNow() - started;
  };
  const sifted = [];
  const sift = () => {
    for (const one of texts) {
      const ms = Math.min(cost(one, SIFT_CHARS), cost(one, SIFT_CHARS));
      sifted.push({ one, ms });
      if (ms > NOISE_MS) return;
    }
  };
  if (!stoppable(sift)) return { fault: `no answer on ${SIFT_CHARS} characters of ${show(texts[sifted.length])}` };
  let worstMs = 0;
  for (const { one } of sifted.sort((a, b) => b.ms - a.ms).slice(0, SUSPECTS)) {
    const times = [];
    const isDone = stoppable(() => {
      times.push(cost(one, SMALL));
      if (times[0] < MAX_SMALL_MS) times.push(cost(one, LARGE));
    });
    if (!isDone) return { fault: `no answer on ${[SMALL, LARGE][times.length]} characters of ${show(one)}` };
    const [small, large] = times;
    if (large === undefined) return { fault: `${small.toFixed(0)} ms on ${SMALL} characters of ${show(one)}` };
    // A collection of garbage can fall in one measurement, but not in two.
    const isSteep = (ms) => ms > NOISE_MS && ms > MAX_GROWTH * small;
    if (isSteep(large) && isSteep(cost(one, LARGE)))
      return { fault: `${small.toFixed(1)} ms, then ${large.toFixed(0)} ms on ${show(one)}` };
    worstMs = Math.max(worstMs, large);
  }
  return { worstMs };
}

function overflow({ source, flags }, texts) {
  const regex = new RegExp(source, `${flags.replace(/[gy]/g, "")}y`);
  // The shortest start has the fewest lookarounds spelt out in it, so it is the likeliest to reach the repeat.
  const rounds = texts.filter(({ endless }) => endless).sort((a, b) => b.start.length - a.start.length);
  const kinds = new Map(rounds.map((one) => [one.endless, one]));
  for (const one of kinds.values()) {
    try {
      regex.lastIndex = 0;
      // One wide character makes V8 compile the pattern for wide text, where more of the repeats leave marks.
      regex.test(spell({ ...one, end: "漢" }, DEEP_CHARS));
    } catch (error) {
      return `${error.message} on ${show(one)}`;
    }
  }
  return undefined;
}

function examine(pattern) {
  const texts = hostileTexts(pattern);
  const { fault, worstMs = 0 } = slowness(pattern, texts);
  return { ...pattern, texts: texts.length, worstMs, fault: fault ?? overflow(pattern, texts) };
}

const KNOWN_BAD = [/\s+$/, /^(a+)+$/, /key=\w+\w*;/, /\d+(?!\d|%)/, /^(?:ab?)*$/];
const [only] = process.argv.slice(2);
for (const { source, flags } of only ? [] : KNOWN_BAD) {
  const { fault } = examine({ source, flags });
  verdict(fault !== undefined, `the check catches /${source}/: ${fault}`);
}

await buildModules();
const { patterns, unseen } = await findPatterns();
for (const place of unseen)
  verdict(false, `${place} builds a pattern that was not seen. Have find-patterns.js reach it.`);
const results = [];
for (const pattern of patterns.filter(({ place }) => place.includes(only ?? ""))) {
  const result = examine(pattern);
  if (result.fault) verdict(false, `${pattern.place} /${pattern.source.slice(0, 100)}/: ${result.fault}`);
  results.push(result);
}
const texts = sum(results, (result) => result.texts);
const faults = results.filter(({ fault }) => fault).length;
verdict(faults === 0, `${results.length} patterns, ${texts} texts, ${faults} faults`);
for (const { place, worstMs } of results.sort((a, b) => b.worstMs - a.worstMs).slice(0, 3))
  console.log(`     slowest: ${place}, ${((1000 * worstMs) / LARGE).toFixed(2)} µs a character`);
