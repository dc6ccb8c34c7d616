// threadfold beside its peers. docs/peers.md has the method, the flags and the format of the files.
import { readArguments, USAGE } from "./arguments.js";
import { ask } from "./child.js";
import { compareImports } from "./imports.js";
import { FIT, THREAD } from "./line-up.js";
import { needsOf } from "./needs.js";
import { printQuality } from "./quality.js";
import { printRemembered } from "./remember.js";
import { loadSessions, longHistory } from "./sessions.js";
import { printSpeed } from "./speed.js";
import { compareStoredTurns } from "./stored-turns.js";

const FIRST_LENGTH = 10_000;

function exitWithUsage(reason) {
  console.error(`${reason}\n${USAGE}`);
  process.exit(2);
}

const { budget, parts, contenders, sessions } = await readArguments()
  .then((options) => ({ ...options, sessions: loadSessions(options.folder, options.budget, options.setBudgets) }))
  .catch((error) => exitWithUsage(error.message));

async function replayAll(some, label, runsOf) {
  const prepared = some.map(({ probes, ...session }) => ({
    ...session,
    ...(parts.has("remember") && { probes }),
    needs: needsOf(session),
  }));
  const results = new Map();
  for (const contender of contenders) {
    console.error(`${label}: ${contender.name}`);
    const runs = parts.has("speed") ? runsOf(contender) : 0;
    results.set(contender, await ask("replay.js", { sessions: prepared, contender, runs }));
  }
  return results;
}

if (parts.has("remember") || parts.has("quality") || parts.has("speed")) {
  if (sessions.length === 0) exitWithUsage("No session overflows its budget. Lower --budget.");
  console.log(`Sessions that overflow their budget: ${sessions.length}. Node ${process.versions.node}.`);
  const replays = await replayAll(sessions, "Replaying", (one) => (one === FIT || one === THREAD ? 5 : 3));
  if (parts.has("remember")) printRemembered(replays, sessions);
  if (parts.has("quality")) printQuality(replays);
  if (parts.has("speed")) {
    const history = longHistory(FIRST_LENGTH, budget);
    const firsts = await replayAll([history], "A first request", (one) => (one === FIT ? 3 : 1));
    printSpeed(replays, firsts, FIRST_LENGTH);
  }
}
if (parts.has("store")) await compareStoredTurns(budget);
if (parts.has("import")) compareImports();
