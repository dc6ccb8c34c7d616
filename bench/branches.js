// What a resent history costs a thread: beside stateless fit, with a clock in its prompt, and with a side call after each turn.
import { fit, openMemory } from "../dist/index.js";
import { cpuNow, median, report } from "./measure.js";
import { conversation } from "./workload.js";

const [LENGTH, TURNS, BUDGET] = [5000, 150, 32_000];
const HISTORY = conversation(LENGTH + 3 * TURNS);
const ENDS = [...HISTORY.keys()].filter((at) => at >= LENGTH && HISTORY[at].role === "assistant").slice(0, TURNS);

/** A server parses each request anew, so it shares no string with the last. */
const parsed = (messages) => JSON.parse(JSON.stringify({ model: "gpt-5", messages }));

async function cpuMs(work) {
  const before = cpuNow();
  await work();
  return cpuNow() - before;
}

/** A store that keeps one thread, and counts what is written to it. */
function countingStore() {
  const records = new Map();
  const kept = { written: 0 };
  const nothing = async () => false;
  const store = {
    readHead: async () => kept.head,
    readRecords: async (_, names) => names.map((name) => records.get(name)),
    async write(_, write) {
      kept.head = write.head;
      for (const [name, text] of write.records) {
        records.set(name, text);
        kept.written += name.length + text.length;
      }
      return true;
    },
    ...Object.fromEntries(
      ["list", "delete", "deleteExpired", "readValue", "writeValue", "listValues", "close"].map((name) => [
        name,
        nothing,
      ]),
    ),
  };
  return { store, kept };
}

async function withThread({ hasClock, hasSideCalls }) {
  const { store, kept } = countingStore();
  const memory = await openMemory(store);
  const thread = await memory.createThread({ budget: BUDGET });
  const [times, sizes] = [[], []];
  for (const [turn, end] of ENDS.entries()) {
    const prompt = { role: "system", content: `${HISTORY[0].content} It is minute ${hasClock ? 100 + turn : 100}.` };
    const request = parsed([prompt, ...HISTORY.slice(1, end)]);
    const before = kept.written;
    times.push(await cpuMs(() => thread.fit(request)));
    sizes.push(kept.written - before);
    if (hasSideCalls) await thread.fit(parsed([{ role: "user", content: `Write a title for turn ${turn}.` }]));
  }
  await memory.close();
  return { ms: median(times), bytes: median(sizes) };
}

async function stateless() {
  const times = [];
  for (const end of ENDS) {
    const request = parsed(HISTORY.slice(0, end));
    times.push(await cpuMs(() => fit(request, { budget: BUDGET })));
  }
  return median(times);
}

const alone = await stateless();
const plain = await withThread({});
const describe = ({ ms, bytes }) => `${ms.toFixed(1)} ms, ${(bytes / 1000).toFixed(1)} kB written`;
report(
  "thread.fit on 5,000 resent messages, against fit",
  plain.ms / alone,
  2,
  `${describe(plain)}; fit ${alone.toFixed(1)} ms`,
);
for (const [label, how] of [
  ["With a clock in the system message", { hasClock: true }],
  ["With a side call after each turn", { hasSideCalls: true }],
]) {
  const result = await withThread(how);
  report(`${label}, against fit`, result.ms / alone, 2, describe(result));
}
