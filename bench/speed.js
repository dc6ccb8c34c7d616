// Usage: node bench/speed.js [FOLDER of Chat Completions bodies]
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fit } from "../dist/index.js";
import { inUnits, report } from "./measure.js";
import { conversation } from "./workload.js";

const budget = 32_000;

const firstFit = (body) => inUnits(body.messages, (messages) => fit({ ...body, messages }, { budget }));

const callByCall = (body) =>
  inUnits(body.messages, async (messages) => {
    for (const [at, { role }] of messages.entries())
      if (role === "assistant" && messages[at - 1].role !== "assistant")
        await fit({ ...body, messages: messages.slice(0, at) }, { budget });
  });

const small = await firstFit({ messages: conversation(1000) });
const large = await firstFit({ messages: conversation(10_000) });
report("First fit of 1,000 messages, in units", small.units, 10, `${small.ms.toFixed(0)} ms`);
report("Ten times the messages, times the cost", large.ms / small.ms, 12, `${large.units.toFixed(1)} units`);
const replayed = await callByCall({ messages: conversation(1000) });
report("1,000 messages call by call, in units", replayed.units, 15, `${replayed.ms.toFixed(0)} ms`);

const [folder] = process.argv.slice(2);
const measures = [
  ["first fit", firstFit, 10],
  ["call by call", callByCall, 15],
];
for (const [label, measure, target] of folder ? measures : []) {
  const results = [];
  for (const file of readdirSync(folder))
    results.push({ file, ...(await measure(JSON.parse(readFileSync(join(folder, file), "utf8")))) });
  const total = (key) => results.reduce((sum, result) => sum + result[key], 0);
  const [worst] = results.sort((a, b) => b.units - a.units);
  report(`${results.length} transcripts, ${label}, in units`, total("ms") / total("unitMs"), target);
  report("  the slowest of them", worst.units, target, worst.file);
}
