import { fork } from "node:child_process";
import { once } from "node:events";

function startWorker(url) {
  const child = fork(new URL("worker.js", import.meta.url), [url]);
  const waiting = new Map();
  const ended = once(child, "exit").then(() => {
    for (const { reject } of waiting.values()) reject(new Error("A worker failed. Its error is above."));
  });
  let asked = 0;
  child.on("message", ({ number, output }) => {
    waiting.get(number).resolve(output);
    waiting.delete(number);
  });
  return {
    ask: (job, input) =>
      new Promise((resolve, reject) => {
        waiting.set(++asked, { resolve, reject });
        child.send({ number: asked, job, input }, (error) => error && reject(error));
      }),
    stop() {
      child.kill();
      return ended;
    },
  };
}

/** Runs `work` with `count` new processes on the store at `url`. Each can be asked for the jobs in worker.js. */
export async function withWorkers(count, url, work) {
  const workers = Array.from({ length: count }, () => startWorker(url));
  try {
    return await work(workers);
  } finally {
    await Promise.all(workers.map(({ stop }) => stop()));
  }
}
