// The fuzzer's targets, for test/fuzz.test.js and bench/fuzz.js.
import * as SEEDS from "../fuzz-seeds.js";
import { chance } from "../mutate.js";
import { callTargets } from "./calls.js";
import { makeChecks } from "./checks.js";
import { fileTargets } from "./files.js";
import { helperModelTargets } from "./helper-models.js";
import { proxyTargets } from "./proxy.js";
import { snapshotTargets } from "./snapshots.js";
import { storedTargets } from "./stored.js";

/** The modules under src/ whose exports make up `library`. */
export const MODULES = [
  ...["index", "insight/index", "snapshots/index", "stores/memory-store", "stores/sqlite-file"],
  ...["transcripts/read-transcript", "transcripts/import-transcript", "transcripts/import-session"],
  ...["transcripts/files/read-file", "run/agents/codex", "run/agents/claude-code"],
  ...["server/proxy/local-fitter", "server/proxy/learned-budgets"],
];

const GROUPS = [callTargets, proxyTargets, fileTargets, helperModelTargets, snapshotTargets, storedTargets];

/**
 * The targets by name. Each takes a seed, makes a damaged input from it, and returns whether that input was accepted. It
 * throws if the outcome is anything but a result or a `ThreadfoldError`. `library` is the code to try, built or not.
 */
export function fuzzTargets(library, moreSeeds = {}) {
  const seeds = (name) => [{ ...SEEDS }, moreSeeds].flatMap((all) => all[name] ?? []);
  const tools = { library, seeds, ...makeChecks(library) };
  const targets = GROUPS.flatMap((group) => Object.entries(group(tools)));
  return Object.fromEntries(
    targets.map(([name, run]) => [name, async (seed) => Boolean(await run(chance(`${name} ${seed}`)))]),
  );
}
