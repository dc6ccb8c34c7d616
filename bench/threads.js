// What a turn, and opening a thread, cost on SQLite as the thread grows. Each figure comes from a new process.
import { execFileSync } from "node:child_process";
import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { openMemory } from "../dist/index.js";
import { liveHeapBytes, median, report, time } from "./measure.js";
import { scratchFolder } from "./scratch-folder.js";
import { conversation } from "./workload.js";

const [SHORT, LONG] = [1000, 100_000];
const RUNS = 5;

/** Both threads end on the same messages, and go on with the same, so that only their length differs. */
const ENDING = conversation(SHORT);
const ONWARD = conversation(SHORT + 1200).slice(ENDING.length);

async function fill(folder, length) {
  const memory = await openMemory(`sqlite:${folder}/threads.db`);
  const thread = await memory.createThread({ id: "t", budget: 32_000 });
  await thread.append(conversation(length - SHORT));
  await thread.append(ENDING.slice(1));
  await thread.context();
  await memory.close();
}

async function measure(folder, searchesToo) {
  // The tokenizer and the driver are loaded first, or their half a second would hide everything else.
  const warmUp = await (await openMemory(`sqlite:${folder}/warm-up.db`)).createThread({ budget: 1000 });
  await warmUp.fit([{ role: "user", content: "Hello" }]);
  const before = liveHeapBytes();
  let thread;
  const openMs = await time(async () => {
    thread = await (await openMemory(`sqlite:${folder}/threads.db`)).getThread("t");
    await thread.context();
  });
  const turns = ONWARD.filter(({ role }) => role !== "assistant").length;
  const ms = await time(async () => {
    for (const message of ONWARD) {
      await thread.append(message);
      if (message.role !== "assistant") await thread.context();
    }
  });
  const megabytes = (liveHeapBytes() - before) / 1e6;
  const search = () => time(() => thread.search("tidy ticket TF-33"));
  const searches = searchesToo ? [await search(), await search()] : undefined;
  await thread.info();
  return { openMs, turnMs: ms / turns, megabytes, searches };
}

if (process.argv[2]) console.log(JSON.stringify(await measure(process.argv[2], process.argv[3] === "0")));
else {
  const root = scratchFolder();
  const results = { [SHORT]: [], [LONG]: [] };
  await fill(join(root, String(SHORT)), SHORT);
  await fill(join(root, String(LONG)), LONG);
  for (let run = 0; run < RUNS; run++) {
    for (const length of [SHORT, LONG]) {
      const copy = join(root, "copy");
      cpSync(join(root, String(length)), copy, { recursive: true });
      execFileSync("sync");
      results[length].push(
        JSON.parse(execFileSync(process.execPath, ["--expose-gc", fileURLToPath(import.meta.url), copy, String(run)])),
      );
      rmSync(copy, { recursive: true });
    }
  }
  for (const length of [SHORT, LONG]) {
    const [first, later] = results[length][0].searches.map(Math.round);
    console.log(`     The first search of ${length} messages: ${first} ms; a later one: ${later} ms`);
  }
  for (const [label, key, unit, target] of [
    ["A turn", "turnMs", "ms", 1.5],
    ["Opening the thread and its first context", "openMs", "ms", 2],
    ["Memory held", "megabytes", "MB", 1.5],
  ]) {
    const [short, long] = [SHORT, LONG].map((length) => median(results[length].map((result) => result[key])));
    report(
      `${label} at 100,000 messages, against 1,000`,
      long / short,
      target,
      `${long.toFixed(1)} and ${short.toFixed(1)} ${unit}`,
    );
  }
}
