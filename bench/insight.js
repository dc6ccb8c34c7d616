// Replays a folder of Chat Completions bodies through threads. Before each reply it asks for the issues and the
// predictions, and then holds those against what happens. Usage: node bench/insight.js TRANSCRIPTS [BUDGET]
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { countTokens, openMemory } from "../dist/index.js";
import { assessQuality, detectIssues, forecast, predictImpact } from "../dist/insight/index.js";
import { median } from "./measure.js";

const [folder, budget = 32_000] = process.argv.slice(2);
const tallies = new Map();
const tally = (what) => tallies.set(what, (tallies.get(what) ?? 0) + 1);
const [sizeErrors, foldErrors, turnErrors] = [[], [], []];
const framing = (await countTokens([])).total;

/** The messages that came between one request and the next. */
function stepsOf(messages) {
  const starts = [...messages.keys()].filter((at) => at === 0 || messages[at].role === "assistant");
  return starts.map((start, at) => messages.slice(start, starts[at + 1]));
}

const foldedIn = (cuts) => Math.max(0, ...cuts.filter(({ kind }) => kind === "fold").map(lastSeqOf));
const lastSeqOf = ({ handle }) => Number(/\d+$/.exec(handle)[0]);

async function replay(memory, { messages, ...body }) {
  const thread = await memory.createThread({ budget: Number(budget), body, format: "openai-chat" });
  let [compactions, forecasts] = [0, []];
  for (const [at, step] of stepsOf(messages).entries()) {
    const impact = await predictImpact(thread, (await countTokens(step, { format: "openai-chat" })).total - framing);
    await thread.append(step);
    const { report } = await thread.context();
    const hasCompacted = report.compactions > compactions;
    compactions = report.compactions;
    tally("requests");
    if (impact.willCompact === hasCompacted) tally("predictImpact was right about a compaction");
    if (hasCompacted) {
      tally("compactions");
      if (forecasts.at(-1)?.needsCompaction) tally("compactions that the forecast before had said were needed");
      sizeErrors.push(Math.abs(impact.tokensAfter / report.tokensAfter - 1));
      if (foldedIn(impact.cuts) > 0) foldErrors.push(Math.abs(foldedIn(impact.cuts) - foldedIn(report.changes)));
      for (const one of forecasts) if (one.turnsLeft < 10) turnErrors.push(Math.abs(one.at + one.turnsLeft + 1 - at));
      forecasts = [];
    }
    forecasts.push({ at, ...(await forecast(thread)) });
    if (forecasts.at(-1).needsCompaction) tally("forecasts that said a compaction was needed");
    tally(`health ${(await assessQuality(thread)).health}`);
    for (const { type, severity } of await detectIssues(thread)) tally(`issue ${type}, ${severity}`);
  }
}

const memory = await openMemory();
for (const name of readdirSync(folder)) await replay(memory, JSON.parse(readFileSync(join(folder, name), "utf8")));
await memory.close();

for (const [what, count] of [...tallies].sort()) console.log(`${String(count).padStart(6)}  ${what}`);
console.log(`predictImpact's size after a compaction: off by a median of ${(100 * median(sizeErrors)).toFixed(1)}%`);
console.log(`predictImpact's last folded message: off by a median of ${median(foldErrors)}`);
console.log(`turnsLeft, where it was under ten: off by a median of ${median(turnErrors)}`);
