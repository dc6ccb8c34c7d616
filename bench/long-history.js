// Whether a first fit takes time in proportion to its history.
import { fit } from "../dist/index.js";
import { median, report, time } from "./measure.js";
import { conversation } from "./workload.js";

const RUNS = 3;
let histories = 0;

/** Each run's history has a first user message that no earlier one had, so that nothing remembered can help it. */
async function firstFitMs(length) {
  const [history, times] = [conversation(length), []];
  for (let run = 0; run <= RUNS; run++) {
    const messages = history.toSpliced(1, 0, { role: "user", content: `History ${histories++}.` });
    times.push(await time(() => fit({ messages }, { budget: 32_000 })));
  }
  return median(times.slice(1));
}

const [short, long] = [await firstFitMs(1000), await firstFitMs(10_000)];
report("A first fit of ten times the messages", long / short, 12, `${short.toFixed(0)} and ${long.toFixed(0)} ms`);
