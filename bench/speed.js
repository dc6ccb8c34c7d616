// Usage: node bench/speed.js [FOLDER of Chat Completions bodies]
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fit } from "../dist/index.js";
import { median, report, tokenizeOnce } from "./measure.js";
import { conversation } from "./workload.js";

const budget = 32_000;
let runs = 0;

/** A first message that no earlier run had, so that the memo cannot help. */
const unseen = (messages) => [{ role: "system", content: `Run ${runs++}.` }, ...messages];

async function firstFit(count) {
  const messages = conversation(count);
  const ms = await median(
    5,
    (history) => fit(history, { budget }),
    () => unseen(messages),
  );
  return { ms, units: ms / (await tokenizeOnce(messages)) };
}

async function callByCall(body) {
  const replay = async (messages) => {
    for (const [at, { role }] of messages.entries())
      if (role === "assistant" && messages[at - 1].role !== "assistant")
        await fit({ ...body, messages: messages.slice(0, at) }, { budget });
  };
  return { ms: await median(3, replay, () => unseen(body.messages)), unit: await tokenizeOnce(body.messages) };
}

const [small, large] = [await firstFit(1000), await firstFit(10_000)];
report("First fit of 1,000 messages, in units", small.units, 10, `${small.ms.toFixed(0)} ms`);
report("Ten times the messages, times the cost", large.ms / small.ms, 12, `${large.units.toFixed(1)} units`);

const own = await callByCall({ messages: conversation(1000) });
report("1,000 messages call by call, in units", own.ms / own.unit, 15, `${own.ms.toFixed(0)} ms`);

const [folder] = process.argv.slice(2);
if (folder) {
  const results = [];
  for (const file of readdirSync(folder))
    results.push({ file, ...(await callByCall(JSON.parse(readFileSync(join(folder, file), "utf8")))) });
  const total = (key) => results.reduce((sum, result) => sum + result[key], 0);
  const [worst] = results.sort((a, b) => b.ms / b.unit - a.ms / a.unit);
  report(`${results.length} transcripts call by call, in units`, total("ms") / total("unit"), 15);
  report("The slowest of them, in units", worst.ms / worst.unit, 15, worst.file);
}
