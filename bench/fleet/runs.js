// This process stands for a load balancer: it hands each turn to a worker.
import { sum, time } from "../measure.js";
import { agentTurns, take } from "../turns.js";

/** They all fit in one process's cache. */
const THREADS = 64;
const AT_ONCE = 32;
const RUN_MS = 3000;

/** By this many turns a thread has been compacted several times. */
export const WEIGHED_TURNS = 200;
const WEIGHED_THREADS = 8;

const times = (length, work) => Promise.all(Array.from({ length }, (_, at) => work(at)));

let threadsMade = 0;

function newThread() {
  const number = threadsMade++;
  const turns = agentTurns(number);
  const thread = {
    number,
    turns: 0,
    bytes: 0,
    /** With a `count`, it sends that many turns as one. */
    advance(worker, count = 1) {
      const messages = take(turns, count).flat();
      thread.turns += count;
      thread.bytes += Buffer.byteLength(JSON.stringify(messages));
      return worker.ask("turn", { id: `thread-${number}`, key: `turn-${thread.turns}`, messages });
    },
  };
  return thread;
}

async function wholeThread(worker) {
  const thread = newThread();
  while (thread.turns < WEIGHED_TURNS) await thread.advance(worker);
  return thread;
}

/** The bytes of a thread's messages, and what it takes in the store. */
export async function weighThreads(worker, server) {
  await worker.ask("connect", 1);
  const before = await server.bytes();
  const threads = await times(WEIGHED_THREADS, () => wholeThread(worker));
  return {
    saidBytes: sum(threads.map(({ bytes }) => bytes)) / WEIGHED_THREADS,
    storedBytes: ((await server.bytes()) - before) / WEIGHED_THREADS,
  };
}

/** Their windows have filled once already. Their lengths differ, so that their compactions do not come together. */
export async function threadsUnderWay(worker) {
  const threads = Array.from({ length: THREADS }, newThread);
  for (const [at, thread] of threads.entries()) await thread.advance(worker, 100 + (at % 32));
  return threads;
}

/** Takes a turn on each thread in rotation, for as long as `goesOn` says. Gives how many that was. */
async function takeTurns(threads, workerFor, goesOn) {
  const idle = [...threads];
  let turns = 0;
  await times(AT_ONCE, async () => {
    while (goesOn(turns)) {
      turns++;
      const thread = idle.shift();
      await thread.advance(workerFor(thread));
      idle.push(thread);
    }
  });
  return turns;
}

/** What it costs `workers`, which are new, to take turns on `threads` by each way of routing them. */
export async function measureRoutes(threads, workers, server) {
  const cpuMs = async () => [sum(await Promise.all(workers.map(({ ask }) => ask("cpuMs")))), server.cpuMs()];
  async function cost(work) {
    const before = await cpuMs();
    let turns;
    const ms = await time(async () => {
      turns = await work();
    });
    const [nodeMs, storeMs] = (await cpuMs()).map((after, at) => after - before[at]);
    return { turns, ms, nodeMs, storeMs };
  }
  const onceEach = (workerFor) => takeTurns(threads, workerFor, (turns) => turns < threads.length);
  const forAWhile = (workerFor) => {
    const endAt = performance.now() + RUN_MS;
    return takeTurns(threads, workerFor, () => performance.now() < endAt);
  };
  const byId = (shift) => (thread) => workers[(thread.number + shift) % workers.length];

  // So that the tokenizer is loaded and the code is compiled.
  await Promise.all(workers.map(wholeThread));
  await Promise.all(workers.map(({ ask }) => ask("connect", AT_ONCE / workers.length)));
  const uncached = await cost(() => onceEach(byId(0)));
  const sticky = await cost(() => forAWhile(byId(0)));
  if (workers.length === 1) return { processes: 1, uncached, sticky, random: sticky };
  for (let shift = 1; shift < workers.length; shift++) await onceEach(byId(shift));
  const random = await cost(() => forAWhile(() => workers[Math.floor(Math.random() * workers.length)]));
  return { processes: workers.length, uncached, sticky, random };
}
