// Many phone calls in one process, and one very long call. A turn is the caller's words, a context and the reply.
import { join } from "node:path";
import { openMemory } from "../dist/index.js";
import { startCall } from "../dist/voice/index.js";
import { liveHeapBytes, report, sum, time } from "./measure.js";
import { scratchFolder } from "./scratch-folder.js";

const CALLS = 1000;
/** Enough for each call to pass its first compaction. */
const TURNS = 100;

async function turn(call, line, at) {
  const flight = `HAT${(line * 7 + at * 13) % 1000}`;
  call.addUserMessage(
    `Could you look at flight ${flight} on day ${at} for booking R${line}X${at}? I would like a seat by the window.`,
  );
  const { report } = await call.context({ body: { model: "local" } });
  call.addAssistantMessage(
    `Flight ${flight} leaves at ${at % 24} o'clock, and seat ${at % 40}A is free for ${100 + line} dollars. Shall I take it?`,
  );
  if (at % 10 === 9) call.interrupt({ heard: `Flight ${flight} leaves` });
  return report;
}

async function manyCalls(label, memory) {
  const before = liveHeapBytes();
  const calls = await Promise.all(Array.from({ length: CALLS }, () => startCall({ memory })));
  let reports;
  const ms = await time(async () => {
    for (let at = 0; at < TURNS; at++) reports = await Promise.all(calls.map((call, line) => turn(call, line, at)));
    await Promise.all(calls.map((call) => call.end()));
  });
  if (reports.some(({ compactions }) => compactions === 0)) throw new Error("A call was never compacted.");
  const kilobytes = (liveHeapBytes() - before) / calls.length / 1000;
  console.log(
    `     ${CALLS} calls at once, ${label}: ${(ms / CALLS / TURNS).toFixed(2)} ms a turn, and ${kilobytes.toFixed(0)} kB a call`,
  );
}

/** The mean of the 200 turns around each mark, compactions included. */
async function longCall(line, marks) {
  const call = await startCall();
  const times = [];
  for (let at = 0; at < marks.at(-1) + 100; at++) times.push(await time(() => turn(call, line, at)));
  return marks.map((mark) => sum(times.slice(mark - 100, mark + 100)) / 200);
}

await longCall(1, [500]);
const [early, late] = await longCall(2, [200, 2000]);
report(
  "A call's turns near 2,000, against those near 200",
  late / early,
  2,
  `${late.toFixed(2)} and ${early.toFixed(2)} ms`,
);
await manyCalls("not stored");
const folder = scratchFolder();
const memory = await openMemory(`sqlite:${join(folder, "calls.db")}`);
await manyCalls("stored in SQLite", memory);
await memory.close();
