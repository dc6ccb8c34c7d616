// Usage: node bench/fleet/index.js [THREADS] [redis] [postgres]
// Several copies of `threadfold serve` on one store, while a copy is killed and the store fails over. It prints the tables
// of docs/scale.md, and fails if an acknowledged message is lost or doubled, or if memory grows. It needs Linux and a build.
import { cpus } from "node:os";
import { sum, verdict } from "../measure.js";
import { runFleet } from "./run.js";
import { STORES } from "./stores.js";
import { estimateTable, runTable } from "./tables.js";

/** The threads themselves get longer, and a copy takes over some threads of the one that is killed. */
const MAX_GROWTH = 1.25;

function judge({ name, audit, memory }) {
  verdict(
    audit.lost === 0 && audit.doubled === 0,
    `${name}: ${audit.lost} messages lost, and ${audit.doubled} doubled`,
  );
  const growth = sum(memory.last, ({ heap }) => heap) / sum(memory.steady, ({ heap }) => heap);
  verdict(
    growth <= MAX_GROWTH,
    `${name}: live memory ended at ${growth.toFixed(2)} times what it was before the faults`,
  );
}

const given = process.argv.slice(2);
const threads = /^\d+$/.test(given[0]) ? Number(given.shift()) : 1000;
const names = given.length > 0 ? given : Object.keys(STORES);
if (threads >= 100 && names.every((name) => Object.hasOwn(STORES, name))) {
  const results = [];
  for (const name of names) results.push(await runFleet(STORES[name], threads));
  const versions = results.map(({ name, version }) => `${name} ${version}`).join(", ");
  console.log(`${cpus().length} cores (${cpus()[0].model}), Node ${process.versions.node}, ${versions}.`);
  console.log(`\n${runTable(results)}\n\n${estimateTable(results)}\n`);
  results.forEach(judge);
} else {
  console.error(`Give a number of threads, at least 100, and any of ${Object.keys(STORES).join(", ")}.`);
  process.exitCode = 2;
}
