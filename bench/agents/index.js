// Drives the real coding agents through `threadfold run`, and prices each session beside the same one with no proxy.
//   node bench/agents/index.js [claude] [codex] [pi] [--budget 80000] [--verbose]
// It needs Linux, Node 22.19 or later for pi, `unshare`, `ip` and `git`. It exits 1 if any check fails.
import { execFile, execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs, promisify } from "node:util";
import { sum } from "../measure.js";
import { printTable } from "../table.js";
import { AGENTS } from "./agents.js";

const HERE = import.meta.dirname;
const DEFAULT_BUDGET = 80_000;
const LEAST_GROWTH = 3;

/** A token that the cache lacks costs 1.25 times the input price. One that it has costs a tenth, or on some models a twentieth. */
const MISS = 1.25;
const HITS = [0.1, 0.05];

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { budget: { type: "string" }, verbose: { type: "boolean" } },
});
const names = positionals.length > 0 ? positionals : Object.keys(AGENTS);
const budget = Number(values.budget ?? DEFAULT_BUDGET);
const [major, minor] = process.versions.node.split(".").map(Number);
if (major * 100 + minor < 2219) throw new Error("This needs Node 22.19 or later.");
if (!names.every((name) => name in AGENTS)) throw new Error(`The agents are ${Object.keys(AGENTS).join(", ")}.`);
if (!(budget > 0)) throw new Error("Give --budget as a whole number of tokens.");

const readJson = (...path) => (existsSync(join(...path)) ? JSON.parse(readFileSync(join(...path), "utf8")) : {});

function install() {
  const wanted = Object.entries(readJson(HERE, "package.json").devDependencies);
  if (wanted.every(([name, version]) => readJson(HERE, "node_modules", name, "package.json").version === version))
    return;
  execFileSync("npm", ["ci", "--include=dev", "--no-audit", "--no-fund"], { cwd: HERE, stdio: ["ignore", 2, 2] });
}

/** The agent gets a network with only loopback, an empty home folder, and none of this environment. */
async function runSession(name, mode) {
  const scratch = realpathSync(mkdtempSync(join(tmpdir(), "threadfold-agents-")));
  const [home, bin, temporary] = ["home", "bin", "tmp"].map((folder) => join(scratch, folder));
  for (const folder of [home, bin, temporary]) mkdirSync(folder);
  symlinkSync(process.execPath, join(bin, "node"));
  const PATH = [bin, join(HERE, "node_modules/.bin"), "/usr/bin", "/bin", "/usr/sbin", "/sbin"].join(":");
  const session = [join(HERE, "session.js"), name, mode, ...(values.budget ? ["--budget", values.budget] : [])];
  const isolated = ["-rn", "sh", "-c", 'ip link set lo up && exec node "$@"', "sh", ...session];
  try {
    const { stdout } = await promisify(execFile)("unshare", isolated, { env: { HOME: home, TMPDIR: temporary, PATH } });
    return JSON.parse(stdout);
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

const price = ({ calls }, hit) => sum(calls, ({ tokens, cached }) => (tokens - cached) * MISS + cached * hit);
const largest = ({ calls }) => Math.max(0, ...calls.map(({ tokens }) => tokens));
const thousands = (tokens) => `${Math.round(tokens / 1000)}k`;
const millions = ({ calls }) => `${(sum(calls, ({ tokens }) => tokens) / 1e6).toFixed(1)}M`;

function listFaults(direct, fitted) {
  const failed = (isWrong, message) => (isWrong ? [message] : []);
  return [
    ...direct.faults.map((fault) => `With no proxy: ${fault}`),
    ...fitted.faults,
    ...failed(largest(direct) < LEAST_GROWTH * budget, `The session grew to only ${thousands(largest(direct))}.`),
    ...failed(largest(fitted) > budget, `A request of ${largest(fitted)} tokens was over the budget.`),
    ...HITS.flatMap((hit) => failed(price(fitted, hit) >= price(direct, hit), `It cost no less, with hits at ${hit}.`)),
  ];
}

install();
const rows = [];
for (const name of names) {
  const [direct, fitted] = await Promise.all([runSession(name, "direct"), runSession(name, "fitted")]);
  const { title } = AGENTS[name];
  if (values.verbose) console.error(fitted.printed.join("\n"));
  for (const fault of listFaults(direct, fitted)) {
    console.error(`${title}: ${fault}`);
    process.exitCode = 1;
  }
  const share = (hit) => `${Math.round((100 * price(fitted, hit)) / price(direct, hit))}%`;
  rows.push({
    Agent: title,
    Calls: fitted.calls.length,
    "Largest request": `${thousands(largest(direct))} → ${thousands(largest(fitted))}`,
    "Input tokens": `${millions(direct)} → ${millions(fitted)}`,
    "Own compactions": [direct, fitted]
      .map(({ calls }) => calls.filter((call) => call.isCompaction).length)
      .join(" → "),
    ...Object.fromEntries(HITS.map((hit) => [`Cost, hits at ${hit * 100}%`, share(hit)])),
  });
}
printTable("With no proxy → under threadfold run. Cost is a share of the cost with no proxy.", rows);
