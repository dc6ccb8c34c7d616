// Usage: node bench/limits/index.js [PART-OF-A-NAME]
// Tries each limit just past its edge, and at the edge where that is affordable, in a process with little to spare.
import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { verdict } from "../measure.js";
import { buildModules } from "../modules.js";
import { CACHE_LIMITS } from "./caches.js";
import { COMMAND_LIMITS } from "./commands.js";
import { LIBRARY_LIMITS } from "./library.js";
import { PROVIDER_LIMITS } from "./providers.js";

/** Both caps pass to any process that a case starts. That on CPU time does not move with the machine's load. */
const HEAP_MB = 512;
const CPU_SECONDS = 15;

/** For a case that waits without working. */
const TIMEOUT_MS = 180_000;

const LIMITS = { ...LIBRARY_LIMITS, ...COMMAND_LIMITS, ...PROVIDER_LIMITS, ...CACHE_LIMITS };

async function outcomeOf(attempt, size) {
  try {
    const result = await attempt(size);
    return typeof result === "string" ? result : "accepted";
  } catch (error) {
    return error.name === "ThreadfoldError" ? `${error.code}: ${error.message}` : String(error);
  }
}

async function tryHere(name) {
  const { edge, attempt, isCostly } = LIMITS[name];
  const past = await outcomeOf(attempt, edge + 1);
  const at = isCostly ? undefined : await outcomeOf(attempt, edge);
  process.stdout.write(JSON.stringify({ past, at }), () => process.exit());
}

function tryInChild(name) {
  const { refusal, heapMb = HEAP_MB } = LIMITS[name];
  const command = [process.execPath, fileURLToPath(import.meta.url), "--here", name];
  const { stdout, status, signal } = spawnSync("sh", ["-c", `ulimit -t ${CPU_SECONDS}; exec "$@"`, "sh", ...command], {
    env: { ...process.env, NODE_OPTIONS: `--max-old-space-size=${heapMb}`, THREADFOLD_STORE: "memory:" },
    timeout: TIMEOUT_MS,
    encoding: "utf8",
  });
  const { past, at } = status === 0 ? JSON.parse(stdout) : { past: `it died (${signal ?? status})` };
  const holds = refusal.test(past) && (at ?? "accepted") === "accepted";
  const said = holds ? past.split(":")[0] : past.slice(0, 300);
  verdict(holds, `${name}: ${said} past the edge, ${at?.slice(0, 300) ?? "not tried"} at it`);
  return { holds, at };
}

const [first = "", name] = process.argv.slice(2);
if (first === "--here") await tryHere(name);
else {
  await buildModules();
  const results = Object.keys(LIMITS)
    .filter((one) => one.includes(first))
    .map(tryInChild);
  const [held, edges] = [results.filter(({ holds }) => holds), results.filter(({ at }) => at)];
  console.log(`${held.length} of ${results.length} hold; ${edges.length} were also tried at the edge`);
}
