// threadfold beside its peers. docs/peers.md has the method.
import { parseArgs } from "node:util";
import { whole } from "../table.js";
import { ask } from "./child.js";
import { compareImports } from "./imports.js";
import { BASELINE, CONTENDERS, FIT, THREAD } from "./line-up.js";
import { needsOf } from "./needs.js";
import { printQuality } from "./quality.js";
import { loadSessions, longHistory } from "./sessions.js";
import { printSpeed } from "./speed.js";
import { compareStoredTurns } from "./stored-turns.js";

const PARTS = ["quality", "speed", "store", "import"];
const USAGE = `Usage: node bench/peers/index.js [FOLDER] [--budget N] [--only ${PARTS.join("|")}] [--peer NAME]`;
const FIRST_LENGTH = 10_000;

function refuse(reason) {
  console.error(`${reason}\n${USAGE}`);
  process.exit(2);
}

function readArguments() {
  try {
    const { values, positionals } = parseArgs({
      allowPositionals: true,
      options: {
        budget: { type: "string", default: "32000" },
        only: { type: "string", multiple: true, default: PARTS },
        peer: { type: "string", default: "" },
      },
    });
    const budget = Number(values.budget);
    if (positionals.length > 1) refuse("Give one folder at most.");
    if (!Number.isInteger(budget) || budget < 1) refuse(`--budget is "${values.budget}". Give a number of tokens.`);
    for (const part of values.only) if (!PARTS.includes(part)) refuse(`There is no part called "${part}".`);
    const named = CONTENDERS.filter(({ name }) => name.toLowerCase().includes(values.peer.toLowerCase()));
    if (named.length === 0) refuse(`No contender's name has "${values.peer}".`);
    const contenders = [...new Set([BASELINE, FIT, THREAD, ...named])];
    return { budget, parts: new Set(values.only), contenders, sessions: loadSessions(positionals[0], budget) };
  } catch (error) {
    refuse(error.message);
  }
}

const { budget, parts, contenders, sessions } = readArguments();

async function replayAll(some, label, runsOf) {
  const job = { sessions: some.map((one) => ({ ...one, needs: needsOf(one) })), budget };
  const results = new Map();
  for (const contender of contenders) {
    console.error(`${label}: ${contender.name}`);
    const runs = parts.has("speed") ? runsOf(contender) : 0;
    results.set(contender, await ask("replay.js", { ...job, contender, runs }));
  }
  return results;
}

if (parts.has("quality") || parts.has("speed")) {
  if (sessions.length === 0) refuse(`No session overflows ${whole(budget)} tokens. Lower --budget.`);
  console.log(`Sessions that overflow ${whole(budget)} tokens: ${sessions.length}. Node ${process.versions.node}.`);
  const replays = await replayAll(sessions, "Replaying", (one) => (one === FIT || one === THREAD ? 5 : 3));
  if (parts.has("quality")) printQuality(replays);
  if (parts.has("speed")) {
    const firsts = await replayAll([longHistory(FIRST_LENGTH)], "A first request", (one) => (one === FIT ? 3 : 1));
    printSpeed(replays, firsts, FIRST_LENGTH);
  }
}
if (parts.has("store")) await compareStoredTurns(budget);
if (parts.has("import")) compareImports();
