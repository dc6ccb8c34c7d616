// The first context after 100,000 messages have been appended at once, on SQLite.
// Usage: node bench/long-import.js [DIST]. DIST is the folder of another build, to compare with.
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { cpuNow, time } from "./measure.js";
import { scratchFolder } from "./scratch-folder.js";
import { conversation } from "./workload.js";

const [dist] = process.argv.slice(2);
const { openMemory } = await import(dist ? pathToFileURL(join(dist, "index.js")) : "../dist/index.js");

async function show(label, work) {
  const before = cpuNow();
  const ms = await time(work);
  console.log(`${label}: ${(ms / 1000).toFixed(1)} s, and ${((cpuNow() - before) / 1000).toFixed(1)} s of CPU`);
}

const folder = scratchFolder();
const memory = await openMemory(`sqlite:${folder}/threads.db`);
const thread = await memory.createThread({ budget: 32_000 });
await thread.append(conversation(100_000));
await show("The first context", () => thread.context());
await show("The rest of the index, which the first recall waits for", () => memory.close());
