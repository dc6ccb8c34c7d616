// One process of the fleet. It does the jobs that its parent sends, as a server does requests.
import { openMemory } from "../../dist/index.js";
import { cpuNow } from "../measure.js";

const BUDGET = 32_000;

const opening = openMemory(process.argv[2]);

const jobs = {
  async turn({ id, key, messages }) {
    const thread = await (await opening).openThread(id, { budget: BUDGET });
    await thread.append(messages, { key });
    await thread.context();
  },
  /** Postgres's pool connects only as calls come, which the first turns would pay for. */
  connect: (calls) => Promise.all(Array.from({ length: calls }, async () => (await opening).getThread("none"))),
  cpuMs: cpuNow,
};

process.on("message", async ({ number, job, input }) => process.send({ number, output: await jobs[job](input) }));
process.on("disconnect", () => process.exit());
