// How findDuplicates grows with the number of outputs in a context. Each run is on a new thread, so nothing is remembered.
import { openMemory } from "../dist/index.js";
import { findDuplicates } from "../dist/insight/index.js";
import { median, report, time } from "./measure.js";

const RUNS = 5;

/** Test logs that share most of their lines, which is the worst case. A quarter repeat an earlier one. */
function history(outputs) {
  const messages = [{ role: "user", content: "Run every suite." }];
  for (let at = 0; at < outputs; at++) {
    const suite = at % 4 === 3 ? at - 3 : at;
    const lines = Array.from({ length: 30 }, (_, line) => `ok ${line < 24 ? "shared" : `suite ${suite}`} case ${line}`);
    const call = { name: "run", arguments: JSON.stringify({ command: `npm test -- suite${suite}` }) };
    messages.push(
      { role: "assistant", content: null, tool_calls: [{ id: `call_${at}`, type: "function", function: call }] },
      {
        role: "tool",
        tool_call_id: `call_${at}`,
        content: `${lines.join("\n")}\nDone in ${at % 8 === 7 ? 13 : 12} ms`,
      },
    );
  }
  return messages;
}

async function cost(outputs) {
  const times = [];
  for (let run = 0; run <= RUNS; run++) {
    const memory = await openMemory();
    const thread = await memory.createThread({ budget: 10_000_000 });
    await thread.append(history(outputs));
    const ms = await time(async () => {
      const { groups } = await findDuplicates(thread);
      if (groups.length !== outputs / 4) throw new Error(`It found ${groups.length} groups in ${outputs} outputs.`);
    });
    times.push(ms);
    await memory.close();
  }
  return median(times.slice(1));
}

const [few, many] = [await cost(1000), await cost(10_000)];
report("findDuplicates on ten times the outputs", many / few, 15, `${few.toFixed(0)} and ${many.toFixed(0)} ms`);
