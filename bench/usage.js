// Usage: node bench/usage.js TRANSCRIPTS USAGE
// Two folders with files of the same names: Chat Completions bodies, and for each an array of
// { messages, model, input_tokens, output_tokens, compactions }, where `messages` is how many came before the call.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { openMemory } from "../dist/index.js";
import { verdict } from "./measure.js";

const TARGET = 97;
const [transcripts, usages] = process.argv.slice(2);
const read = (...path) => JSON.parse(readFileSync(join(...path), "utf8"));

/** For each call, whether the thread's estimate was within 2% of the provider's count. */
async function replay(memory, file, namesModel) {
  const { messages, ...body } = read(transcripts, file);
  const calls = read(usages, file);
  const thread = await memory.createThread({
    budget: 10_000_000,
    body,
    model: namesModel ? calls[0].model : undefined,
  });
  const hits = [];
  for (const [at, call] of calls.entries()) {
    const before = calls[at - 1];
    const usage = before && { prompt_tokens: before.input_tokens, completion_tokens: before.output_tokens };
    await thread.append(messages.slice(before?.messages ?? 0, call.messages), { usage });
    const { tokensAfter } = (await thread.context()).report;
    // Where the agent compacted its own history, the provider's count is of another request than ours.
    if (before?.compactions === call.compactions) hits.push(Math.abs(tokensAfter / call.input_tokens - 1) <= 0.02);
  }
  return hits;
}

const memory = await openMemory();
for (const namesModel of [true, false]) {
  const hits = [];
  for (const file of readdirSync(usages)) hits.push(...(await replay(memory, file, namesModel)));
  const share = (100 * hits.filter(Boolean).length) / hits.length;
  const label = `Estimates within 2%, with the model ${namesModel ? "named" : "not named"}`;
  verdict(share >= TARGET, `${label}: ${share.toFixed(1)}% of ${hits.length} (target ${TARGET})`);
}
await memory.close();
