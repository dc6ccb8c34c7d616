// Is loaded into a server and its workers, so that its parent can ask what their heaps and buffers hold together.
import { BroadcastChannel, isMainThread } from "node:worker_threads";

const channel = new BroadcastChannel("weigher");
channel.unref();

function weigh() {
  for (let round = 0; round < 2; round++) globalThis.gc();
  const { heapUsed, external } = process.memoryUsage();
  return heapUsed + external;
}

if (isMainThread) {
  let workers = 0;
  process.on("worker", () => workers++);
  process.on("message", () => {
    let [bytes, awaited] = [weigh(), workers];
    channel.onmessage = ({ data }) => {
      bytes += data;
      if (--awaited === 0) process.send(bytes);
    };
    if (awaited === 0) process.send(bytes);
    else channel.postMessage("weigh");
  });
} else channel.onmessage = ({ data }) => data === "weigh" && channel.postMessage(weigh());
