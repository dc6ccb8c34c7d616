// What a turn costs with a summarizer that takes five seconds, against none. The two threads take their turns in step.
import { setTimeout } from "node:timers/promises";
import { openMemory } from "../dist/index.js";
import { report, sum, time } from "./measure.js";
import { conversation } from "./workload.js";

/** Stands for the model's own reply, in which a summary has time to finish. */
const PAUSE_MS = 60;

let summaries = 0;
const summarizer = ({ signal }) =>
  setTimeout(5000, { text: "- Tidied several files, and their tests pass." }, { signal });
const onEvent = ({ type }) => {
  if (type === "summary") summaries++;
};
const sides = [];
for (const options of [{}, { summarizer, onEvent }]) {
  const memory = await openMemory("memory:", options);
  sides.push({ memory, thread: await memory.createThread({ budget: 32_000 }), times: [] });
}

// A third thread goes first, because whichever does so counts each new line for the others.
const scout = await sides[0].memory.createThread({ budget: 32_000 });
for (const message of conversation(1200)) {
  for (const thread of [scout, ...sides.map(({ thread }) => thread)]) await thread.append(message);
  if (message.role !== "user" && message.role !== "tool") continue;
  await scout.context();
  const inTurn = sides[0].times.length % 2 === 0 ? sides : sides.toReversed();
  for (const { thread, times } of inTurn) times.push(await time(() => thread.context()));
  await setTimeout(PAUSE_MS);
}
await Promise.all(sides.map(({ memory }) => memory.close()));

const [without, withOne] = sides.map(({ times }) => ({
  mean: sum(times) / times.length,
  slowest: Math.max(...times),
}));
if (summaries === 0) throw new Error("No summary was made, so nothing was measured.");
const detail = (key) => `${withOne[key].toFixed(2)} and ${without[key].toFixed(2)} ms`;
// The targets allow for the noise between two runs of the same work.
report(
  `A turn with a slow summarizer (${summaries} summaries), against none`,
  withOne.mean / without.mean,
  1.1,
  detail("mean"),
);
report("  the slowest turn", withOne.slowest / without.slowest, 2, detail("slowest"));
