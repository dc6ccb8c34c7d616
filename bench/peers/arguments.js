import { parseArgs } from "node:util";
import { fit } from "../../dist/index.js";
import { BASELINE, CONTENDERS, FIT, fitWithPolicy, THREAD } from "./line-up.js";

const PARTS = ["remember", "quality", "speed", "store", "import"];
const DEFAULT_BUDGET = 32_000;

export const USAGE = `Usage: node bench/peers/index.js [FOLDER] [--budget [SET=]N]... [--policy JSON]... [--peer NAME]
         [--only ${PARTS.join("|")}]...`;

function readBudgets(values) {
  let budget = DEFAULT_BUDGET;
  const setBudgets = new Map();
  for (const value of values) {
    const [, set, tokens] = value.match(/^(?:(.+)=)?([1-9]\d*)$/) ?? [];
    if (!tokens) throw new Error(`--budget is "${value}". Give a number of tokens, such as 8000 or chats=8000.`);
    if (set) setBudgets.set(set, Number(tokens));
    else budget = Number(tokens);
  }
  return { budget, setBudgets };
}

/** Tries the policy once, because a replay would only count its error as a fault of every request. */
async function readPolicy(json) {
  try {
    const policy = JSON.parse(json);
    await fit([{ role: "user", content: "Hello." }], { budget: DEFAULT_BUDGET, policy });
    return policy;
  } catch (cause) {
    throw new Error(`--policy is ${json}. ${cause.message}`, { cause });
  }
}

export async function readArguments() {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      budget: { type: "string", multiple: true, default: [] },
      only: { type: "string", multiple: true, default: PARTS },
      peer: { type: "string", default: "" },
      policy: { type: "string", multiple: true, default: [] },
    },
  });
  if (positionals.length > 1) throw new Error("Give one folder at most.");
  for (const part of values.only) if (!PARTS.includes(part)) throw new Error(`There is no part called "${part}".`);
  const named = CONTENDERS.filter(({ name }) => name.toLowerCase().includes(values.peer.toLowerCase()));
  if (named.length === 0) throw new Error(`No contender's name has "${values.peer}".`);
  const policies = await Promise.all(values.policy.map(readPolicy));
  return {
    ...readBudgets(values.budget),
    folder: positionals[0],
    parts: new Set(values.only),
    contenders: [...new Set([BASELINE, FIT, ...policies.map(fitWithPolicy), THREAD, ...named])],
  };
}
