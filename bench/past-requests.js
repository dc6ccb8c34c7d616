// How long a past request takes to open, with nothing cached, on SQLite, at 1,000 messages and at 100,000.
import { openMemory } from "../dist/index.js";
import { requestAt } from "../dist/insight/index.js";
import { median, report, time } from "./measure.js";
import { scratchFolder } from "./scratch-folder.js";
import { conversation } from "./workload.js";

const RECORDED = 300;
/** The long thread skims what follows. */
const PLANNED = 1000;
const folder = scratchFolder();
const store = `sqlite:${folder}/threads.db`;

/** Requests are made for a stretch near the start. The rest is appended at once, so its requests are reconstructed. */
async function fill(size) {
  const memory = await openMemory(store);
  const thread = await memory.createThread({ id: `${size}`, budget: 32_000, model: "gpt-5" });
  const messages = conversation(size);
  await thread.append(messages.slice(0, RECORDED));
  for (const message of messages.slice(RECORDED, 2 * RECORDED)) {
    if (message.role === "assistant") await thread.context();
    await thread.append(message);
  }
  await thread.append(messages.slice(2 * RECORDED, PLANNED));
  await thread.context();
  await thread.append(messages.slice(PLANNED));
  await thread.context();
  await memory.close();
  return messages.flatMap(({ role }, at) => (role === "assistant" ? at + 1 : []));
}

async function open(size, seqs, isReconstruction) {
  const times = [];
  for (const seq of seqs) {
    const memory = await openMemory(store);
    const thread = await memory.getThread(`${size}`);
    times.push(
      await time(async () => {
        if ((await requestAt(thread, seq)).isReconstruction !== isReconstruction)
          throw new Error(`#${seq} is of the other kind.`);
      }),
    );
    await memory.close();
  }
  return median(times);
}

const replies = await fill(1000);
const longReplies = await fill(100_000);
for (const [label, from, isReconstruction] of [
  ["A recorded request", RECORDED + 10, undefined],
  ["A reconstruction", 2 * RECORDED + 10, true],
]) {
  const seqs = replies.filter((seq, at) => seq > from && at % 4 === 0).slice(0, 25);
  await open(1000, seqs, isReconstruction);
  const [short, long] = [await open(1000, seqs, isReconstruction), await open(100_000, seqs, isReconstruction)];
  report(
    `${label}: ${short.toFixed(1)} ms at 1,000 messages and ${long.toFixed(1)} ms at 100,000. Ratio`,
    long / short,
    1.5,
  );
}
const skimmed = longReplies.filter((_, at) => at % 5000 === 2000);
console.log(`     A reconstruction in the skimmed part: ${(await open(100_000, skimmed, true)).toFixed(0)} ms`);
