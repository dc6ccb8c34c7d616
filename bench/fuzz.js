// Usage: node bench/fuzz.js [--seed 1] [--runs 2000] [--only TARGET,…] [--from RUN] [FOLDER…]
// A folder may hold agents' logs, and JSON Lines of recorded calls: { request, format, response, error } or { format, sse }.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { isMainThread, parentPort, Worker, workerData } from "node:worker_threads";
import { fuzzTargets, MODULES } from "../test/support/fuzz/targets.js";
import { FORMATS, historyOf } from "../test/support/speak.js";
import { buildModules, importModules } from "./modules.js";

/** Of CPU time, so that a busy machine is not taken for a hang. A run takes a few milliseconds. */
const HANG_SECONDS = 20;

/** A log is cut into pieces, so that a few faults are a fair share of each. */
const LOG_PIECE = 25;
const MAX_SEED_CHARS = 100_000;

/** Real logs have damaged lines of their own. */
function recordOn(line) {
  try {
    return [JSON.parse(line)];
  } catch {
    return [];
  }
}

function seedsIn(folders) {
  const seeds = { BODIES: [], ERRORS: [], LOGS: [], STREAMS: [] };
  const files = folders.flatMap((folder) => readdirSync(folder).map((name) => join(folder, name)));
  for (const file of files.filter((name) => name.endsWith(".jsonl"))) {
    const lines = readFileSync(file, "utf8").split("\n");
    const records = lines.filter((line) => line.length < MAX_SEED_CHARS).flatMap(recordOn);
    const calls = records.filter(({ request }) => request);
    const named = FORMATS.find((format) => file.includes(format));
    for (const { request, format = named, response, error = response } of calls) {
      if (historyOf(request)) seeds.BODIES.push({ format, body: request });
      if (error?.error) seeds.ERRORS.push(error);
    }
    for (const { format, sse } of records.filter(({ sse }) => sse))
      seeds.STREAMS.push({ format, events: sse.match(/(?<=^data:).*/gm).flatMap(recordOn) });
    if (records.some(({ type }) => type))
      for (let at = 0; at < records.length; at += LOG_PIECE) seeds.LOGS.push(records.slice(at, at + LOG_PIECE));
  }
  return seeds;
}

async function fuzz({ seed, runs, only, from, folders }) {
  const library = await importModules(...MODULES);
  const targets = fuzzTargets(library, seedsIn(folders));
  for (const name of only?.split(",") ?? Object.keys(targets)) {
    const faults = new Map();
    let [accepted, slowest] = [0, { ms: 0 }];
    for (let run = Number(from); run < Number(from) + Number(runs); run++) {
      const again = `--seed ${seed} --only ${name} --from ${run} --runs 1`;
      parentPort.postMessage({ again });
      const start = process.cpuUsage();
      try {
        if (await targets[name](`${seed} ${run}`)) accepted++;
      } catch (error) {
        const frames = (error.cause?.stack ?? error.stack).split("\n").filter((line) => /^ +at .*file:/.test(line));
        const place = frames.slice(0, 3).join("\n");
        const fault = faults.get(place) ?? { count: 0, text: `${String(error).slice(0, 300)}\n${place}\n    ${again}` };
        faults.set(place, { ...fault, count: fault.count + 1 });
      }
      const ms = Math.round(process.cpuUsage(start).user / 1000);
      if (ms > slowest.ms) slowest = { ms, run };
    }
    const share = Math.round((100 * accepted) / runs);
    const lines = [...faults.values()].map(({ count, text }) => `\n  ${count} × ${text}`);
    const figures = `${runs} inputs, ${share}% accepted, slowest ${slowest.ms} ms of CPU (run ${slowest.run})`;
    const line = `${faults.size > 0 ? "MISS" : "ok  "} ${name}: ${figures}${lines.join("")}`;
    parentPort.postMessage({ line, hasFailed: faults.size > 0 });
  }
}

/** A loop that never yields cannot be stopped from its own thread. */
function watch(settings) {
  const worker = new Worker(new URL(import.meta.url), { workerData: settings });
  let current = { again: "the start", cpu: process.cpuUsage() };
  const watchdog = setInterval(() => {
    if (process.cpuUsage(current.cpu).user < HANG_SECONDS * 1e6) return;
    console.log(`MISS no answer in ${HANG_SECONDS} s: ${current.again}`);
    process.exit(1);
  }, 1000);
  worker.on("message", ({ again, line, hasFailed }) => {
    if (again) current = { again, cpu: process.cpuUsage() };
    if (line) console.log(line);
    if (hasFailed) process.exitCode = 1;
  });
  worker.on("exit", (code) => {
    clearInterval(watchdog);
    // A promise that never settles leaves the worker with nothing to do, and it ends with a code of its own.
    if (code === 0) return;
    console.log(`MISS it ended early: ${current.again}`);
    process.exitCode = 1;
  });
}

if (isMainThread) {
  const text = (fallback) => ({ type: "string", default: fallback });
  const { values, positionals } = parseArgs({
    options: { seed: text("1"), runs: text("2000"), from: text("0"), only: { type: "string" } },
    allowPositionals: true,
  });
  await buildModules();
  watch({ ...values, folders: positionals });
} else await fuzz(workerData);
