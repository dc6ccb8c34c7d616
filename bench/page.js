// How long the page waits for each of its answers, on a thread of 100,000 messages in SQLite.
import { openMemory } from "../dist/index.js";
import { report, time } from "./measure.js";
import { scratchFolder } from "./scratch-folder.js";
import { startServer } from "./serving.js";
import { conversation } from "./workload.js";

const folder = scratchFolder();
const store = `sqlite:${folder}/threads.db`;
const memory = await openMemory(store);
const thread = await memory.createThread({ id: "t", budget: 32_000, model: "gpt-5" });
await thread.append(conversation(100_000));
await thread.context();
await memory.close();

const server = await startServer(["--store", store]);
const ask = async (route, query) => {
  const answer = await server.api(route, { id: "t", ...query });
  if (answer.error) throw new Error(answer.error.message);
  return answer;
};
const logPage = async (query) => ask("standings", { seqs: (await ask("log", query)).rows.map(({ seq }) => seq) });
for (const [label, work, target] of [
  ["The list, with health, in a new process", async () => (await ask("threads")) && ask("summary"), 2000],
  ["The chart", () => ask("requests"), 2000],
  ["The trends", () => ask("trends"), 2000],
  ["The context", () => ask("context"), 200],
  ["The last page of the log, with reasons", () => logPage(), 200],
  ["Its first page", () => logPage({ page: 1 }), 2000],
  ["Then any other", () => logPage({ seq: 50_000 }), 200],
  ["An original", () => ask("original", { handle: "#1-90000" }), 200],
])
  report(`${label}, in ms`, await time(work), target);
await server.stop();
