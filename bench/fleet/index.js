// Usage: node bench/fleet/index.js [redis] [postgres]
// Turns a second from several processes on one server, printed as the two tables of docs/scale.md. It needs Linux.
import { cpus } from "node:os";
import { measureRoutes, threadsUnderWay, weighThreads } from "./runs.js";
import { STORES } from "./stores.js";
import { estimateTable, speedTable } from "./tables.js";
import { withWorkers } from "./workers.js";

const PROCESSES = [1, 2, 4];

async function measure({ name, start }) {
  const server = await start();
  // The server is detached, so it would outlive an interrupt.
  const abandon = () => server.remove().then(() => process.exit(1));
  process.once("SIGINT", abandon).once("SIGTERM", abandon);
  try {
    const [weight, threads] = await withWorkers(1, server.url, async ([worker]) => [
      await weighThreads(worker, server),
      await threadsUnderWay(worker),
    ]);
    const runs = [];
    for (const count of PROCESSES) {
      console.error(`${name}: ${count} of ${PROCESSES.join(", ")} processes`);
      // They are new each time, so that they have neither the threads nor their token counts.
      runs.push(await withWorkers(count, server.url, (workers) => measureRoutes(threads, workers, server)));
    }
    return { name, version: await server.version(), weight, runs };
  } finally {
    process.off("SIGINT", abandon).off("SIGTERM", abandon);
    await server.remove();
  }
}

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(STORES);
if (names.every((name) => Object.hasOwn(STORES, name))) {
  const results = [];
  for (const name of names) results.push(await measure(STORES[name]));
  const versions = results.map(({ name, version }) => `${name} ${version}`).join(", ");
  console.log(`${cpus().length} cores (${cpus()[0].model}), Node ${process.versions.node}, ${versions}.`);
  console.log(`\n${speedTable(results)}\n\n${estimateTable(results)}`);
} else {
  console.error(`Name any of ${Object.keys(STORES).join(", ")}.`);
  process.exitCode = 2;
}
