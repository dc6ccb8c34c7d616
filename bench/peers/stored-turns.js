import { median, report, sum } from "../measure.js";
import { printTable, whole } from "../table.js";
import { conversation } from "../workload.js";
import { exchangesOf } from "./chat.js";
import { ask } from "./child.js";
import { countMessage } from "./count.js";

const LENGTH = 2000;
const RUNS = 3;

/** Mastra stores an exchange as one message. This many of the mean size fill the budget. */
function exchangesToFill(budget) {
  const messages = conversation(LENGTH);
  return Math.max(1, Math.floor((budget * exchangesOf(messages).length) / sum(messages, countMessage)));
}

export async function compareStoredTurns(budget) {
  const lastMessages = exchangesToFill(budget);
  const stores = [
    { name: `threadfold on SQLite, ${whole(budget)} tokens`, job: { store: "threadfold", budget } },
    // threadfold's `synchronous` is always FULL.
    { name: "Mastra on LibSQL, the same tokens and FULL", job: { store: "mastra", lastMessages, synchronous: "FULL" } },
    { name: "Mastra on LibSQL, its default lastMessages and NORMAL", job: { store: "mastra", synchronous: "NORMAL" } },
  ];
  const runs = stores.map(() => []);
  // By turns, so that all meet the same load.
  for (let run = 0; run < RUNS; run++)
    for (const [at, { job }] of stores.entries())
      runs[at].push(await ask("stored-turn.js", { ...job, length: LENGTH }));

  const results = runs.map((some) => ({
    mean: median(some.map(({ times }) => sum(times) / times.length)),
    median: median(some.map(({ times }) => median(times))),
  }));
  printTable(
    `A turn on a file, in a thread of ${whole(LENGTH)} messages.`,
    stores.map(({ name }, at) => ({
      Store: name,
      "Messages read": runs[at][0].messagesRead,
      "Mean ms": results[at].mean.toFixed(2),
      "Median ms": results[at].median.toFixed(2),
    })),
  );
  const [ours, theirs] = results;
  for (const key of ["mean", "median"])
    report(`A turn on SQLite, ${key} ms`, ours[key], Number(theirs[key].toFixed(2)), "the target is Mastra's, matched");
}
