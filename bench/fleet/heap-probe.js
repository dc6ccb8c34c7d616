// Loaded into each copy, and so into its worker threads. When the parent asks, each collects garbage and says what is left.
import { setTimeout } from "node:timers/promises";
import { isMainThread } from "node:worker_threads";

const channel = new BroadcastChannel("heap-probe");

function liveBytes() {
  globalThis.gc();
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  return heapUsed + arrayBuffers;
}

if (isMainThread) {
  let [workers, answers] = [0, []];
  channel.onmessage = ({ data }) => (data === "started" ? workers++ : answers.push(data));
  process.on("disconnect", () => process.exit(1));
  process.on("message", async () => {
    answers = [liveBytes()];
    channel.postMessage("measure");
    // A worker that has ended never answers.
    for (let waits = 0; answers.length <= workers && waits < 200; waits++) await setTimeout(25);
    process.send({ heap: answers.reduce((total, bytes) => total + bytes), rss: process.memoryUsage.rss() });
  });
} else {
  channel.onmessage = ({ data }) => data === "measure" && channel.postMessage(liveBytes());
  channel.postMessage("started");
}
channel.unref();
