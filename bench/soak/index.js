// Usage: node bench/soak/index.js [redis] [postgres] [sqlite] [--turns N] [--threads N] [--outages N]
//                                 [--appendonly yes|no] [--appendfsync always|everysec|no]
// Breaks each store under a long run of turns, and fails if anything is lost, doubled or leaked. It needs Linux.
// `redis --appendonly no` is the control: it must fail.
import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { ThreadfoldError } from "../../dist/index.js";
import { median, report, verdict } from "../measure.js";
import { audit } from "./audit.js";
import { STORES } from "./faults.js";
import { BUDGET, HEAP_SAMPLES, runLoad } from "./load.js";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    turns: { type: "string", default: "10000" },
    threads: { type: "string", default: "50" },
    outages: { type: "string", default: "6" },
    appendonly: { type: "string", default: "yes" },
    appendfsync: { type: "string", default: "always" },
  },
});
const options = {
  ...values,
  turns: Number(values.turns),
  threads: Number(values.threads),
  outages: Number(values.outages),
};

/** Set in the process that soaks one store. Each has its own, so that the heap is that store's alone. */
const { SOAK_STORE } = process.env;

/** A third of what the messages of a turn weigh, so that holding on to them cannot pass. A young ledger grows by less. */
const MAX_GROWTH_BYTES = 500;

const expectNone = (label, count) => verdict(count === 0, `${label}: ${count}`);

function reportErrors(errors, { cause, remedy }) {
  const isFitting = (error) =>
    error instanceof ThreadfoldError &&
    error.code === "store_unavailable" &&
    cause.test(error.message) &&
    remedy.test(error.message);
  for (const { error, count } of errors.values()) console.log(`     ${count} × ${error.code}: ${error.message}`);
  expectNone(
    "Kinds of error without the code, cause and remedy of this outage",
    [...errors.values()].filter(({ error }) => !isFitting(error)).length,
  );
}

/** The windows fill during the first half, so the last fifth is set against the third. */
function reportHeap(samples) {
  const fifth = samples.length / 5;
  const [early, late] = [2, 4].map((at) => median(samples.slice(at * fifth, (at + 1) * fifth)));
  const detail = `${(early / 1e6).toFixed(1)} MB, then ${(late / 1e6).toFixed(1)} MB`;
  report("Bytes of memory gained a turn", (late - early) / (options.turns * 0.4), MAX_GROWTH_BYTES, detail);
}

async function soak(name) {
  const strays = [];
  process.on("unhandledRejection", (error) => strays.push(error));
  const target = await STORES[name](options);
  // The servers are detached, so they would outlive an interrupt or a crash.
  const abandon = async (reason) => {
    console.error(reason);
    await target.remove();
    process.exit(1);
  };
  for (const event of ["SIGINT", "SIGTERM", "uncaughtException"]) process.once(event, abandon);
  try {
    const seen = await runLoad(target, options);
    const found = await audit(target.url, seen.threads);
    console.log(
      `${name}: ${seen.turns} turns on ${options.threads} threads at a budget of ${BUDGET}, with ${found.messages} messages ` +
        `acknowledged and ${found.compactions} compactions. ${seen.outages} outages failed ${seen.failedAppends} appends, ` +
        `of which ${found.unanswered} had been stored.`,
    );
    expectNone("Acknowledged messages that are lost", found.lost);
    expectNone("Messages that are there twice", found.doubled);
    expectNone("Threads that are not what was sent, in order", found.disordered);
    expectNone("Threads whose context differs in a new memory", found.otherContexts);
    expectNone("Contexts over the budget", seen.overBudget);
    for (const error of strays) console.log(error);
    expectNone("Unhandled rejections", strays.length);
    reportErrors(seen.errors, target);
    reportHeap(seen.heap);
    // A run in which nothing happened proves nothing.
    const untested = [seen.outages < options.outages, seen.failedAppends === 0, found.compactions === 0];
    expectNone("Of all the outages, a failed append and a compaction, those not seen", untested.filter(Boolean).length);
  } finally {
    await target.remove();
  }
}

function soakApart(name) {
  const flags = Object.entries(values).map(([flag, value]) => `--${flag}=${value}`);
  const node = [process.execPath, "--expose-gc", fileURLToPath(import.meta.url), ...flags];
  const [command, ...args] = name === "sqlite" ? ["unshare", "--user", "--map-root-user", "--mount", ...node] : node;
  const { status, error } = spawnSync(command, args, { stdio: "inherit", env: { ...process.env, SOAK_STORE: name } });
  if (error) console.error(error.message);
  if (status !== 0) process.exitCode = 1;
}

const dividesTurns = (count) => options.turns > 0 && count > 0 && options.turns % count === 0;

if (!positionals.every((name) => Object.hasOwn(STORES, name)) || ![options.threads, HEAP_SAMPLES].every(dividesTurns)) {
  console.error(
    `Name any of ${Object.keys(STORES).join(", ")}, and give --turns a multiple of --threads and of ${HEAP_SAMPLES}.`,
  );
  process.exitCode = 2;
} else if (SOAK_STORE) await soak(SOAK_STORE);
else for (const name of positionals.length > 0 ? positionals : Object.keys(STORES)) soakApart(name);
