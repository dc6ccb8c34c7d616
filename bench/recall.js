// What automatic recall adds to the CPU of a warm turn. It takes the folder of LoCoMo's conversations, whose real words
// fill a thread of any length.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fit, openMemory } from "../dist/index.js";
import { cpuNow, sum, verdict } from "./measure.js";
import { scratchFolder } from "./scratch-folder.js";
import { conversation } from "./workload.js";

const [folder, lengths = "1000,100000"] = process.argv.slice(2);
const BUDGET = 8000;
const TARGET = 4 / 3;
const [WARM_UP, ROUNDS, TURNS] = [6, 12, 25];

const chats = readdirSync(folder).map((file) => JSON.parse(readFileSync(join(folder, file), "utf8")));
const lines = chats.flatMap(({ conversation }) => Object.values(conversation).filter(Array.isArray).flat());
const questions = chats.flatMap(({ qa }) => qa.map(({ question }) => question));
const messageAt = (at) => ({
  role: at % 2 ? "assistant" : "user",
  content: `${lines[at % lines.length].text} (${at})`,
});

/** The user speaks of something new, or the chat goes on as it was recorded, or each turn asks about its past. */
const LOADS = {
  "no match": (at) => ({ role: "user", content: `Please go on with item q${at}, and keep the answer short.` }),
  chat: messageAt,
  questions: (at) => ({ role: "user", content: questions[(at * 7) % questions.length] }),
};

async function openThread(source, history, recall) {
  const memory = await openMemory(source);
  const thread = await memory.createThread({ budget: BUDGET, policy: { recall } });
  await thread.append(history);
  await thread.context();
  await thread.idle();
  async function turn(ask, answer) {
    await thread.append(ask);
    const { request } = await thread.context();
    await thread.append(answer);
    return request.messages;
  }
  return { turn, settle: () => thread.idle(), close: () => memory.close() };
}

function openFit(start, recall) {
  // The memo tells the two histories apart by their first message.
  const history = start.with(0, { role: "user", content: `Recall is ${recall}.` });
  async function turn(ask, answer) {
    history.push(ask);
    const { request } = await fit(history, { budget: BUDGET, policy: { recall } });
    history.push(answer);
    return request;
  }
  return { turn };
}

/** The two take turns in short rounds, so that a busy moment falls on both. Compactions and indexing are counted. */
async function compare(sides, start, askAt) {
  const costs = sides.map(() => []);
  let blocks = 0;
  for (let round = 0; round < WARM_UP + ROUNDS; round++)
    for (const [side, { turn, settle }] of sides.entries()) {
      const before = cpuNow();
      for (let at = start + 2 * TURNS * round, left = TURNS; left > 0; left--, at += 2) {
        const sent = await turn(askAt(at), messageAt(at + 1));
        if (round >= WARM_UP && sent.at(-2).content.startsWith("<recalled_history>")) blocks++;
      }
      await settle?.();
      if (round >= WARM_UP) costs[side].push(cpuNow() - before);
    }
  const [off, on] = costs.map((all) => sum(all) / (ROUNDS * TURNS));
  return { off, on, share: blocks / (ROUNDS * TURNS) };
}

/** A turn of the generated coding session is one request, and nine of every ten follow a tool's result. */
async function compareAgents(length) {
  const messages = conversation(length + 20 * (WARM_UP + ROUNDS) * 2);
  const memory = await openMemory(`sqlite:${scratch}/agent-${length}.db`);
  const sides = [];
  for (const recall of [false, "thread"]) {
    const thread = await memory.createThread({ budget: 32_000, policy: { recall } });
    await thread.append(messages.slice(0, length));
    await Promise.all([thread.context(), thread.idle()]);
    sides.push({ thread, cpu: 0 });
  }
  for (let round = 0; round < WARM_UP + ROUNDS; round++)
    for (const side of sides) {
      const before = cpuNow();
      for (const message of messages.slice(length + 40 * round, length + 40 * (round + 1))) {
        await side.thread.append(message);
        if (message.role !== "assistant") await side.thread.context();
      }
      await side.thread.idle();
      if (round >= WARM_UP) side.cpu += cpuNow() - before;
    }
  await memory.close();
  const turns = messages
    .slice(length + 40 * WARM_UP, length + 40 * (WARM_UP + ROUNDS))
    .filter(({ role }) => role !== "assistant");
  const [off, on] = sides.map(({ cpu }) => cpu / turns.length);
  tell(`SQLite, ${length} messages, agent`, on, off);
}

function tell(label, on, off, more = "") {
  verdict(
    on / off <= TARGET,
    `${label}: ${(on / off).toFixed(2)} (target 1.33); ${on.toFixed(2)} ms against ${off.toFixed(2)}${more}`,
  );
}

const scratch = scratchFolder();
for (const length of lengths.split(",").map(Number)) {
  await compareAgents(length);
  const history = Array.from({ length }, (_, at) => messageAt(at));
  const ways = {
    "memory:": (recall) => openThread("memory:", history, recall),
    SQLite: (recall) => openThread(`sqlite:${scratch}/${length}-${recall}.db`, history, recall),
    // A history of 100,000 is past what the memo holds, so it has no warm turn.
    ...(length <= 10_000 && { fit: (recall) => openFit(history, recall) }),
  };
  for (const [name, open] of Object.entries(ways)) {
    const sides = [await open(false), await open("thread")];
    for (const [at, [load, askAt]] of Object.entries(LOADS).entries()) {
      const { off, on, share } = await compare(sides, length + at * 2 * TURNS * (WARM_UP + ROUNDS), askAt);
      tell(`${name}, ${length} messages, ${load}`, on, off, `; ${Math.round(100 * share)}% of turns got a block`);
    }
    for (const { close } of sides) await close?.();
  }
}
