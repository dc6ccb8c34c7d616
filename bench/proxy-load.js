// What small requests wait while the proxy fits a long history, against what they wait while it is idle.
// node bench/proxy-load.js [STORE...] takes the addresses of empty stores. Default: memory: and a new SQLite file.
import { buffer } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import { median, report, time } from "./measure.js";
import { scratchFolder } from "./scratch-folder.js";
import { post, startServer, startUpstream } from "./serving.js";
import { conversation } from "./workload.js";

const CHAT = "/v1/chat/completions";
const MESSAGES = 6000;
const ROUNDS = 3;
const IDLE_MS = 2000;

/** Requests go by the clock, and not each after the last, or a stall would be counted only once. */
const EVERY_MS = 10;

const folder = scratchFolder();
const stores = process.argv.length > 2 ? process.argv.slice(2) : ["memory:", `sqlite:${folder}/threads.db`];
const history = JSON.stringify({ model: "gpt-5", messages: conversation(MESSAGES) });
const upstream = await startUpstream((response) =>
  response.end('{"usage":{"prompt_tokens":20,"completion_tokens":9}}'),
);

const percentile99 = (times) => times.toSorted((a, b) => a - b)[Math.ceil(times.length * 0.99) - 1];

/** The times of small requests, which are sent until `work` is done. */
async function timeSmall(findUrl, work) {
  const body = JSON.stringify({ model: "gpt-5", messages: [{ role: "user", content: "Hello." }] });
  const times = [];
  const done = work.then(() => true);
  do times.push(time(async () => buffer(await post(findUrl(times.length), body))));
  while (!(await Promise.race([done, setTimeout(EVERY_MS)])));
  return Promise.all(times);
}

async function measure(store, hasThreads) {
  const server = await startServer(["--upstream", upstream, "--budget", "32k", "--store", store]);
  const urlOf = (thread) => server.origin + (hasThreads ? `/threads/${thread}` : "") + CHAT;
  const findUrl = (at) => urlOf(`small-${at % 20}`);
  await timeSmall(findUrl, setTimeout(IDLE_MS));
  const [idle, busy, fits] = [[], [], []];
  for (let round = 0; round < ROUNDS; round++) {
    // Every call has a new id, so nothing of the round before can be used.
    const long = Buffer.from(history.replaceAll('"call_', `"call${round}_`));
    idle.push(...(await timeSmall(findUrl, setTimeout(IDLE_MS))));
    const fitting = time(async () => buffer(await post(urlOf(`long-${round}`), long)));
    busy.push(...(await timeSmall(findUrl, fitting)));
    fits.push(await fitting);
    // A thread is indexed after it has been answered.
    if (hasThreads) await setTimeout(2 * fits.at(-1));
  }
  await server.stop();
  const [during, before] = [busy, idle].map(percentile99);
  report(
    `Small requests during a long fit, ${hasThreads ? `with threads on ${store.split(":")[0]}` : "with no thread"}, times idle`,
    during / before,
    5,
    `99th percentile ${during.toFixed(1)} ms against ${before.toFixed(1)}, slowest of ${busy.length} ${Math.max(...busy).toFixed(0)} ms; ` +
      `${(history.length / 1e6).toFixed(1)} MB took ${(median(fits) / 1000).toFixed(1)} s`,
  );
}

await measure("memory:", false);
for (const store of stores) await measure(store, true);
