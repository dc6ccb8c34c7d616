// Usage: node bench/patterns/growth.js [PART-OF-A-NAME]
// A loop can be quadratic with no pattern in it. This sends hostile input through whole calls at two sizes.
import { FORMATS, historyOf, speak } from "../../test/support/speak.js";
import { cpuNow, verdict } from "../measure.js";
import { buildModules, importModules } from "../modules.js";

await buildModules();
const { clip, fit, openMemory, readTranscript, redact } = await importModules(
  "index",
  "core/redact",
  "transcripts/read-transcript",
);

/** For eight times the input, linear work takes 8 times as long and quadratic work 64. */
const SCALE = 8;
const MAX_GROWTH = 24;
const NOISE_MS = 400;

const times = (count, make) => Array.from({ length: count }, (_, at) => make(at));
const run = (piece, start = "", end = "") => [
  JSON.stringify(`${start}${piece}…${end}`),
  (chars) => start + piece.repeat(chars / piece.length) + end,
];

const TEXTS = [
  ...["a", "1", " ", "\n", "`", "<", "漢", "\u0301", "😀", "a.", "a/", "aB", "\\"].map((piece) => run(piece, "", "%")),
  ...["ERROR a\n", "  at a\n", "```\n", "token=", "\u001b[1;", "eyJ\\n", "cat <<", "+++ a\n"].map((piece) =>
    run(piece),
  ),
  run("0,", "[", "0]"),
  run("0", "[1", "1]"),
  run("0", "[0.", "1]"),
  run('"a":[1],', "{", '"a":[2]}'),
  run("a", "cat <<"),
  run(";", "\u001b["),
  run("\u001b]", ""),
  ["distinct paths", (chars) => times(chars / 16, (at) => `src/a${at}/b.ts`).join(" ")],
  ["distinct keys", (chars) => `{${times(chars / 12, (at) => `"k${at}":1`)}}`],
  ["nested JSON", (chars) => `${'{"a":'.repeat(190)}"${"a ".repeat(chars / 2)}"${"}".repeat(190)}`],
];

const done = [{ say: "Done." }, { user: "Next." }];

/** The text as each thing that can be said, all of it then folded. */
const everywhere = (text) => [
  { user: "Start." },
  { say: text },
  { user: text },
  ...[{ command: text }, { path: "a.ts" }, { path: "a.ts", content: text }, { query: "a" }].map((input, at) => ({
    calls: [{ id: `c${at}`, name: "tool", input, output: text }],
  })),
  ...done,
];

async function search(text) {
  const thread = await (await openMemory()).createThread({ budget: 2000 });
  await thread.append({ role: "user", content: `word ${text}` });
  await thread.search(`word ${text.slice(0, 50)}`);
}

const TEXT_CALLS = {
  clip: (text) => clip(text, { maxTokens: 500 }),
  fit: (text) => fit(speak("openai-chat", everywhere(text)), { budget: 2000 }),
  search,
  redact,
};

const call = (id, at) => ({ id, name: "read", input: { path: `a${at}.ts` }, output: `ok ${at}` });
const HISTORIES = {
  "parallel calls": (count) => [{ calls: times(count, (at) => call(`c${at}`, at)) }],
  "calls with one id": (count) => [{ calls: times(count, (at) => call("a:0", at)) }],
  "replies with one id": (count) => times(count, (at) => ({ calls: [call("a:0", at)] })),
  "calls with no result": (count) => [{ calls: times(count, (at) => ({ ...call(`c${at}`, at), output: undefined })) }],
  "results with no call": (count) => times(count, (at) => ({ orphan: `c${at}` })),
  "a run of user messages": (count) => times(count, (at) => ({ user: `Hi ${at}` })),
  "a run of replies": (count) => times(count, (at) => ({ say: `Hi ${at}` })),
  "a run of blank replies": (count) => times(count, () => ({ say: "" })),
};

const read = (records, joint = "\n") =>
  readTranscript([Buffer.from(records.map((one) => JSON.stringify(one)).join(joint))]);
const hello = { role: "user", content: "Hi" };
const FILES = {
  "records on one line": (count) => read(Array(count).fill(hello), ""),
  "a Codex log of rollbacks": (count) =>
    read([
      ...Array(count).fill({ type: "response_item", payload: hello }),
      ...Array(count).fill({ type: "event_msg", payload: { type: "thread_rolled_back", num_turns: 1 } }),
    ]),
  "a Claude Code reply of many blocks": (count) =>
    read(
      times(2, (at) => ({
        uuid: `${at}`,
        parentUuid: "0",
        type: "assistant",
        message: { id: "m", content: Array(20 * count).fill({}) },
      })),
    ),
};

const CASES = [
  ...Object.entries(TEXT_CALLS).flatMap(([name, use]) =>
    TEXTS.map(([shape, make]) => [`${name} of ${shape}`, (chars) => use(make(chars)), 16_000]),
  ),
  ...Object.entries(HISTORIES).flatMap(([shape, make]) =>
    FORMATS.map((format) => {
      const history = (count) => historyOf(speak(format, [{ user: "Start." }, ...make(count), ...done]));
      return [`fit of ${shape} in ${format}`, (count) => fit(history(count), { budget: 2000, format }), 1000];
    }),
  ),
  ...Object.entries(FILES).map(([shape, use]) => [`reading ${shape}`, use, 2000]),
];

/** A new size each time, so that nothing is remembered. */
let extra = 0;
async function cost(use, size) {
  const started = cpuNow();
  await use(size + extra++);
  return cpuNow() - started;
}

await fit([hello], { budget: 100 });
const chosen = CASES.filter(([name]) => name.includes(process.argv[2] ?? ""));
let [misses, slowest] = [0, { ms: 0 }];
for (const [name, use, size] of chosen) {
  extra = 0;
  try {
    const [small, ms] = [await cost(use, size), await cost(use, SCALE * size)];
    if (ms > slowest.ms) slowest = { name, ms };
    const isSteep = (large) => large > NOISE_MS && large > MAX_GROWTH * small;
    if (!isSteep(ms) || !isSteep(await cost(use, SCALE * size))) continue;
    console.log(`MISS ${name}: ${small.toFixed(0)} ms at ${size}, and ${ms.toFixed(0)} ms at ${SCALE * size}`);
  } catch (error) {
    console.log(`MISS ${name}: ${error.stack.split("\n", 3).join("\n")}`);
  }
  misses++;
}
verdict(misses === 0, `${chosen.length} cases; slowest: ${slowest.name}, ${slowest.ms.toFixed(0)} ms`);
